"""Figures for R and the shell, where matplotlib has no window to open."""


def draw_off_screen() -> None:
    """For the rest of the process."""
    import matplotlib

    matplotlib.use("agg")
