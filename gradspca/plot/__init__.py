"""Private: figures, which the top level exports."""
