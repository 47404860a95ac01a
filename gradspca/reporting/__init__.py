"""Private: the report, as one HTML file."""
