"""The rule that gives a module a label, or none. docs/labels.md has it in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import gammaln, rel_entr

from gradspca.annotation._vocabulary import are_human_or_mouse, builtin_parents, builtin_sets

_HUBS = 15  # In a large module, so many genes carry half of the weight.
_FEWEST_GENES = 3
_LARGEST_Q = 0.001
_LEAST_SHARE = 0.3  # Of the module's weight, beyond what chance gives the set.
_LEAST_SHARE_IF_WHOLE = 0.15  # Enough if the module holds most of the set.
_MOST_MARKER_LISTS = 200  # More sets are a library, in which some small one is in any module.
_CLEAR_LEAD = 2.0
_NEAR_THE_FAMILY = 0.6
_COLUMNS = {
    "label": "",
    "label_overlap": 0,
    "label_q": np.nan,
    "label_genes": "",
    "label_source": "",
    "runner_up": "",
}


def recognises(background: list[str]) -> bool:
    """Whether the bundled vocabulary applies to genes with these names."""
    return are_human_or_mouse(background)


def best_labels(
    modules: dict[str, pd.Series],
    background: list[str],
    own_sets: dict[str, dict[str, set[str]]],
    use_builtin: bool,
) -> pd.DataFrame:
    """A row for each module, with its label and the evidence.

    Args:
        modules: The weights of each module, by the genes' names.
        background: The names of all genes that were searched.
        own_sets: The user's sets, by source. One that fits wins over a bundled label.
        use_builtin: Whether to try the bundled vocabulary too.
    """
    members = [name for weights in modules.values() for name in weights.index]
    places = {name: place for place, name in enumerate(dict.fromkeys([*background, *members]))}
    own = [
        _Source.of(name, sets, places, are_markers=len(sets) <= _MOST_MARKER_LISTS)
        for name, sets in own_sets.items()
    ]
    builtin = []
    if use_builtin and recognises(list(places)):
        builtin = [_Source.of("builtin", builtin_sets(places), places, parents=builtin_parents())]
    rows = []
    for weights in modules.values():
        hubs = _hub_weights(weights)
        genes = np.array([places[name] for name in hubs.index], dtype=int)
        rows.append(_row(*([_Match(x, hubs, genes) for x in kind] for kind in (own, builtin))))
    table = pd.DataFrame(rows, index=pd.Index(list(modules)), columns=list(_COLUMNS))
    return table.astype({"label_overlap": int, "label_q": float})


def _hub_weights(weights: pd.Series) -> pd.Series:
    """Each gene's part in the module, by rank, for the genes on the side of the strongest.

    The genes of the other sign keep their parts, so that a contrast is not named after one side.
    """
    values = weights.to_numpy(dtype=float)
    order = np.argsort(-np.abs(values), kind="stable")
    order = order[~weights.index[order].duplicated() & (np.abs(values[order]) > 0)]
    values = values[order]
    parts = 1 / (_HUBS + np.arange(len(values))) ** 2
    _, ties = np.unique(np.abs(values), return_inverse=True)
    parts = (np.bincount(ties, parts) / np.bincount(ties))[ties] / parts.sum()
    return pd.Series(parts, weights.index[order])[values * values[:1] > 0]


@dataclass(frozen=True)
class _Source:
    """Sets that are tested together, within the background."""

    name: str
    labels: list[str]
    members: sp.csc_array  # Labels by genes.
    sizes: NDArray[np.int64]
    parents: list[int]  # -1 for none.
    are_markers: bool

    @classmethod
    def of(
        cls,
        name: str,
        sets: Mapping[str, set[str]],
        places: dict[str, int],
        parents: Mapping[str, str] | None = None,
        are_markers: bool = False,
    ) -> "_Source":
        rows = [[places[gene] for gene in genes if gene in places] for genes in sets.values()]
        sizes = np.array([len(row) for row in rows], dtype=np.int64)
        columns = np.array([place for row in rows for place in row], dtype=np.int64)
        members = sp.csr_array(
            (np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]), (len(rows), len(places))
        )
        numbers = {label: number for number, label in enumerate(sets)}
        above = [numbers[parents[x]] if parents and x in parents else -1 for x in sets]
        return cls(name, list(map(str, sets)), members.tocsc(), sizes, above, are_markers)

    def lineage(self, label: int) -> list[int]:
        """The label and its ancestors."""
        return [label, *self.lineage(self.parents[label])] if label >= 0 else []


class _Match:
    """One module against the sets of one source."""

    def __init__(self, source: _Source, hubs: pd.Series, genes: NDArray[np.int64]) -> None:
        self.source, self.names, self.hubs = source, hubs.index, hubs.to_numpy()
        self.members = source.members[:, genes].tocsr()
        self.overlap = np.diff(self.members.indptr)
        total = source.members.shape[1]
        self.q = _q_values(self.overlap, source.sizes, len(genes), total)
        share, chance = (self.members @ self.hubs).clip(max=1), source.sizes / max(total, 1)
        self.share = (share - chance) / np.maximum(1 - chance, 1e-12)
        # Of two sets with the same share, this prefers the smaller.
        self.score = rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)
        is_real = (self.overlap >= _FEWEST_GENES) & (self.q <= _LARGEST_Q) & (self.share > 0)
        is_whole = 2 * self.overlap > source.sizes
        if_whole = 0 if source.are_markers else _LEAST_SHARE_IF_WHOLE
        self.fits = is_real & (self.share >= np.where(is_whole, if_whole, _LEAST_SHARE))
        self.real = [int(x) for x in np.argsort(-self.score, kind="stable") if is_real[x]]

    def holds(self, label: int) -> NDArray[np.bool_]:
        """Which of the module's genes are in the set."""
        start, end = self.members.indptr[label : label + 2]
        return np.bincount(self.members.indices[start:end], minlength=len(self.hubs)) > 0

    def alone(self, label: int, other: int) -> float:
        """The weight of the genes that are in the one set and not in the other."""
        return float(self.hubs[self.holds(label) & ~self.holds(other)].sum())

    def choice(self) -> int | None:
        """The narrowest label that is clearly right."""
        fitting = [label for label in self.real if self.fits[label]]
        if not fitting:
            return None
        best, lineage = fitting[0], self.source.lineage
        root = lineage(best)[-1]
        if any(self._is_mixture(best, x) for x in fitting if lineage(x)[-1] != root):
            return None
        chosen = self._narrowed(root, _NEAR_THE_FAMILY * self.share[best])
        return next((label for label in lineage(chosen) if label in self.real), None)

    def _is_mixture(self, best: int, other: int) -> bool:
        """Whether the other set explains nearly as much, with different genes."""
        own = self.alone(other, best)
        return 2 * own > self.hubs[self.holds(other)].sum() and (
            1.5 * own > self.alone(best, other)
        )

    def _narrowed(self, label: int, least_share: float) -> int:
        """Goes down to a child for as long as one fits, and clearly leads its siblings."""
        branches: dict[int, int] = {}  # The best label under each child.
        for other in self.real:
            lineage = self.source.lineage(other)
            if label in lineage[1:]:
                branches.setdefault(lineage[lineage.index(label) - 1], other)
        for child, best in branches.items():
            if (self.fits[best] and self.share[best] >= least_share) and all(
                self.alone(best, other) > _CLEAR_LEAD * self.alone(other, best)
                for other in branches.values()
                if other != best
            ):
                return self._narrowed(child, least_share)
        return label


