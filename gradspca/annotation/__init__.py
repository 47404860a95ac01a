"""Private: gene sets, and their enrichment in modules."""
