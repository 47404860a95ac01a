"""Choosing between NumPy and a torch device."""

from dataclasses import replace
from typing import Any

from gradspca._messages import term
from gradspca._options import Options, check_options
from gradspca.data._table import is_instance_of
from gradspca.linalg._arrays import GPU_EXTRA, Device, import_torch


def options_for(data: Any, **given: Any) -> Options:
    """Checked options, whose `device` is a torch device, or None for NumPy."""
    options = check_options(**given)
    return replace(options, device=_choose_device(data, options.device))


def _choose_device(data: Any, device: Any) -> Device:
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
    torch = import_torch(f'device="{device}"')
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise RuntimeError(
            f'device="{device}" was asked for, but torch {torch.__version__} sees '
            f'{torch.cuda.device_count()} CUDA devices. Use device="cpu", or check the driver '
            f"with nvidia-smi and get a CUDA build of torch with: {term(GPU_EXTRA)}"
        )
    # Each thread has its own current GPU, and joblib's threads and processes would take the first.
    is_current = kind == "cuda" and not colon
    return torch.device(f"cuda:{torch.cuda.current_device()}" if is_current else device)
