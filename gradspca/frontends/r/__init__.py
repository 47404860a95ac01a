"""Private: what the R package calls. R matches names itself, and sends them for messages."""
