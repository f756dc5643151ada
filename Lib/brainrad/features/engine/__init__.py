"""PyRadiomics' default features on NumPy. Arrays, spacings and directions here are in z, y, x order."""
