"""Checked data, and many fits to subsets of its samples, on any number of processes.

joblib keeps its workers for the next call, and counts on Python's exit handlers to stop them. R and
the children of multiprocessing may run no such handlers, and a fork inherits the workers' queues
without the thread that serves them.
"""

import multiprocessing
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib.parallel import LokyBackend

from gradspca._arguments import check_number
from gradspca._messages import ConvergenceWarning, caller, counted, messages_for, silenced, warn
from gradspca._options import Options
from gradspca._progress import ProgressCallback, ignore_progress, progress_bar
from gradspca._types import Indices
from gradspca.data._blocks import block_numbers, read_blocks
from gradspca.data._genes import masked_genes
from gradspca.data._samples import sheet_of
from gradspca.data._table import Container, Table, as_table
from gradspca.linalg._threads import threaded_bands
from gradspca.model._fitter import Fitter
from gradspca.model._inputs import options_for, read_samples

Draw = TypeVar("Draw")
Result = TypeVar("Result")

FEWEST_SAMPLES = 3
_IMPORTED_BY = os.getpid()


@dataclass(frozen=True)
class Study:
    """A table, and how it is to be fitted. The `mask` of its options is a Boolean array."""

    table: Table
    options: Options

    def fitter(self, on_progress: ProgressCallback = ignore_progress) -> Fitter:
        """For all samples, with any remarks on the data."""
        inputs = read_samples(self.table, self.options, on_progress)
        return Fitter(inputs, self.options, on_progress, warm=True)

    def fitter_of(self, rows: Indices) -> Fitter:
        """For some samples, which are centred and scaled on their own."""
        table = replace(self.table.of_samples(rows), record="")
        with silenced():
            return Study(table, replace(self.options, check_input=False)).fitter()

    def of(self, rows: Indices) -> "Study":
        """The study of some samples."""
        return replace(self, table=self.table.of_samples(rows))

    def at(self, lam: float) -> Options:
        """The options at a given penalty."""
        return replace(self.options, lam=float(lam), n_selected=None)


def read_study(
    data: Any, n_components: object, options: dict[str, Any], lazily: bool = False
) -> Study:
    """Check the data, and the options that are passed on as to `fit`."""
    checked = options_for(data, n_components=n_components, **options)
    table = as_table(data, checked.layer, lazily)
    mask = np.isin(np.arange(len(table.genes)), masked_genes(table, checked.mask))
    # The other layers would go to every worker.
    return Study(replace(table, container=Container()), replace(checked, mask=mask))


def check_jobs(n_jobs: object) -> int | None:
    """A number of processes, as joblib takes it."""
    if n_jobs is None:
        return None
    wanted = "a number of processes, or -1 for one on each core"
    return int(check_number("n_jobs", n_jobs, wanted, lambda x: x.is_integer() and x != 0))


def units_of(table: Table, blocks: Any) -> Indices:
    """For each sample, the number of the unit that is drawn whole: its block, or itself."""
    frame = read_blocks(sheet_of(table, table.samples), [] if blocks is None else blocks)
    return np.asarray(pd.factorize(block_numbers(frame))[0])


def resample(
    work: Callable[[Study, Draw], tuple[Result, bool]],
    study: Study,
    draws: Sequence[Draw],
    n_jobs: int | None,
    noun: str,
) -> list[Result]:
    """`work` on each draw. It returns its result, and whether all its fits converged.

    All that is random lies in the draws, so the number of processes changes nothing. joblib shares
    the cores among the processes' BLAS, and each fit keeps within its share.
    """
    tasks = (delayed(_run)(work, study, draw, caller()) for draw in draws)
    answers: list[tuple[Result, bool]] = []
    # Closing stops the workers at once if the caller is interrupted.
    with (
        closing(answers_to(tasks, n_jobs)) as arriving,
        progress_bar(study.options.progress) as on_progress,
    ):
        for answer in arriving:
            answers.append(answer)
            on_progress(
                f"{noun.capitalize()} {len(answers)} of {len(draws)}", len(answers) / len(draws)
            )
    if missed := sum(not converged for _, converged in answers):
        limit = "max_seconds" if study.options.max_seconds else "max_iter"
        warn(
            f"In {missed} of {counted(len(draws), noun)}, a fit stopped before its gap reached "
            f"tol. Raise {limit}, tol or the penalty.",
            ConvergenceWarning,
        )
    return [result for result, _ in answers]


def _run(work: Callable[[Study, Draw], Result], study: Study, draw: Draw, language: str) -> Result:
    with messages_for(language), silenced(), threaded_bands():
        return work(study, draw)


class _ForOneCall(LokyBackend):  # type: ignore[misc]
    """Leaves no worker behind, so that R is free to fork or to end."""

    def terminate(self) -> None:
        if self._workers is not None:
            self._workers.terminate()
        super().terminate()


def answers_to(tasks: Iterable[Any], n_jobs: int | None) -> Generator[Any, None, None]:
    """The results of joblib's delayed calls, in order, as they come."""
    backend = None
    if caller() == "r":
        backend = _ForOneCall()
    elif os.getpid() != _IMPORTED_BY or multiprocessing.parent_process() is not None:
        n_jobs = 1
    yield from Parallel(n_jobs, backend, return_as="generator")(tasks)