def _row(own: list[_Match], builtin: list[_Match]) -> dict[str, Any]:
    """The best of the user's labels, or else the bundled one."""
    candidates = sorted(
        ((match, label) for match in [*own, *builtin] for label in match.real),
        key=lambda pair: -pair[0].score[pair[1]],
    )
    for matches in (own, builtin):
        choices = [(match, label) for match in matches if (label := match.choice()) is not None]
        if not choices:
            continue
        match, label = max(choices, key=lambda pair: pair[0].score[pair[1]])
        said = {match.source.labels[x] for x in match.source.lineage(label)}
        others = (other.source.labels[x] for other, x in candidates)
        return {
            "label": match.source.labels[label],
            "label_overlap": match.overlap[label],
            "label_q": match.q[label],
            "label_genes": ", ".join(map(str, match.names[match.holds(label)])),
            "label_source": match.source.name,
            "runner_up": next((name for name in others if name not in said), ""),
        }
    return _COLUMNS | {"runner_up": match.source.labels[x] for match, x in candidates[:1]}


def _q_values(
    overlap: NDArray[Any], sizes: NDArray[np.int64], drawn: int, total: int
) -> NDArray[np.float64]:
    """Hypergeometric tails, corrected by Benjamini and Hochberg over the sets with any gene.

    They are summed here since scipy.stats takes longer to import than all the rest takes to run.
    """
    cases, inverse = np.unique([overlap, sizes], axis=1, return_inverse=True)
    p = np.ones(cases.shape[1])
    for number in np.flatnonzero(cases[0]):
        least, size = cases[:, number]
        shared = np.arange(least, min(size, drawn) + 1)
        ways = _log_choose(size, shared) + _log_choose(total - size, drawn - shared)
        p[number] = np.exp(ways - _log_choose(total, drawn)).sum()
    p = p[inverse.ravel()]
    order = np.argsort(p, kind="stable")
    scaled = p[order] * np.count_nonzero(sizes) / np.arange(1, len(p) + 1)
    q = np.empty_like(p)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q.clip(max=1)


def _log_choose(n: Any, k: Any) -> Any:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
