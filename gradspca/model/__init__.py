"""Private: from options and data to a fit."""
