"""Private: fits of samples that arrive in batches."""
