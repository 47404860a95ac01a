"""Private: the parts of the command line."""
