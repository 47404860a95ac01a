"""The types of arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # A NumPy array or a torch tensor.
Device: TypeAlias = Any  # A torch.device, or None for NumPy.
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # A NumPy array, or a CSC or CSR array, of any real type.
Precision: TypeAlias = type[np.float32] | type[np.float64]
