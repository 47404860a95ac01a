"""Private: what a fit returns, its record, and the archive that saves a record."""
