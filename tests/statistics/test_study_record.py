"""What was done to the data travels with it, and later calls use it without being told."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gradspca
from tests.oracles import module_sets
from tests.synthetic import modules, planted_sets

N = 60
SHEET = pd.DataFrame(
    {
        "dx": np.where(np.arange(N) < 30, "None", "drug"),
        "batch": np.where((np.arange(N) < 24) | (np.arange(N) >= 54), "x", "y"),
        "patient": [f"p{row // 2}" for row in range(N)],
    },
    [str(101 + row) for row in range(N)],
)


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    logs = modules(N, 400, [12, 8, 6], seed=1).set_axis(SHEET.index) / 3
    logs += np.outer(SHEET["batch"] == "y", rng.normal(size=400))
    logs.iloc[30:, :12] += 0.4
    return np.exp(logs + 6).round()


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    means = np.exp(modules(600, 800, [12, 8], seed=1).to_numpy() * np.r_[[0.8] * 20, [0.1] * 780])
    means *= np.r_[[2] * 20, rng.lognormal(-1, 0.7, 780)] * rng.lognormal(0, 0.7, (600, 1))
    data = anndata.AnnData(sp.csr_matrix(rng.poisson(means)))
    data.var_names = [f"g{gene}" for gene in range(800)]
    return gradspca.prepare_counts(data, verbose=False)


def through_a_file(data, folder):
    data.write_h5ad(folder / "data.h5ad")
    return anndata.read_h5ad(folder / "data.h5ad")


def test_a_sheets_path_is_read_as_text_and_matched(counts, tmp_path):
    SHEET.iloc[::-1].to_csv(tmp_path / "samples.csv", index_label="id")
    values = gradspca.prepare_counts(counts, samples=tmp_path / "samples.csv", verbose=False)
    found = gradspca.discover_modules(values, covariates="batch")
    tests = gradspca.model_traits(found, "dx", data=values)
    expected = gradspca.model_traits(
        pd.DataFrame(found.scores.to_numpy(), SHEET.index, found.scores.columns),
        SHEET,
        covariates="batch",
        blocks="patient",
    )
    assert set(tests["reference"]) == {"None"}
    pd.testing.assert_frame_equal(tests, expected)
    from_path = gradspca.model_traits(found, str(tmp_path / "samples.csv"))
    pd.testing.assert_frame_equal(from_path, expected)


@pytest.mark.parametrize("step", ["prepare_counts", "discover_modules"])
def test_what_was_removed_is_adjusted_for_after_files_and_subsets(counts, step, tmp_path):
    early = {"covariates": "batch", "protect": "dx"} if step == "prepare_counts" else {}
    data = gradspca.prepare_counts(anndata.AnnData(counts, SHEET), verbose=False, **early)
    data = through_a_file(data, tmp_path)[::-1][4:].copy()
    gradspca.discover_modules(data, covariates=None if early else "batch").save(tmp_path / "m.zip")
    found = gradspca.load(tmp_path / "m.zip")
    for scores in (found.scores, found.scores.iloc[6:]):
        bare = pd.DataFrame(scores.to_numpy(), scores.index, scores.columns)
        expected = gradspca.model_traits(bare, SHEET, covariates="batch", blocks="patient")
        pd.testing.assert_frame_equal(gradspca.model_traits(scores, SHEET["dx"]), expected)


def test_sparse_cells_are_recognised_and_depth_makes_no_module(cells):
    assert sp.issparse(cells.X)
    assert module_sets(gradspca.discover_modules(cells)) == planted_sets([12, 8])
    kept = gradspca.discover_modules(cells, remove_depth=False)
    assert kept.table["size"].max() > 100


def test_new_cells_are_brought_to_the_fitted_scale(cells):
    found = gradspca.discover_modules(cells)
    raw = anndata.AnnData(cells.layers["counts"], var=cells.var)
    other = gradspca.prepare_counts(raw, target_sum=500, verbose=False)
    np.testing.assert_allclose(found.transform(other), found.scores, atol=0.02)
    frame = cells.to_df()
    with pytest.raises(ValueError, match="scale"):
        found.transform((frame - frame.mean()) / frame.std())


def test_a_logged_x_beside_its_counts_is_not_logged_twice(counts):
    data = anndata.AnnData(np.log1p(counts), layers={"counts": counts})
    np.testing.assert_allclose(
        gradspca.prepare_counts(data, verbose=False).X,
        gradspca.prepare_counts(counts, verbose=False),
    )
