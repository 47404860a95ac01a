"""Private: scikit-learn, scanpy, rpy2, the command line, and what the R package calls."""
