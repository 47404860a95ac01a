"""The bundled labels and symbols, and the rule that gives a module a label or none."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gradspca
from gradspca.annotation._overlap import overlap_test
from gradspca.annotation._symbols import known_symbols
from gradspca.annotation._vocabulary import chromosome_arms

# Model-labelled, from the textbook roles of these genes.
MARKERS = {
    "Oligodendrocytes": "MOG MAG PLP1 MBP CNP CLDN11 MOBP UGT8",
    "Astrocytes": "GFAP AQP4 SLC1A2 SLC1A3 ALDH1L1 GJA1 AGT FGFR3",
    "B cells": "CD79A CD79B MS4A1 CD19 BANK1 PAX5 CD22 BLK",
    "Neutrophils": "LTF LCN2 CAMP MMP8 DEFA4 BPI ELANE MPO",
    "Goblet cells": "MUC2 TFF3 FCGBP SPINK4 CLCA1 ZG16 AGR2 SPDEF",
    "Podocytes": "NPHS1 NPHS2 PODXL WT1 SYNPO PTPRO CLIC5 MAGI2",
    "Heart muscle": "MYH6 MYH7 TNNT2 TNNI3 MYL2 NPPA MYBPC3 RYR2",
    "Interferon response": "ISG15 IFIT1 IFIT3 MX1 RSAD2 OAS2 IRF7 USP18",
    "Plasma proteins (from hepatocytes)": "ALB KNG1 HPX F2 C9 PLG SERPINC1 ITIH2",
    "Cholesterol synthesis": "HMGCS1 HMGCR SQLE IDI1 MSMO1 FDFT1 LSS DHCR7",
}
LISTS = {label: genes.split() for label, genes in MARKERS.items()}
CODING = sorted(set().union(*chromosome_arms().values()))


def labels(lists, background=CODING, **options):
    measured = sorted({*background, *(gene for genes in lists.values() for gene in genes)})
    table = gradspca.annotate(lists, background=measured, **options).drop_duplicates("module")
    return dict(zip(table["module"], table["label"], strict=True))


@pytest.mark.parametrize("spelling", [str.upper, str.capitalize], ids=["human", "mouse"])
def test_textbook_markers_get_their_labels(spelling):
    lists = {label: list(map(spelling, genes)) for label, genes in LISTS.items()}
    assert labels(lists, map(spelling, CODING)) == {label: label for label in LISTS}


def test_mouse_genes_with_names_of_their_own_and_older_symbols():
    mouse = {
        "MHC class II": ["H2-Aa", "H2-Ab1", "H2-Eb1", "H2-DMa", "H2-DMb1"],
        "Sex (Y chromosome)": ["Ddx3y", "Eif2s3y", "Kdm5d", "Uty"],
        "Mitochondrial genome": ["mt-Co1", "mt-Nd1", "mt-Cytb", "mt-Atp6"],
    }
    assert labels(mouse, map(str.capitalize, CODING)) == {label: label for label in mouse}
    older = {
        "Histones": ["HIST1H4C", "HIST1H1B", "HIST1H2AC", "HIST1H3B"],
        "MHC class II": ["HLA.DRA", "HLA.DRB1", "HLA.DPA1", "HLA.DQB1"],
        "Mitochondrial genome": ["COX1", "COX2", "COX3", "ND1"],
    }
    assert labels(older) == {label: label for label in older}


def test_a_mixture_of_cell_types_gets_none_and_with_a_programme_its_cell_type():
    lists = {
        "two types": LISTS["Oligodendrocytes"] + LISTS["Podocytes"],
        "type and programme": LISTS["B cells"] + LISTS["Interferon response"],
    }
    assert labels(lists) == {"two types": "", "type and programme": "B cells"}


def test_markers_must_be_among_the_hubs():
    others = list(np.random.default_rng(0).choice(CODING, 200, replace=False))
    members = {"first": LISTS["Astrocytes"] + others, "last": others + LISTS["Astrocytes"]}
    table = pd.concat(
        pd.DataFrame({"gene": genes, "module": name, "weight": np.linspace(1, 0.1, len(genes))})
        for name, genes in members.items()
    )
    found = gradspca.annotate(table, background=CODING).drop_duplicates("module")
    assert found["label"].tolist() == ["Astrocytes", ""]


def test_random_genes_get_no_label():
    rng = np.random.default_rng(0)
    sizes = np.geomspace(5, 500, 200).astype(int)
    lists = {f"r{i}": list(rng.choice(CODING, size, False)) for i, size in enumerate(sizes)}
    assert sum(map(bool, labels(lists).values())) <= 2


def test_a_chromosome_arm():
    genes = sorted(chromosome_arms()["Human chromosome 8q"])[::8]
    assert "MYC" in chromosome_arms()["Human chromosome 8q"]
    assert labels({"gain": genes, "few": genes[:5]}) == {"gain": "Human chromosome 8q", "few": ""}


def test_symbols_of_ids():
    ids = ["ENSG00000141510", "ENSG00000141510.17", "ENSMUSG00000059552", "ENSG99999999999", "TP53"]
    assert known_symbols(pd.Index(ids)) == ["TP53", "TP53", "Trp53", "", ""]
    assert known_symbols(pd.Index(["TP53|7157", "EGFR (1956)"])) == ["TP53", "EGFR"]


@pytest.mark.parametrize("start", [0, 1, 200_000])
def test_row_numbers_are_not_taken_for_entrez_ids(start):
    assert not any(known_symbols(pd.RangeIndex(start, start + 5000)))


def test_the_bundled_files_are_small():
    folder = files("gradspca.annotation") / "data"
    assert sum(len(file.read_bytes()) for file in folder.iterdir()) < 1_500_000


@given(st.integers(0, 2**32 - 1), st.integers(1, 30_000))
def test_overlaps_are_tested_as_by_scipy(seed, total):
    rng = np.random.default_rng(seed)
    sizes, drawn = rng.integers(1, min(total, 500) + 1, 20), rng.integers(min(total, 500) + 1)
    overlap = rng.integers((sizes + drawn - total).clip(0), np.minimum(sizes, drawn) + 1)
    p, q = overlap_test(overlap, sizes, drawn, total)
    expected = stats.hypergeom.sf(overlap - 1, total, sizes, drawn).clip(max=1)
    np.testing.assert_allclose(p, expected, rtol=1e-8, atol=1e-300)
    np.testing.assert_allclose(q, stats.false_discovery_control(expected), rtol=1e-8, atol=1e-300)
