"""The command line."""

from gradspca.frontends.shell._run import main

__all__ = ["main"]
