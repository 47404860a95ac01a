"""Choosing between NumPy and a torch device."""

from typing import Any

from gradspca._messages import term
from gradspca.data._table import is_instance_of
from gradspca.linalg._arrays import Device


def choose_device(data: Any, device: Any) -> Device:
    """A torch device, or None for NumPy."""
    is_tensor = is_instance_of(data, "torch", "Tensor")
    if device is None:
        device = data.device if is_tensor else "cpu"
    if str(device) == "cpu" and not is_tensor:
        return None
    kind, colon, index = str(device).partition(":")
    if kind not in ("cpu", "cuda") or (colon and not index.isdigit()):
        raise ValueError(
            f'device must be "cpu", "cuda" or a numbered GPU such as "cuda:1", not {device!r}.'
        )
    remedy = term("pip install 'gradspca[gpu]'")
    try:
        import torch
    except ImportError as error:
        raise ImportError(f'device="{device}" needs torch. Install it with: {remedy}') from error
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise RuntimeError(
            f'device="{device}" was asked for, but torch {torch.__version__} sees '
            f'{torch.cuda.device_count()} CUDA devices. Use device="cpu", or check the driver '
            f"with nvidia-smi and get a CUDA build of torch with: {remedy}"
        )
    return torch.device(device)
