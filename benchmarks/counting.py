"""Counting what a call asks of torch, and the arithmetic that it leaves to NumPy.

NumPy has no counter, so `watch_numpy` loads the package with its products and decompositions
wrapped. Neither side's element-wise passes are counted as arithmetic.
"""

import ast
import builtins
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import PathFinder, SourceFileLoader
from types import CodeType
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

# On CUDA each of these waits for the device: for a number, a size or an error code.
WAITING = {"_local_scalar_dense", "nonzero", "_linalg_eigh", "_linalg_check_errors"}
DECOMPOSITIONS = {"decompose", "eigh", "eigvalsh", "qr", "svd"}
FLOPS_PER_CUBE = 9  # Of a symmetric eigendecomposition with its vectors.
numpy_flops: list[float] = []  # Threads can append without a lock.


@dataclass
class Counts:
    """Of one call."""

    launches: int = 0
    synchronisations: int = 0
    torch_flops: float = 0
    numpy_flops: float = 0


def count(call: Callable[[], Any]) -> Counts:
    """A copy to or from the host is a synchronisation too, though on the CPU it does nothing."""
    counts = Counts()

    class Kernels(TorchDispatchMode):  # type: ignore[no-untyped-call]
        def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            counts.launches += not op.is_view
            counts.synchronisations += op.overloadpacket.__name__ in WAITING
            return op(*args, **(kwargs or {}))

    class Copies(TorchFunctionMode):
        def __torch_function__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            counts.synchronisations += op in (torch.Tensor.cpu, torch.as_tensor)
            if op in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
                indices = args[1] if isinstance(args[1], tuple) else args[1:2]
                counts.synchronisations += sum(map(_makes_wait, indices))
            return op(*args, **(kwargs or {}))

    numpy_flops.clear()
    with FlopCounterMode(display=False) as flops, Kernels(), Copies():  # type: ignore[no-untyped-call]
        call()
    counts.torch_flops, counts.numpy_flops = flops.get_total_flops(), sum(numpy_flops)
    return counts


def _makes_wait(index: Any) -> bool:
    """An index on the host is copied to the device, and a mask is counted there."""
    return isinstance(index, np.ndarray | list) or getattr(index, "dtype", None) is torch.bool


def watch_numpy() -> None:
    """Call this before the package is imported."""
    vars(builtins).update(_product=_product, _watched=_watched)
    sys.meta_path.insert(0, _Finder)


def _product(left: Any, right: Any) -> Any:
    _note_product(left, right)
    return left @ right


def _note_product(left: Any, right: Any) -> None:
    if all(isinstance(x, np.ndarray) or sp.issparse(x) for x in (left, right)):
        # The size of a sparse matrix counts its stored entries. Stacks are multiplied in pairs.
        pairs = min(math.prod(left.shape[:-2]), math.prod(right.shape[:-2]))
        numpy_flops.append(2 * left.size * right.size / max(left.shape[-1] * pairs, 1))


def _watched(name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if name == "matmul":
        _note_product(*args)
    elif isinstance(args[0], np.ndarray):
        numpy_flops.append(FLOPS_PER_CUBE * math.prod(args[0].shape) * min(args[0].shape[-2:]))
    return function(*args, **kwargs)


class _Wrapper(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.MatMult):
            return node
        return ast.Call(ast.Name("_product", ast.Load()), [node.left, node.right], [])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        if name not in DECOMPOSITIONS | {"matmul"}:
            return node
        arguments = [ast.Constant(name), node.func, *node.args]
        return ast.Call(ast.Name("_watched", ast.Load()), arguments, node.keywords)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        tree = _Wrapper().visit(ast.parse(self.get_data(self.path)))
        code: CodeType = compile(ast.fix_missing_locations(tree), self.path, "exec")
        return code


class _Finder(PathFinder):
    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> Any:
        spec = super().find_spec(fullname, path) if fullname.startswith("gradspca.") else None
        if spec and spec.origin:
            spec.loader = _Loader(fullname, spec.origin)
        return spec
