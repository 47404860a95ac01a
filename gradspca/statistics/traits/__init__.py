"""Private: linear models of module scores on traits."""
