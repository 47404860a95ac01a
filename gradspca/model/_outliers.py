"""Samples that outweigh all the others, in a component or in many genes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, comb

from gradspca._messages import listed, setting, term, warn
from gradspca._types import Floats, Indices
from gradspca.data._stored import Stored
from gradspca.data._table import describe
from gradspca.model._inputs import Inputs

_FEW_SAMPLES, _MOST_OF_VARIANCE, _BY_CHANCE = 3, 0.5, 0.01
# Two or three samples that hold just over half are often biology, such as an infection.
_WORTH_A_WARNING = np.array([[_MOST_OF_VARIANCE], [0.8], [0.8]])
# A sample is wild if it holds most of the variance of so many genes, each beyond this chance.
_WILD_SHARE, _FEWEST_WILD, _GENE_BY_CHANCE = 0.01, 10, 1e-4
_ENTRIES_SEEN, _FEWEST_SEEN = 2**19, 1000
_MOST_SAMPLES = 1000  # Among more, one seldom outweighs the rest.
_RARE_SHARE = 0.05  # Of the samples, in which such a gene is not 0.


def rests_on_few_samples(scores: Floats, shares: Floats | float = _MOST_OF_VARIANCE) -> Any:
    """For each column, whether 1, 2 or 3 samples hold these shares of its variance, beyond chance.

    For normal scores, the share of m given samples is about Beta(m / 2, (n - 1 - m) / 2).
    """
    n, held = len(scores), np.zeros((_FEW_SAMPLES, scores.shape[1]))
    if n <= _FEW_SAMPLES + 1:
        return np.zeros(scores.shape[1], bool)
    for own, score in zip(held.T, scores.T, strict=True):
        squares = (score - score.mean()) ** 2
        largest = np.sort(np.partition(squares, -_FEW_SAMPLES)[-_FEW_SAMPLES:])[::-1]
        own[:] = largest.cumsum() / (squares.sum() + np.finfo(float).tiny)
    counts = np.arange(1, _FEW_SAMPLES + 1)[:, None]
    chance = comb(n, counts) * betainc((n - 1 - counts) / 2, counts / 2, (1 - held).clip(0))
    return ((held > shares) & (chance < _BY_CHANCE)).any(axis=0)


def warn_of_outliers(inputs: Inputs, values: Floats, weights: pd.DataFrame) -> None:
    """Name the samples, with what rests on them and the remedy.

    The `values` are scores of the genes as the search saw them: mapped and complete.
    """
    samples = inputs.table.samples
    resting: list[int] = np.flatnonzero(rests_on_few_samples(values, _WORTH_A_WARNING)).tolist()
    rare = [j for j in resting if _are_rare(inputs, np.flatnonzero(weights.iloc[:, j]))]
    causes = []
    if rare:
        warn(
            f"{_subject(weights.columns[rare])} on one cell or a few cells, since the genes are 0 "
            "in nearly all others. Leave out rare genes, as "
            f"{term('gradspca.prepare_counts()')} does with {setting('recipe', 'umi')}."
        )
    if others := [j for j in resting if j not in rare]:
        named = [describe(samples, i) for j in others for i in _heaviest(values[:, j])]
        causes.append(
            f"{_subject(weights.columns[others])} mostly on one sample or a few samples: "
            f"{listed(list(dict.fromkeys(named)))}."
        )
    wild, share = _wild_samples(inputs)
    if len(wild):
        names = listed([describe(samples, i) for i in wild])
        who = f"Sample {names} alone holds" if len(wild) == 1 else f"Samples {names} each hold"
        causes.append(f"{who} most of the variance of at least {share:.0%} of the genes.")
    if causes:
        is_pearson = inputs.converted.correlation == "pearson"
        robust = f", or use {setting('correlation', 'bicor')}" if is_pearson else ""
        warn(
            f"{' '.join(causes)} Such a sample makes false modules and hides real ones. Check it, "
            f"and leave it out if it is faulty{robust}."
        )


def _subject(names: pd.Index) -> str:
    return f"{listed(names.tolist())} rest{'s' * (len(names) == 1)}"


def _heaviest(score: Floats) -> Indices:
    """Those of the few that weigh at least a third of the first."""
    squares = (score - score.mean()) ** 2
    few = np.argsort(-squares, kind="stable")[:_FEW_SAMPLES]
    return np.asarray(few[squares[few] >= squares[few[0]] / 3])


def _are_rare(inputs: Inputs, genes: Indices) -> bool:
    usual = np.median(inputs.detections(genes))
    return bool(usual <= max(_FEW_SAMPLES, _RARE_SHARE * len(inputs.table.samples)))


def _wild_samples(inputs: Inputs) -> tuple[Indices, float]:
    """The worst first, and the last one's share of the genes. A spread of the genes tells."""
    root, n = inputs.root, len(inputs.table.samples)
    if root is None or isinstance(root.values, Stored) or not _FEW_SAMPLES < n <= _MOST_SAMPLES:
        return np.arange(0), 0.0
    seen = np.arange(
        0, len(root.genes), len(root.genes) // max(_ENTRIES_SEEN // n, _FEWEST_SEEN) or 1
    )
    block = root.block(seen)
    squares = np.square(block, out=block)
    by_chance = (1 - betaincinv((n - 2) / 2, 0.5, _GENE_BY_CHANCE)) * (n - 1) / n
    held = np.flatnonzero(
        squares.max(axis=0) > max(_MOST_OF_VARIANCE, by_chance) * squares.sum(axis=0)
    )
    holders = squares[:, held].argmax(axis=0)
    # A rare gene has one cell that holds it, and that is no fault of the cell.
    holders = holders[inputs.detections(root.genes[seen[held]]) > _FEW_SAMPLES]
    counts = np.bincount(holders, minlength=n)
    wild = np.flatnonzero(counts >= max(_FEWEST_WILD, _WILD_SHARE * len(seen)))
    percent = 100 * counts[wild].min(initial=len(seen)) // len(seen)
    return wild[np.argsort(-counts[wild], kind="stable")], percent / 100
