"""Private: finding modules, and scoring those of any origin."""
