"""Private: what the R package calls. Names stay in R, and only numbers cross."""
