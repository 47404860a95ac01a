"""Private: counts, modules, group comparison and enrichment."""
