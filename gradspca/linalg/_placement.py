"""Where work runs. A step on few genes is over before a GPU has been told of it."""

from gradspca.linalg._arrays import Array, Device, device_of, to_device, to_host

FEWEST_ON_DEVICE = 1000  # From so many genes, a step takes the host longer than its launches.


def device_for(n_genes: int, device: Device) -> Device:
    """That device for work on many genes, and otherwise the host."""
    return device if n_genes >= FEWEST_ON_DEVICE else None


def placed(array: Array, device: Device) -> Array:
    """The array on that device, copied only if it must be."""
    return array if (device_of(array) is None) == (device is None) else _across(array, device)


def _across(array: Array, device: Device) -> Array:
    return to_host(array) if device is None else to_device(array, device)
