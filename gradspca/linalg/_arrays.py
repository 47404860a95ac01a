"""The few operations that differ between NumPy and torch.

Indices and short vectors live on the host as NumPy arrays. Matrices live on the device.
"""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._messages import term
from gradspca._types import Array, Device, Indices, Precision

GPU_EXTRA = "pip install 'gradspca[gpu]'"
FEWEST_ON_DEVICE = 1000  # From so many genes, a step takes the host longer than its launches.


def import_torch(wanted_for: str) -> Any:
    """Torch, or an error that says how to get it."""
    try:
        import torch
    except ImportError as error:
        raise ImportError(
            f"{wanted_for} needs torch. Install it with: {term(GPU_EXTRA)}"
        ) from error
    return torch


def namespace(array: Array) -> Any:
    """The array API module for this array."""
    if isinstance(array, np.ndarray):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def to_device(host: Any, device: Device) -> Array:
    """A NumPy array or a CSR matrix, on the device."""
    if device is None:
        return host
    import torch

    if not sp.issparse(host):
        return torch.as_tensor(np.require(host, requirements=["C", "W"]), device=device)
    parts = [to_device(part, device) for part in (host.indptr, host.indices, host.data)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        # Seen with torch 2.11 on CUDA, although the choice is explicit below.
        warnings.filterwarnings("ignore", "Sparse invariant checks are implicitly disabled")
        return torch.sparse_csr_tensor(
            parts[0], parts[1], parts[2], host.shape, device=device, check_invariants=False
        )


def to_host(array: Array) -> NDArray[Any]:
    """The array as a NumPy array."""
    return array if isinstance(array, np.ndarray) else np.asarray(array.detach().cpu().numpy())


def dense_on(device: Device, matrix: Any) -> Array:
    """The same as a dense matrix, except on the host, which multiplies a sparse one as it is."""
    if device is None or device_of(matrix) is not None:
        return matrix
    return to_device(matrix.toarray() if sp.issparse(matrix) else matrix, device)


def device_of(array: Array) -> Device:
    """Where the array lives."""
    return None if isinstance(array, np.ndarray) or sp.issparse(array) else array.device


def precision_of(array: Array) -> Precision:
    """The NumPy type of the array's numbers."""
    return np.float32 if array.dtype.itemsize == 4 else np.float64


def cast(array: Array, precision: Precision) -> Array:
    """The array in that precision, copied only if it must be."""
    if device_of(array) is None:
        return array.astype(precision, copy=False)
    return array.float() if precision is np.float32 else array.double()


def widened(array: Array, other: Array) -> Array:
    """The array in float64 if the other is, since torch multiplies no two precisions."""
    return cast(array, np.float64) if precision_of(other) is np.float64 else array


def like(host: NDArray[Any], template: Array) -> Array:
    """Numbers from the host, in the template's precision and on its device."""
    return to_device(np.asarray(host, precision_of(template)), device_of(template))


def zeros(shape: tuple[int, ...], template: Array) -> Array:
    """Zeros in the template's precision and on its device."""
    return namespace(template).zeros(shape, dtype=template.dtype, device=template.device)


def empty(size: int, precision: Precision, device: Device) -> Array:
    """A vector that is yet to be filled."""
    template = to_device(np.empty(0, precision), device)
    return namespace(template).empty(size, dtype=template.dtype, device=template.device)


def joined(parts: Iterable[Array]) -> Array:
    """Blocks of rows, dense or CSR, as one. A single block is not copied."""
    first, *others = parts
    if not others:
        return first
    if sp.issparse(first):
        return sp.vstack([first, *others], format="csr")
    return namespace(first).concat([first, *others])


def index_for(indices: Indices | slice, template: Array) -> Array:
    """Host indices, ready to index the template."""
    return indices if isinstance(indices, slice) else to_device(indices, device_of(template))


def submatrix(matrix: Array, rows: Indices, columns: Indices) -> Array:
    """A copy of the given rows and columns."""
    return namespace(matrix).take(
        matrix[index_for(rows, matrix)], index_for(columns, matrix), axis=1
    )


def columns_scaled(matrix: Array, scales: Array) -> Array:
    """A copy of a dense or CSR matrix."""
    if not sp.issparse(matrix):
        return matrix * scales
    return with_entries(matrix, matrix.data * scales[matrix.indices])


def with_entries(matrix: sp.csr_array, data: NDArray[Any]) -> sp.csr_array:
    """Other values in the same places, and of the same type."""
    parts = data.astype(matrix.dtype, copy=False), matrix.indices, matrix.indptr
    return sp.csr_array(parts, matrix.shape)


def clip(array: Array, bound: float, out: Array = None) -> Array:
    """The entries, limited to plus or minus `bound`."""
    if isinstance(array, np.ndarray):
        return array.clip(-bound, bound, out=out)
    return array.clamp(-bound, bound) if out is None else out.copy_(array).clamp_(-bound, bound)


def set_diagonal(matrix: Array, value: float | Array) -> None:
    """Write one value along the diagonal, or one for each row."""
    positions = namespace(matrix).arange(len(matrix), device=matrix.device)
    matrix[positions, positions] = value


def roundoff(precision: Precision) -> float:
    """The largest relative error of one rounding."""
    return float(np.finfo(precision).eps) / 2


def product_error(length: int, precision: Precision) -> float:
    """The worst case for a dot product of rounded vectors of norm at most 1."""
    return (length + 8) * roundoff(precision)


def keeps_float32(device: Device) -> bool:
    """Whether float32 products are made in float32.

    TF32, bfloat16 and autocast keep about three digits, which could drop a gene or falsify a
    bound. None of them touches float64.
    """
    if device is None:
        return True
    import torch

    backend: Any = torch.backends.cuda if device.type == "cuda" else torch.backends.mkldnn
    is_reduced = backend.matmul.fp32_precision not in ("none", "ieee")
    return not is_reduced and not torch.is_autocast_enabled(device.type)


def device_for(n_genes: int, device: Device) -> Device:
    """That device for work on many genes, and otherwise the host."""
    return device if n_genes >= FEWEST_ON_DEVICE else None


def placed(array: Array, device: Device) -> Array:
    """The array on that device, copied only if it must be."""
    if (device_of(array) is None) == (device is None):
        return array
    return to_host(array) if device is None else to_device(array, device)
