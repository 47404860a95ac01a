import numpy as np
import pytest
import scipy.sparse as sp

import gradspca
from gradspca.data import _impute
from tests.oracles import assert_identical, module_sets, value_at
from tests.synthetic import modules, planted_sets

FINDERS = [gradspca.fit, gradspca.discover_modules]


@pytest.fixture(scope="module")
def holed(frame):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)


def low_rank(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, 4)) @ rng.standard_normal((4, p)) + rng.normal(7, 0.5, (n, p))


@pytest.mark.parametrize("find", FINDERS)
def test_the_refusal_names_the_option(holed, find):
    with pytest.raises(ValueError, match='missing="impute"'):
        find(holed)
    with pytest.raises(ValueError, match=r"infinite value.*mark them as missing"):
        find(holed.fillna(-np.inf), missing="impute")
    with pytest.raises(ValueError, match="without any value; the first is 's2'"):
        find(holed.drop("s2").reindex(holed.index), missing="impute")


@pytest.mark.parametrize("most_rank", [300, 6])
def test_a_value_is_its_normal_expectation(monkeypatch, most_rank):
    monkeypatch.setattr(_impute, "_MOST_RANK", most_rank)
    rows, absent = low_rank(200, 20) - 7, np.arange(20) < 9
    values, vectors = np.linalg.eigh(rows.T @ rows / 200)
    values[:-most_rank] = values[:-most_rank].mean() if most_rank < 20 else []
    G, basis = (vectors * (values + 0.3)) @ vectors.T, _impute._Spectrum(rows, 0).basis(0.3)
    expected = G[absent][:, ~absent] @ np.linalg.solve(G[~absent][:, ~absent], rows[0, ~absent])
    found = _impute._expected(basis[absent], (rows[:1] * ~absent) @ basis)
    np.testing.assert_allclose(found[0], expected)


@pytest.mark.parametrize("shape", [(40, 900), (900, 40)])
@pytest.mark.parametrize("where", ["at random", "low"])
def test_imputation_errs_less_than_half_as_much_as_the_mean(shape, where):
    truth, rng = low_rank(*shape), np.random.default_rng(1)
    keys = truth + rng.standard_normal(shape) if where == "low" else rng.random(shape)
    absent = (keys < np.quantile(keys, 0.2, axis=0)) & (np.arange(shape[1]) % 2 == 0)
    values = np.where(absent, np.nan, truth)
    by_mean = (np.nanmean(values, axis=0) - truth)[absent]
    _impute.impute(values)
    np.testing.assert_array_equal(values[~absent], truth[~absent])
    assert np.linalg.norm(values - truth) < 0.5 * np.linalg.norm(by_mean)


def test_the_gap_is_that_of_the_completed_matrix(holed):
    fit, completed = gradspca.fit(holed, 3, lam=0.5, missing="impute"), holed.to_numpy(copy=True)
    _impute.impute(completed)
    assert fit.objective == pytest.approx(value_at(np.corrcoef(completed.T), 0.5, fit.factor))
    assert fit.n_imputed == holed.isna().sum().sum()
    assert f"with {fit.n_imputed} missing values imputed" in " ".join(fit.summary().split())


@pytest.mark.parametrize("correlation", ["pearson", "spearman", "bicor"])
def test_modules_and_scores_survive(frame, holed, correlation, tmp_path):
    gradspca.discover_modules(holed, missing="impute", correlation=correlation).save(tmp_path / "m")
    found = gradspca.load(tmp_path / "m")
    assert module_sets(found) == planted_sets([12, 8, 5])
    np.testing.assert_allclose(found.transform(holed[3:9]), found.scores[3:9], atol=1e-9)
    assert found.scores.corrwith(found.transform(frame)).min() > 0.98
    assert f"{found.n_imputed} missing values imputed" in found.certifies


def test_known_genes_stand_for_missing_ones(frame):
    fit = gradspca.fit(frame, 1, lam=0.5, missing="impute")
    sample = frame.mean() + frame.std() * fit.loadings["SPC1"]
    assert fit.transform(sample.mask(sample.index.isin(["g0", "g1"]))).iloc[0, 0] == pytest.approx(
        1
    )
    assert np.isnan(fit.transform(sample * np.nan).iloc[0, 0])


@pytest.mark.parametrize("find", FINDERS)
def test_a_gene_that_most_samples_lack_is_left_out(holed, find):
    data = holed.assign(g0=holed["g0"].iloc[:20], g1=np.nan, g119=holed["g119"] * 0 + 0.1)
    with pytest.warns(gradspca.GradspcaWarning) as caught:
        result = find(data, 3, missing="impute")
    assert "Left out 2 genes missing in over 50%" in str(caught[0].message)
    assert "1 constant gene" in str(caught[1].message)
    assert np.flatnonzero(~result.fitted).tolist() == [0, 1, 119]


def test_complete_data_and_other_containers_change_nothing(frame, holed, reference):
    same = gradspca.fit(frame, 3, lam=0.5, missing="impute")
    np.testing.assert_array_equal(same.loadings, reference.loadings)
    before, options = holed.copy(), {"lam": 0.5, "missing": "impute"}
    expected = gradspca.fit(holed.to_numpy(), 3, **options)
    assert_identical(gradspca.fit(sp.csr_array(holed.to_numpy()), 3, **options), expected)
    np.testing.assert_allclose(
        gradspca.FantopePCA(3, **options).fit_transform(holed), expected.scores
    )
    assert holed.equals(before)


def test_batches_of_missing_values_make_no_module_of_noise():
    noise, rng = modules(60, 1500, [], seed=0), np.random.default_rng(0)
    lost = np.repeat(rng.permuted(np.tile(np.arange(6)[:, None] < 2, 1500), axis=0), 10, axis=0)
    assert not gradspca.discover_modules(
        noise.mask(lost & (np.arange(1500) < 600)), missing="impute"
    )
