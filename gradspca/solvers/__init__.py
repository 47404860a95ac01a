"""Private: the problem, its certificate, the algorithms and the search for lam."""
