"""Example data, a simulator, and loaders for two studies of schizophrenia."""

from gradspca.datasets._commonmind import read_commonmind
from gradspca.datasets._cortex import cortex
from gradspca.datasets._myoblasts import myoblasts
from gradspca.datasets._stand_in import simulate_commonmind

__all__ = ["cortex", "myoblasts", "read_commonmind", "simulate_commonmind"]
