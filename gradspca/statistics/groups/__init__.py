"""Private: permutation tests between two groups of samples."""
