"""Private: the Python half of the bridge to the R package, whose own half is R/bridge.R.

Single values, arrays, functions and plain lists cross as they are. Anything else crosses as a dict
with its `kind` and its parts, from which the other side builds its own type.
"""
