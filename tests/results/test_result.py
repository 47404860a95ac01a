import dataclasses

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gradspca
from gradspca.results._record import record_of
from tests.oracles import gene_sets
from tests.synthetic import modules


def names(start, stop):
    return {f"g{j}" for j in range(start, stop)}


def test_each_module_is_a_component_of_its_own(frame, reference):
    assert gene_sets(reference) == [names(0, 12), names(12, 20), names(20, 25)]
    assert list(reference.loadings) == list(reference.scores) == ["SPC1", "SPC2", "SPC3"]
    assert reference.selected.equals(frame.columns[:25])
    np.testing.assert_array_equal(reference.support, np.arange(120) < 25)
    np.testing.assert_allclose(np.linalg.norm(reference.loadings, axis=0), 1)
    assert (reference.loadings.max() == reference.loadings.abs().max()).all()
    assert reference.factor.dtype == np.float64
    assert reference.history["iteration"].iloc[-1] == reference.n_iter


def test_equal_modules_are_not_mixed():
    S = np.kron(np.eye(3), np.full((4, 4), 0.7) + 0.3 * np.eye(4)) + 0.1 * (1 - np.eye(12))
    fit = gradspca.fit_covariance(S, 3, lam=0.3)
    assert sorted(map(sorted, gene_sets(fit))) == np.arange(12).reshape(3, 4).tolist()


def test_scores_and_variance_follow_their_definitions():
    values = gradspca.datasets.myoblasts().to_df().iloc[:, :600]
    fit, standard = gradspca.fit(values, 4, lam=0.25), (values - values.mean()) / values.std()
    pd.testing.assert_frame_equal(fit.scores, standard @ fit.loadings)
    spans = [fit.loadings.iloc[:, :j].to_numpy() for j in range(1, 5)]
    kept = [(standard @ span @ np.linalg.pinv(span)).var().sum() / 600 for span in spans]
    np.testing.assert_allclose(fit.explained_variance_ratio.cumsum(), kept)
    assert kept[-1] < gradspca.fit(values, 4, lam=0).explained_variance_ratio.sum()
    assert fit.scores.var().is_monotonic_decreasing


def test_fewer_modules_than_components_warns_of_single_genes():
    with pytest.warns(gradspca.GradspcaWarning, match="SPC2, SPC3: a component of a single gene"):
        fit = gradspca.fit(modules(200, 40, [8], seed=0), 3, lam=0.5)
    assert [len(genes) for genes in gene_sets(fit)] == [8, 1, 1]


def test_the_summary_gives_the_certificate_and_small_shares(reference):
    small = dataclasses.replace(reference, explained_variance_ratio=np.array([0.2, 0.0039, 1e-5]))
    text = repr(small)
    assert "25 of 120 genes in 60 samples, lam = 0.5" in text
    assert "(converged)" in text
    assert " 0.39%" in text
    assert " 0.001%" in text
    assert reference.loadings["SPC1"].idxmax() in text
    assert "not well determined" not in text


def test_the_summary_mentions_a_near_tie(reference):
    tied = dataclasses.replace(reference, factor=np.eye(120, 4) * np.sqrt([1, 1, 0.52, 0.48]))
    assert "not well determined" in tied.summary()


def test_the_summary_names_components_that_pile_up():
    fit = gradspca.fit(gradspca.datasets.myoblasts(), 3, lam=0.455)
    first, _, third = gene_sets(fit)
    assert len(first & third) > 0.9 * len(first | third)
    assert record_of(fit)["piled"] == "SPC1, SPC3"
    assert "SPC1, SPC3 pile up" in fit.summary()
    assert "discover_modules" in fit.summary()


def test_separate_or_dense_components_do_not_pile_up(frame, reference):
    mixed = gradspca.fit(modules(100, 400, [40, 25, 15, 8], seed=1), 4, lam=0.1)
    for fit in (reference, mixed, gradspca.fit(frame, 6, lam=0)):
        assert fit.piled == ""
        assert "discover_modules" not in fit.summary()


def test_one_row_is_transformed_as_in_a_batch(frame, reference):
    row = frame.iloc[[4]]
    for data in (row, row.iloc[0], row.to_numpy(), row.to_numpy()[0], sp.csr_array(row.to_numpy())):
        np.testing.assert_allclose(reference.transform(data), reference.scores.iloc[[4]])


def test_genes_are_matched_by_name_and_only_selected_ones_are_needed(frame, reference):
    for data in (frame.iloc[:, ::-1], frame[reference.selected], frame.assign(g100=np.nan, new=1)):
        pd.testing.assert_frame_equal(reference.transform(data), reference.scores)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="g3"), "Gene 'g3' is missing"),
        (lambda frame: frame.rename(columns={"g100": "g3"}), "'g3' is ambiguous"),
        (lambda frame: frame.assign(g3=np.nan), "gene 'g3', sample 's0'"),
        (lambda frame: frame.to_numpy()[:, 1:], "Expected 120 genes, but the new data has 119"),
    ],
)
def test_transform_refuses_what_it_cannot_match(frame, reference, change, message):
    with pytest.raises(ValueError, match=message):
        reference.transform(change(frame))


def test_the_bar_shows_only_when_asked_or_watched(frame, capsys):
    gradspca.fit(frame, 3, lam=0.5)
    assert capsys.readouterr() == ("", "")
    gradspca.fit(frame, 3, lam=0.5, progress=True)
    assert "%" in capsys.readouterr().err
