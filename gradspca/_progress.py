"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Report: TypeAlias = Callable[[str, float], None]  # A stage of the work, and the share that is done.

WATCHED = ContextVar("watched", default=False)  # Set from R, whose console is no terminal.
_LONG_FIT_SECONDS = 2.0


def report_nothing(stage: str, done: float) -> None:
    """The report of a fit that nobody watches."""


@contextmanager
def progress_bar(progress: bool | None) -> Iterator[Report]:
    """Report to a bar: always, never, or by default once a watched fit turns out to be long."""
    watched = WATCHED.get() or "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if not (watched if progress is None else progress):
        yield report_nothing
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

        def report(stage: str, done: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(min(max(done, 0.0), 1.0) - bar.n)

        yield report
