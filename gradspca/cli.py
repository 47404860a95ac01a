"""The command line."""

from gradspca._command._run import main

__all__ = ["main"]
