"""Private: the default solver. Start reading at _solver.py."""
