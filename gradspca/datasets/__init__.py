"""Example data."""

from gradspca.datasets._myoblasts import myoblasts

__all__ = ["myoblasts"]
