"""Private: the fitting functions and their result, which the top level exports."""
