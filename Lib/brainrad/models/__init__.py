"""The model file, prediction and explanation, on NumPy and SciPy alone."""
