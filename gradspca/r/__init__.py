"""Private: the plain functions that the R package calls."""
