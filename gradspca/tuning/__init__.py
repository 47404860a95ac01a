"""Private: paths, cross-validation and stability."""
