"""What follows a fit keeps to its correlation and to its way with missing values."""

import json
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from matplotlib import pyplot

import gradspca
from gradspca.cli import main
from tests.oracles import biweight_midcorrelation

GROUPS = np.arange(60) % 2


@pytest.fixture
def spoiled(frame):
    values = frame.copy()
    values.iloc[3] += 40 * np.random.default_rng(0).normal(size=120)
    return values


@pytest.fixture
def holed(frame):
    absent = np.random.default_rng(0).random(frame.shape) < 0.1
    absent[5, :25] = True  # This sample has no gene of any module.
    return frame.mask(absent)


def table_of(data, **options):
    return gradspca.find_modules(gradspca.fit(data, 3, lam=0.5, **options))


def drawn(*arguments, **options):
    figure = gradspca.plot_heatmap(*arguments, **options)
    pyplot.close(figure)
    return [np.asarray(axes.images[0].get_array()) for axes in figure.axes if axes.images]


ORACLES = {"spearman": lambda frame: frame.corr("spearman"), "bicor": biweight_midcorrelation}


@pytest.mark.parametrize("correlation", ORACLES)
def test_each_panel_has_the_correlation_that_was_asked_for(spoiled, correlation):
    table = table_of(spoiled, correlation=correlation)
    found = gradspca.discover_modules(spoiled, correlation=correlation)
    for modules, genes in [(table, table.index), (found, found.members.index)]:
        for group, matrix in enumerate(drawn(spoiled, modules, GROUPS)):
            expected = ORACLES[correlation](spoiled.loc[group == GROUPS, genes])
            np.testing.assert_allclose(matrix, expected, atol=1e-10)


def test_covariates_are_removed_before_and_after_ranking(frame):
    shifted = frame.add(2 * GROUPS, axis=0)
    found = gradspca.discover_modules(shifted, covariates=GROUPS, correlation="spearman")
    ranks = (shifted - shifted.groupby(GROUPS).transform("mean"))[found.members.index].rank()
    expected = (ranks - ranks.groupby(GROUPS).transform("mean")).corr()
    np.testing.assert_allclose(drawn(shifted, found, covariates=GROUPS)[0], expected, atol=1e-5)


def test_scores_of_a_table_are_linear_under_ranks_too(frame):
    values = frame.clip(lower=0).to_numpy()
    table = table_of(values, correlation="spearman")
    plain = pd.DataFrame({x: table[x].array for x in ("module", "weight")}, table.index)
    expected = gradspca.module_scores(values, plain)
    for data in (values, sp.csr_array(values)):
        pd.testing.assert_frame_equal(gradspca.module_scores(data, table), expected)


@pytest.mark.parametrize("correlation", ["pearson", "bicor"])
def test_the_fitted_data_is_scored_and_drawn_with_its_gaps(frame, holed, correlation):
    options = {"correlation": correlation, "missing": "impute"}
    for modules in (table_of(holed, **options), gradspca.discover_modules(holed, **options)):
        scores, whole = (gradspca.module_scores(data, modules) for data in (holed, frame))
        assert scores.isna().eq(np.arange(60) == 5, axis=0).all(axis=None)
        assert scores.corrwith(whole).min() > 0.93
        assert np.isfinite(drawn(holed, modules, GROUPS)).all()
    fit = gradspca.fit(holed, 3, lam=0.5, **options)
    table = gradspca.find_modules(fit)
    factor = fit.factor[holed.columns.get_indexer(table.index)]
    solution = factor @ factor.T
    # So the figure shows the very matrix that was certified.
    value = np.sum(drawn(holed, table)[0] * solution) - 0.5 * np.abs(solution).sum()
    assert value == pytest.approx(fit.objective)


def test_a_table_is_scored_on_the_values_that_are_there(frame, holed):
    table = table_of(frame)
    scores, whole = (gradspca.module_scores(data, table) for data in (holed, frame))
    assert scores.corrwith(whole).min() > 0.93
    lost = table_of(holed, missing="impute")
    lost.attrs = {}
    with pytest.raises(ValueError, match="missing"):
        gradspca.plot_heatmap(holed, lost)


def test_the_estimator_names_the_option(holed):
    with pytest.raises(ValueError, match='missing="impute"'):
        gradspca.FantopePCA().fit(holed)


def test_scores_of_a_table_refuse_counts(frame):
    with pytest.raises(ValueError, match="raw counts"):
        gradspca.module_scores((2**frame).round(), table_of(frame))


def test_a_comparison_of_ranks_sees_only_each_groups_order(frame):
    warped = frame.copy()
    warped[GROUPS == 1] = np.sinh(frame[GROUPS == 1]) - 5
    options = {"lam": 0.5, "n_permutations": 3, "correlation": "spearman"}
    first, second = (gradspca.compare_groups(x, GROUPS, 2, **options) for x in (frame, warped))
    assert first.statistic == second.statistic
    np.testing.assert_array_equal(first.null_statistics, second.null_statistics)
    assert first.fits[0].correlation == "spearman"


def test_genes_that_one_group_lacks_are_not_specific_to_the_other(holed):
    holed.iloc[GROUPS == 1, :4] = np.nan
    with pytest.warns(gradspca.GradspcaWarning, match="Left out 4 genes"):
        found = gradspca.compare_groups(
            holed, GROUPS, 2, lam=0.5, n_permutations=3, missing="impute"
        )
    assert not any(fit.fitted[:4].any() for fit in found.fits.values())
    assert np.isfinite(found.null_statistics).all()


@pytest.mark.parametrize(("command", "file"), [("fit", "summary"), ("modules", "modules")])
def test_the_shell_says_what_was_done(holed, command, file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for figure in ("plot_loadings", "plot_modules"):
        monkeypatch.setattr(gradspca, figure, Mock())
    holed.T.to_csv("values.csv")
    line = [command, "values.csv", "--out", "out", *["--n-components", "2"] * (command == "fit")]
    assert main(line) == 1
    assert "with --missing impute" in capsys.readouterr().err
    assert main([*line, "--missing", "impute", "--correlation", "bicor"]) == 0
    count = holed.isna().to_numpy().sum()
    printed = " ".join(capsys.readouterr().out.split())
    assert f"on biweight midcorrelations with {count} missing values imputed" in printed
    facts = json.loads((tmp_path / "out" / f"{file}.json").read_text())
    assert (facts["correlation"], facts["missing"], facts["n_imputed"]) == (
        "bicor",
        "impute",
        count,
    )
