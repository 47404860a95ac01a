"""The rule that gives a module a label, or none. docs/labels.md has it in words."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.annotation._set_match import Match, Source, incidence
from gradspca.annotation._vocabulary import (
    builtin_entries,
    chromosome_arms,
    is_unstudied,
    originals,
)
from gradspca.results._names import BUILTIN, NO_LABEL

_HUBS = 15  # In a large module, so many genes carry half of the weight.
_UNSTUDIED_PART = 0.5  # That such a gene is in no set says less against the set.
_FEWEST_GENES = 3
_FEWEST_MARKERS = 2  # A user's list may be this short.
_FEWEST_OF_ARM = 10  # A gene family or a complex may lie on one arm, but a gain moves many genes.
_LEAST_SHARE = 0.25
_LEAST_SHARE_IF_WHOLE = 0.2  # More than the first three hubs of a large module carry.
_LEAST_SHARE_OF_ARM = 0.5
_LEAST_SHARE_OF_RUNNER_UP = 0.1  # A large module has a significant trace of many sets.
_MOST_MARKER_LISTS = 200  # More sets are a library, in which some small one is in any module.


def best_labels(
    modules: dict[str, pd.Series],
    background: list[str],
    own_sets: dict[str, dict[str, set[str]]],
    use_builtin: bool,
    is_known: bool,
) -> pd.DataFrame:
    """A row for each module, with its label and the evidence.

    Args:
        modules: The weights of each module, by the genes' names.
        background: The distinct names of all genes that were searched, with all members.
        own_sets: The user's sets, by source. One that fits wins over a bundled label.
        use_builtin: Whether to try the bundled vocabulary too.
        is_known: Whether the names are human or mouse symbols.
    """
    repeats = originals(dict.fromkeys(background)) if is_known else {}
    genes = [name for name in background if name not in repeats]
    places = {name: place for place, name in enumerate(genes)}
    for name in sorted(repeats, key=len):
        places[name] = places[repeats[name]]
    tiers = [[_own_source(name, sets, places, len(genes)) for name, sets in own_sets.items()]]
    if use_builtin:
        tiers += [[source] for source in _builtin_sources(genes, places)]
    rows = [_row(_hubs(weights, places, is_known), tiers) for weights in modules.values()]
    table = pd.DataFrame(rows, index=pd.Index(list(modules)), columns=list(NO_LABEL))
    return table.astype({"label_overlap": int, "label_q": float})


def _own_source(name: str, sets: dict[str, set[str]], places: dict[str, int], total: int) -> Source:
    are_markers = len(sets) <= _MOST_MARKER_LISTS
    return Source(
        name,
        list(map(str, sets)),
        incidence(sets.values(), places, total),
        _FEWEST_MARKERS if are_markers else _FEWEST_GENES,
        _LEAST_SHARE,
        _LEAST_SHARE_IF_WHOLE,
        are_markers=are_markers,
    )


def _builtin_sources(genes: list[str], places: dict[str, int]) -> list[Source]:
    """The vocabulary, and after it the chromosome arms, whose gains and losses make modules."""
    entries, arms, total = builtin_entries(genes), chromosome_arms(), len(genes)
    labels = list(entries)
    vocabulary = Source(
        BUILTIN,
        labels,
        incidence((entry.genes for entry in entries.values()), places, total),
        _FEWEST_GENES,
        _LEAST_SHARE,
        _LEAST_SHARE_IF_WHOLE,
        programmes=frozenset(i for i, entry in enumerate(entries.values()) if entry.is_programme),
        parents={
            i: labels.index(entry.parent)
            for i, entry in enumerate(entries.values())
            if entry.parent
        },
        distinctive={
            i: {places[gene]: weight for gene, weight in entry.distinctive.items()}
            for i, entry in enumerate(entries.values())
        },
    )
    placed = incidence(arms.values(), places, total)
    share = _LEAST_SHARE_OF_ARM
    return [vocabulary, Source(BUILTIN, list(arms), placed, _FEWEST_OF_ARM, share, share)]


def _hubs(weights: pd.Series, places: dict[str, int], is_known: bool) -> pd.DataFrame:
    """Each gene's `place`, and its `part` of the module by rank, on the side of the strongest.

    The genes of the other sign keep their parts, so that a contrast is not named after one side.
    """
    values = weights.to_numpy(dtype=float)
    genes = pd.Index([places[name] for name in weights.index], dtype=np.int64)
    order = np.argsort(-np.abs(values), kind="stable")
    order = order[~genes[order].duplicated() & (np.abs(values[order]) > 0)]
    values, names = values[order], weights.index[order]
    parts = 1 / (_HUBS + np.arange(len(values))) ** 2
    _, ties = np.unique(np.abs(values), return_inverse=True)
    parts = (np.bincount(ties, parts) / np.bincount(ties))[ties]
    if is_known:
        parts *= [_UNSTUDIED_PART if is_unstudied(name) else 1 for name in names]
    hubs = pd.DataFrame({"place": genes[order], "part": parts / parts.sum()}, names)
    return hubs.iloc[np.flatnonzero(np.sign(values) == np.sign(values[:1]))]


def _row(hubs: pd.DataFrame, tiers: list[list[Source]]) -> dict[str, Any]:
    """The best choice in the first tier of sources that has one."""
    genes, parts = hubs["place"].to_numpy(), hubs["part"].to_numpy()
    matches = [[Match(source, genes, parts) for source in tier] for tier in tiers]
    candidates = [
        match.source.labels[label]
        for tier in matches
        for match, label in sorted(((x, y) for x in tier for y in x.significant), key=_by_score)
        if match.share[label] >= _LEAST_SHARE_OF_RUNNER_UP
    ]
    for tier in matches:
        if choices := [(match, x) for match in tier if (x := match.choice()) is not None]:
            match, label = min(choices, key=_by_score)
            said = {match.source.labels[x] for x in match.source.lineage(label)}
            return {
                "label": match.source.labels[label],
                "label_overlap": match.overlap[label],
                "label_q": match.q[label],
                "label_genes": ", ".join(hubs.index[match.holds(label)]),
                "label_source": match.source.name,
                "runner_up": next((name for name in candidates if name not in said), ""),
            }
    return NO_LABEL | {"runner_up": next(iter(candidates), "")}


def _by_score(pair: tuple[Match, int]) -> float:
    return -float(pair[0].score[pair[1]])
