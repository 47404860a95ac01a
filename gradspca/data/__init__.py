"""Private: containers in, checked arrays with names out."""
