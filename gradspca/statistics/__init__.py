"""Private: tests of modules against traits, groups, other cohorts and subsamples."""
