"""From a case to its row of features."""
