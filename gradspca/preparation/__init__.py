"""Private: from raw counts to values on a log scale."""
