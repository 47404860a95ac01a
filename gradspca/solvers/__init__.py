"""Private: the solver, its working set, its certificate and the search for lam."""
