"""More cells than a search holds give what it finds when it holds them all."""

import pickle

import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gradspca
from gradspca.data._reader import Reader
from gradspca.data._survey import survey
from gradspca.modules.search import _held
from tests.oracles import module_sets
from tests.synthetic import planted_sets

SIZES = [20, 9]


def counts(n=3000, p=120, seed=0):
    rng = np.random.default_rng(seed)
    rates = rng.lognormal(-2, 1, (2, p))[np.arange(n) % 2]
    for genes in np.split(np.arange(sum(SIZES)), SIZES[:1]):
        rates[:, genes] += 2 * (rng.random((n, 1)) < 0.1)
    rates[:, -1] = 20
    return rng.poisson(rates).astype(np.float32)


def annotated(values):
    cells = anndata.AnnData(values)
    cells.var_names = "g" + cells.var_names
    cells.obs["batch"] = pd.Categorical(np.arange(cells.n_obs) % 2)
    return cells


@pytest.fixture
def hold_few(monkeypatch):
    def limit():
        monkeypatch.setattr(_held, "_MOST_SAMPLES", 1000)
        monkeypatch.setattr("gradspca.data._stored._BLOCK_ENTRIES", 50_000)
        monkeypatch.setattr("gradspca.data._on_device._BLOCK_ENTRIES", 100_000)

    return limit


@pytest.mark.parametrize("kind", ["dense", "sparse", "dask", "tensor", "sparse on a device"])
def test_the_modules_are_those_of_all_cells(kind, hold_few):
    values, batch = np.log1p(counts()), np.arange(3000) % 2 == 0
    expected = gradspca.discover_modules(values, covariates=batch)
    assert sorted(expected.table["size"]) == sorted(SIZES)
    hold_few()
    data = {
        "dense": lambda: values,
        "dask": lambda: da.from_array(values, (700, 50)),
        "tensor": lambda: pytest.importorskip("torch").from_numpy(values),
    }.get(kind, lambda: sp.csr_array(values))()
    device = "cpu:0" if kind.endswith("device") else None
    found = gradspca.discover_modules(data, covariates=batch, device=device)
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)
    for column, tolerance in {"strength": 0.01, "null_strength": 0.01, "stability": 0.05}.items():
        np.testing.assert_allclose(found.table[column], expected.table[column], atol=tolerance)


def test_the_cells_that_are_held_do_not_depend_on_their_order(hold_few):
    hold_few()
    values, order = np.log1p(counts()), np.random.default_rng(0).permutation(3000)
    tables = [gradspca.discover_modules(x).table for x in (values, values[order])]
    np.testing.assert_allclose(*(x["null_strength"] for x in tables), rtol=1e-3)


@pytest.mark.parametrize("holds_outliers", [True, False])
@pytest.mark.usefixtures("quiet")
def test_one_cell_makes_no_module_even_if_it_is_not_held(holds_outliers, hold_few, monkeypatch):
    values = np.random.default_rng(0).standard_normal((3000, 120))
    values[:, :20] += np.random.default_rng(1).standard_normal((3000, 1))
    values[1234, 60:80] = 60
    hold_few()
    if not holds_outliers:
        monkeypatch.setattr(_held, "_chosen", lambda *_: (np.arange(0, 3000, 6), np.full(500, 6.0)))
    found = gradspca.discover_modules(pd.DataFrame(values).add_prefix("g"), check_input=False)
    assert module_sets(found) == planted_sets([20])


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(1, 4))
def test_held_units_stay_whole_and_stand_for_all(seed, size):
    lengths, units = np.random.default_rng(seed).lognormal(0, 0.7, 6000), np.arange(6000) // size
    lengths[:size], lengths[3000:4000] = 1e3, 1
    rows, stands_for = _held._chosen(lengths, units, 600)
    assert abs(len(rows) - 600) <= size
    assert set(np.bincount(units[rows])) == {0, size}
    assert (rows[0], stands_for[0]) == (0, 1)
    assert stands_for.sum() == pytest.approx(6000, rel=0.02)
    assert stands_for @ lengths[rows] == pytest.approx(lengths.sum(), rel=0.02)


