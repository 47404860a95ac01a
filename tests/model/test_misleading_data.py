"""Data that fits, but whose result would mislead without a word."""

import numpy as np
import pytest
import scipy.sparse as sp

import gradspca
from gradspca import GradspcaWarning
from tests.synthetic import modules

FINDERS = {
    "fit": lambda X, **x: gradspca.fit(X, 3, lam=0.5, **x),
    "modules": gradspca.discover_modules,
}
either = pytest.mark.parametrize("find", FINDERS.values(), ids=FINDERS)


@either
@pytest.mark.parametrize("samples", [["s3"], ["s3", "s40"]])
def test_bad_samples_are_named_with_the_remedy(frame, find, samples):
    spoiled = frame.copy()
    spoiled.loc[samples, "g60":] -= 20
    with pytest.warns(
        GradspcaWarning, match=r'(few samples|alone holds).*correlation="bicor"'
    ) as caught:
        find(spoiled)
    assert all(repr(name) in str(caught[0].message) for name in samples)
    assert str(caught[0].message).count("'s") <= 2
    find(spoiled, correlation="bicor")


def test_a_bad_sample_is_named_though_no_component_rests_on_it():
    X = modules(40, 600, [40], seed=0, strength=(5, 6))
    X.iloc[7, 570:] -= 9
    with pytest.warns(GradspcaWarning, match=r"^Sample 's7' alone holds .* least 4% of the genes"):
        gradspca.fit(X, 1, lam=0.9)


@pytest.mark.parametrize("n", [5, 8, 12, 30])
def test_normal_samples_are_not_named(n):
    gradspca.fit(modules(n, 3000, [30], seed=n, strength=(30, 40)), 1, lam=0.99)


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_genes_of_one_cell_point_to_the_filter(frame, container, correlation):
    X = np.hstack([frame, np.outer(np.arange(60) == 9, np.linspace(0.5, 2, 20))])
    with pytest.warns(GradspcaWarning, match=r'SPC1 rests on one cell.*recipe="umi"'):
        gradspca.fit(container(X), 3, lam=0.5, correlation=correlation)


def amounts(frame):
    return np.exp(frame / 3 + np.random.default_rng(0).normal(3, 2, 120))


@either
@pytest.mark.filterwarnings("ignore:.*Such a sample")
@pytest.mark.parametrize("kind", ["estimated", "per million", "some missing"])
def test_values_without_a_logarithm(frame, find, kind):
    X = amounts(frame)
    X = X.div(X.sum(axis=1), axis=0) * 1e6 if kind == "per million" else X
    X = X.mask(frame < -2.5) if kind == "some missing" else X
    with pytest.raises(ValueError, match=r"look like counts, CPM, TPM.*prepare_counts"):
        find(X, missing="impute")


@pytest.mark.parametrize(
    "change", [np.log1p, lambda X: np.log1p(X) * 1e6, lambda X: np.log(X) + 1e3]
)
def test_logarithms_in_any_units_pass(frame, change):
    gradspca.fit(change(amounts(frame)), 3, lam=0.5)


@pytest.mark.parametrize("change", [np.round, lambda X: X])
def test_counts_given_to_transform(frame, reference, found, change):
    for result in (reference, found):
        with pytest.raises(ValueError, match="counts"):
            result.transform(change(amounts(frame)))


@either
def test_the_summary_tells_of_probes_of_one_gene(frame, find):
    probes = frame[["g50"] * 12] + np.random.default_rng(0).normal(0, 0.15, (60, 12))
    result = find(frame.join(probes.set_axis([f"probe{j}" for j in range(12)], axis=1)))
    weights = result.loadings if isinstance(result, gradspca.Fit) else result.weights
    assert result.copies == weights.loc["probe0"].abs().idxmax()
    assert f"{result.copies}: the genes are nearly copies" in result.summary()
    assert not find(frame).copies


def test_a_dominant_factor_is_given_as_the_cause_of_a_missed_count(monkeypatch):
    monkeypatch.setattr("gradspca.solvers._lam_search._LEAST_EFFORT", 1e8)
    monkeypatch.setattr("gradspca.solvers._lam_search._EFFORT_PER_PAIR", 1e4)
    X = modules(60, 900, [], seed=0)
    X.iloc[:, :600] += np.repeat([[5], [-5]], 30, axis=0)
    with pytest.warns(GradspcaWarning) as caught:
        gradspca.fit(X, 2)
    message = next(str(x.message) for x in caught if "Aimed at" in str(x.message))
    assert "tissue or a batch, drives 600 genes" in message
    assert "covariates" in message
    assert "noise" not in message
