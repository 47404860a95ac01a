"""The memory that the values of a file may take."""

from gradspca._messages import term


def require_room(needed_bytes: float, max_bytes: float, what: str) -> None:
    """Refuse values that would not fit, before any is read."""
    if needed_bytes > max_bytes:
        raise ValueError(
            f"{what} would take {needed_bytes / 1e9:.3g} GB, above {term('max_memory_gb')} = "
            f"{max_bytes / 1e9:.3g}. Raise that, keep fewer genes or samples, or save the data as "
            ".h5ad, which can be fitted from disk."
        )