@pytest.mark.parametrize("hold", [np.array, sp.csr_array, sp.csc_array])
def test_one_pass_gives_the_effects_and_the_tails(hold):
    values = np.log1p(counts(500), dtype=float)
    unit = (values - values.mean(axis=0)) / values.std(axis=0) / 500**0.5
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((500, 3))).Q
    seen = survey(Reader(hold(values), np.arange(120)).standardised(True), basis, True)
    expected = (
        basis.T @ unit,
        (values != 0).sum(axis=0),
        (unit**4).sum(axis=0),
        (unit**2).sum(axis=1),
    )
    for own, oracle in zip(seen, expected, strict=True):
        np.testing.assert_allclose(own, oracle, rtol=1e-7, atol=1e-12)


def test_units_beyond_float32_s_range_change_nothing():
    values = pd.DataFrame(np.log1p(counts(500), dtype=float))
    tiny, usual, huge = (
        gradspca.discover_modules(values * x, check_input=False) for x in (1e-25, 1, 1e25)
    )
    assert module_sets(tiny) == module_sets(usual) == module_sets(huge) != set()
    np.testing.assert_allclose(tiny.scores, huge.scores, atol=1e-8)


@pytest.fixture
def left_on_disk(tmp_path, monkeypatch):
    for module in ("_steps", "_prepare_counts"):
        monkeypatch.setattr(f"gradspca.preparation.{module}.MOST_LOADED_VALUES", 1000)
    monkeypatch.setattr("gradspca.data._lazy_file._CHUNK_VALUES", 20_000)
    values = counts()
    values[20:, 50] = 0
    cells = annotated(sp.csr_matrix(values))
    cells.obsm["map"], cells.raw = values[:, :2], cells.copy()
    cells.write_h5ad(tmp_path / "counts.h5ad")
    backed = gradspca.read(tmp_path / "counts.h5ad", backed=True)
    prepared = gradspca.prepare_counts(backed, recipe="umi", verbose=False)
    backed.file.close()
    return prepared, gradspca.prepare_counts(cells, recipe="umi", verbose=False)


def test_very_many_counts_are_normalised_as_they_are_read(left_on_disk, tmp_path):
    prepared, expected = left_on_disk
    assert isinstance(prepared.X, da.Array)
    assert prepared.n_vars < 120
    prepared.write_h5ad(tmp_path / "prepared.h5ad")
    for loaded in (prepared.to_memory(), anndata.read_h5ad(tmp_path / "prepared.h5ad")):
        np.testing.assert_array_equal(loaded.X.toarray(), expected.X.toarray())
        assert (loaded.layers["counts"] != expected.layers["counts"]).nnz == 0
        assert (loaded.raw.X != expected.raw.X).nnz == 0
        np.testing.assert_array_equal(loaded.obsm["map"], expected.obsm["map"])
    elsewhere = pickle.loads(pickle.dumps(prepared.X))
    assert (elsewhere.compute() != expected.X).nnz == 0
    for argument in ("covariates", "cohorts"):
        found, known = (gradspca.discover_modules(x, **{argument: "batch"}) for x in left_on_disk)
        assert len(found) == len(SIZES)
        pd.testing.assert_frame_equal(found.scores, known.scores, atol=1e-4)


def test_prepared_counts_cannot_overwrite_the_file_that_they_are_read_from(left_on_disk, tmp_path):
    prepared, expected = left_on_disk
    with pytest.raises(OSError, match="already open"):
        prepared.write_h5ad(tmp_path / "counts.h5ad")
    assert (prepared.X.compute() != expected.X).nnz == 0


def test_a_budget_that_just_holds_all_samples_changes_nothing(monkeypatch):
    values = np.log1p(counts(1000))
    expected = gradspca.discover_modules(values).table
    monkeypatch.setattr(_held, "_BUFFER_BYTES", 1.2 * values.nbytes)
    found = gradspca.discover_modules(values, max_memory_gb=0.002).table
    np.testing.assert_allclose(found["null_strength"], expected["null_strength"], rtol=1e-4)
