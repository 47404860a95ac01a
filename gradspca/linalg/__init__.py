"""Private: eigenpairs and the Fantope projection, written once for NumPy and torch."""
