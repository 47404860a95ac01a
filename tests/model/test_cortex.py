"""Positive controls on the open cortex study, E-GEOD-78936."""

import numpy as np
import pandas as pd
import pytest

import gradspca
from tests.oracles import gene_sets

Y_GENES, MYELIN_GENES = {"DDX3Y", "RPS4Y1", "KDM5D"}, {"CNP", "TF", "MYRF", "MOG"}


def test_y_and_myelin_genes_are_separate_components(cortex_folder):
    counts = pd.read_table(cortex_folder / "counts.tsv.gz", index_col=0).T
    samples = pd.read_table(cortex_folder / "samples.tsv", index_col=0)
    symbols = pd.read_table(cortex_folder / "genes.tsv.gz", index_col=0).iloc[:, 0].dropna()
    samples = samples[samples["diagnosis"].isin(["schizophrenia", "normal"])]
    counts = counts.loc[samples.index]
    cpm = counts.div(counts.sum(axis=1), axis=0) * 1e6
    values = np.log2(cpm.loc[:, (cpm > 1).mean() >= 0.5] + 0.5)
    values -= values.groupby(samples["region"]).transform("mean")
    cases = values[samples["diagnosis"] == "schizophrenia"].rename(columns=symbols.to_dict())
    assert cases.shape == (28, 16_686)

    components = gene_sets(gradspca.fit(cases, 5, lam=0.9))
    (sex,) = [genes for genes in components if genes & Y_GENES]
    (myelin,) = [genes for genes in components if genes & MYELIN_GENES]
    assert sex >= Y_GENES
    assert len(sex) == 12
    assert myelin >= MYELIN_GENES
    assert not sex & myelin


def test_cell_types_and_sex_are_separate_modules(cortex_folder):
    counts = pd.read_table(cortex_folder / "counts.tsv.gz", index_col=0).T
    samples = pd.read_table(cortex_folder / "samples.tsv", index_col=0)
    symbols = pd.read_table(cortex_folder / "genes.tsv.gz", index_col=0).iloc[:, 0].dropna()
    values = gradspca.prepare_counts(counts, verbose=False).rename(columns=symbols.to_dict())
    with pytest.warns(gradspca.GradspcaWarning, match="Sample 'SRR3206789' alone"):
        found = gradspca.discover_modules(values, covariates=samples["region"])
    markers = [{"PLP1", "MOG", "MAG"}, {"AQP4", "GJA1", "SLC1A3"}, {"C1QB", "CD74", "C3"}, Y_GENES]
    holders = [{x for x, genes in found.genes.items() if each <= set(genes)} for each in markers]
    assert all(holders)
    assert len(set.union(*holders)) == sum(map(len, holders))
    merged = found.merged()
    holders = [{x for x, genes in merged.genes.items() if each <= set(genes)} for each in markers]
    assert [len(each) for each in holders] == [1] * len(markers)
    assert len(set.union(*holders)) == len(markers)
