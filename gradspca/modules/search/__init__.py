"""Private: the steps of the search for modules, which `../_discover.py` lists."""
