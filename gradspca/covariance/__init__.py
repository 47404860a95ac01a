"""Private: the covariance matrix as an operator, and the screening scan."""
