"""Private: finding every module of a data set. `_discover.py` lists the steps."""
