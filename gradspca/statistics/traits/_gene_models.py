"""The model of one trait, fitted to every gene, a band of genes at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gradspca._types import Floats, Indices, Mask, Matrix
from gradspca.data._matrix import dense_block, gene_columns
from gradspca.data._samples import group_rows
from gradspca.data._table import Table
from gradspca.data._within import gene_moments
from gradspca.linalg._threads import bands, each
from gradspca.statistics.traits._replicates import Replicates
from gradspca.statistics.traits._sandwich import Estimates
from gradspca.statistics.traits._trait_model import TraitDesign

_BAND_ENTRIES = 2**19
_TIED = 0.1  # Of the samples, with a gene's lowest value.


@dataclass(frozen=True)
class GeneValues:
    """Samples by genes, dense or CSC, which are scaled within each cohort as they are read.

    Attributes:
        cohorts: The number of each sample's, if there are any.
        scales: Cohorts by genes. NaN where a cohort lacks a gene, or the gene does not vary.
    """

    values: Matrix
    cohorts: Indices | None = None
    scales: Floats | None = None

    @classmethod
    def of(cls, table: Table, cohorts: pd.Series | None) -> "GeneValues":
        """Cohorts may be on different scales, so a gene gets the deviation 1 in each."""
        if cohorts is None:
            return cls(table.values)
        genes, numbers, scales = np.arange(len(table.genes)), np.zeros(len(cohorts), int), []
        for number, rows in enumerate(group_rows(cohorts).values()):
            own = gene_moments(table.of_samples(rows), genes, np.zeros((len(rows), 0)), True)
            numbers[rows] = number
            scales.append(1 / np.where(own.deviations > 0, own.deviations, np.nan))
        return cls(table.values, numbers, np.array(scales))

    def of_samples(self, rows: Indices) -> "GeneValues":
        """Some in increasing order. With all of them, nothing is copied."""
        if len(rows) == self.values.shape[0]:
            return self
        cohorts = None if self.cohorts is None else self.cohorts[rows]
        return replace(self, values=self.values[rows], cohorts=cohorts)

    def block(self, genes: Indices) -> Floats:
        """A fresh dense array."""
        return self.scaled(dense_block(self.values, genes, order="C"), genes)

    def scaled(self, block: Floats, genes: Indices) -> Floats:
        """From the `values` of these genes."""
        return block if self.scales is None else block * self.scales[:, genes][self.cohorts]

    def has_gaps(self) -> Mask:
        """For each gene, whether it may have a missing value."""
        totals = np.ravel(self.values.sum(axis=0, dtype=float))
        return np.asarray(np.isnan(totals if self.scales is None else totals + self.scales.sum(0)))

    def counts(self, groups: Floats) -> Floats:
        """Groups by genes: the samples with a value. The columns of `groups` mark theirs with 1."""
        counts = np.repeat(groups.sum(axis=0)[:, None], self.values.shape[1], axis=1)
        for genes in in_bands(np.flatnonzero(self.has_gaps()), len(groups)):
            counts[:, genes] = groups.T @ ~np.isnan(self.block(genes))
        return counts

    def averaged(self, replicates: Replicates) -> tuple["GeneValues", Mask]:
        """The replicates' means, and the genes with ties among them before depth is removed."""
        n_samples, n_genes = self.values.shape
        # These bands stay sparse, so they can be wider.
        parts = [
            replicates.means(gene_columns(self.values, genes))
            for genes in in_bands(np.arange(n_genes), n_samples // 8)
        ]
        means, plain = np.concatenate(parts, axis=2)
        cohorts = None if self.cohorts is None else self.cohorts[replicates.firsts]
        averaged = replace(self, values=means, cohorts=cohorts)
        return averaged, _has_ties(plain, averaged.block(np.arange(n_genes)))


def in_bands(genes: Indices, entries_each: int) -> list[Indices]:
    """Few enough at a time to be made dense."""
    return [genes[band] for band in bands(len(genes), entries_each, _BAND_ENTRIES)]


def fit_genes(values: GeneValues, design: TraitDesign) -> Floats:
    """The four `Estimates`, by the design's contrasts, by genes."""
    (n_rows, n_columns), n_genes = design.matrix.shape, values.values.shape[1]
    found, ties = np.full((4, len(design.kept), n_genes), np.nan), None
    if design.replicates is not None:
        values, ties = values.averaged(design.replicates)

    def read(genes: Indices) -> tuple[Floats, Mask]:
        block = dense_block(values.values, genes, order="C")
        scaled = values.scaled(block, genes)
        return scaled, _has_ties(block, scaled) if ties is None else ties[genes]

    def find_ratios(genes: Indices) -> None:
        ratios[genes] = model.rounded_ratios(values.block(genes)[None])[0]

    def fit_together(fit: Callable[[Floats, Mask], Estimates], genes: Indices) -> None:
        block, has_ties = read(genes)
        found[:, :, genes] = np.array(fit(block[None], has_ties))[:, 0]

    def fit_each(genes: Indices) -> None:
        block, has_ties = read(genes)
        own, responses = design.model(~np.isnan(block.T)), np.nan_to_num(block.T)[:, :, None]
        fit = own.at(own.rounded_ratios(responses)[:, 0])
        found[:, :, genes] = np.array(fit(responses, has_ties[:, None]))[:, :, :, 0].mT

    # Genes without gaps share a model if they have the same variance between blocks.
    has_gaps, model, ratios = values.has_gaps(), design.model(), np.zeros(n_genes)
    whole = np.flatnonzero(~has_gaps)
    each(find_ratios, in_bands(whole, n_rows) if model.is_mixed.any() else [])
    for ratio in np.unique(ratios[whole]):
        alike = in_bands(whole[ratios[whole] == ratio], n_rows)
        each(partial(fit_together, model.at(np.array([ratio]))), alike)
    each(fit_each, in_bands(np.flatnonzero(has_gaps), n_rows * n_columns))
    return found


def _has_ties(block: Floats, scaled: Floats) -> Mask:
    """Whether many samples have a gene's lowest value, as those without a count do."""
    n_known: Indices | int = len(block)
    if (is_missing := np.isnan(scaled)).any():
        block, n_known = np.where(is_missing, np.nan, block), n_known - is_missing.sum(axis=0)
    n_lowest = np.count_nonzero(block == np.fmin.reduce(block, axis=0), axis=0)
    return np.asarray(n_lowest > np.maximum(_TIED * n_known, 1))
