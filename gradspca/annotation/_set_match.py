"""One module against the sets of one source: the evidence for each, and the choice among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import rel_entr

from gradspca.annotation._overlap import overlap_test

_LARGEST_Q = 0.01
_CLEAR_LEAD = 1.5  # Of a child over its siblings, in the weight of their distinctive genes.
_NEAR_THE_BEST = 0.6  # Of the best share in the family, for a child to be chosen...
_LEAST_DISTINCTIVE = 0.2  # ...and for its distinctive genes.
_RIVAL = 2 / 3  # Of the best label's weight, for an unrelated one to make the module a mixture.


@dataclass(frozen=True)
class Source:
    """Sets that are tested together. Their genes are numbered by their place in the background."""

    name: str
    labels: list[str]
    members: sp.csc_array  # Labels by genes.
    fewest_genes: int  # That a module must share with a set.
    least_share: float  # Of a module's weight, beyond what chance gives the set.
    least_share_if_whole: float  # Enough if the module holds most of the set.
    are_markers: bool = False  # Chosen lists, which may be far shorter than a module.
    programmes: frozenset[int] = frozenset()  # The labels that are not cell types.
    parents: dict[int, int] = field(default_factory=dict)
    distinctive: dict[int, dict[int, float]] = field(default_factory=dict)  # By label and gene.

    def lineage(self, label: int) -> list[int]:
        """The label and its ancestors."""
        return [label, *self.lineage(self.parents[label])] if label in self.parents else [label]


def incidence(sets: Iterable[Iterable[str]], places: dict[str, int], total: int) -> sp.csc_array:
    """Sets by genes. Names without a place are left out, and those that share one count once."""
    rows = [{places[gene] for gene in genes if gene in places} for genes in sets]
    columns = np.array([place for row in rows for place in row], dtype=np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return sp.csr_array((np.ones(len(columns)), columns, starts), (len(rows), total)).tocsc()


class Match:
    """The evidence for each set, given a module's genes, hubs first, and their parts of it."""

    def __init__(self, source: Source, genes: NDArray[np.int64], parts: NDArray[Any]) -> None:
        self.source, self._genes, self._parts = source, genes, parts
        self._members = source.members[:, genes].tocsr()
        sizes = np.bincount(source.members.indices, minlength=len(source.labels))
        total = source.members.shape[1]
        self.overlap = np.diff(self._members.indptr)
        _, self.q = overlap_test(self.overlap, sizes, len(genes), total)
        share, chance = (self._members @ parts).clip(max=1), sizes / max(total, 1)
        self.share = (share - chance) / np.maximum(1 - chance, 1e-12)
        # Of two sets with the same share, this prefers the smaller.
        divergence = rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)
        self.score = np.where(share > chance, divergence, 0)
        is_significant = (self.overlap >= source.fewest_genes) & (self.q <= _LARGEST_Q)
        order = np.argsort(-self.score, kind="stable")
        self.significant: list[int] = order[is_significant[order]].tolist()
        self._fitting = [label for label in self.significant if self._fits(label, sizes[label])]

    def _fits(self, label: int, size: int) -> bool:
        """Whether the set names the module, and not a corner of it."""
        source, share, is_whole = self.source, self.share[label], 2 * self.overlap[label] > size
        if share >= (source.least_share_if_whole if is_whole else source.least_share):
            return True
        if not source.are_markers:
            return False
        is_central = np.median(self._parts[self.holds(label)]) >= np.median(self._parts)
        return bool((is_whole and is_central) or 2 * share > self._parts[:size].sum())

    def holds(self, label: int) -> NDArray[np.bool_]:
        """Which of the module's genes are in the set."""
        start, end = self._members.indptr[label : label + 2]
        return np.bincount(self._members.indices[start:end], minlength=len(self._genes)) > 0

    def choice(self) -> int | None:
        """The narrowest label that is clearly right."""
        lineage = self.source.lineage
        families: dict[int, int] = {}  # The best label under each root.
        for label in self._fitting:
            families.setdefault(lineage(label)[-1], label)
        offers = {}
        for root, best in families.items():
            # A family that can only offer a broad label competes with that label's score.
            path = lineage(self._narrowed(root, self.share[best]))
            if path := [label for label in path if label in self.significant]:
                offers[best] = (self.score[path].max(), path[0])
        if not offers:
            return None
        best = max(offers, key=lambda label: offers[label][0])
        mixed = [x for x in families.values() if x == best or self._is_mixture(best, x)]
        if len(mixed) > 1:
            # A cell type brings its programmes along, as B cells do MHC class II.
            mixed = [label for label in mixed if label not in self.source.programmes]
        return offers[mixed[0]][1] if len(mixed) == 1 and mixed[0] in offers else None

    def _is_mixture(self, best: int, other: int) -> bool:
        """Whether the other set explains nearly as much, and mostly with different genes."""
        first, second = self.holds(best), self.holds(other)
        only_first, only_second, both = (
            self._parts[genes].sum() for genes in (first & ~second, second & ~first, first & second)
        )
        return bool(min(only_first, only_second) > both and only_second > _RIVAL * only_first)

    def _narrowed(self, label: int, best_share: float) -> int:
        """Goes down to a child for as long as its distinctive genes clearly lead."""
        source = self.source
        children = [child for child, parent in source.parents.items() if parent == label]
        if not children:
            return label
        weights = {
            x: self._parts @ [source.distinctive[x].get(gene, 0) for gene in self._genes.tolist()]
            for x in children
        }
        child = max(children, key=lambda x: weights[x])
        lead = weights.pop(child)
        below = (other for other in self.significant if child in source.lineage(other))
        share = max((self.share[other] for other in below), default=0)
        is_clear = (
            share >= _NEAR_THE_BEST * best_share
            and lead >= _LEAST_DISTINCTIVE * best_share
            and lead >= _CLEAR_LEAD * max(weights.values(), default=0)
        )
        return self._narrowed(child, best_share) if is_clear else label
