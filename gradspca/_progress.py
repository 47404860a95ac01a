"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

# Takes a stage of the work, and the share of it that is done.
ProgressCallback: TypeAlias = Callable[[str, float], None]

INTERACTIVE = ContextVar("interactive", default=False)  # Set from R, whose console is no terminal.
_LONG_FIT_SECONDS = 2.0


def ignore_progress(stage: str, done: float) -> None:
    """The callback where no bar is shown."""


@contextmanager
def progress_bar(progress: bool | None) -> Iterator[ProgressCallback]:
    """Show a bar always, never, or by default once an interactive call turns out to be long."""
    is_interactive = (
        INTERACTIVE.get() or "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    )
    if not (is_interactive if progress is None else progress):
        yield ignore_progress
        return
    from tqdm import tqdm

    with tqdm(
        desc="Fitting",
        total=1.0,
        delay=0 if progress else _LONG_FIT_SECONDS,
        leave=False,
        miniters=0,
        bar_format="{desc} |{bar:20}| {percentage:3.0f}% [{elapsed}]",
    ) as bar:

        def on_progress(stage: str, done: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(min(max(done, 0.0), 1.0) - bar.n)

        yield on_progress
