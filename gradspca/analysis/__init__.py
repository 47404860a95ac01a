"""Private: modules, group comparison and enrichment."""
