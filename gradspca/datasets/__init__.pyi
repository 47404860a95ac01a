from ._commonmind import read_commonmind
from ._cortex import cortex
from ._myoblasts import myoblasts
from ._stand_in import simulate_commonmind

__all__ = ["cortex", "myoblasts", "read_commonmind", "simulate_commonmind"]
