"""Private: containers in, checked and standardised blocks out."""
