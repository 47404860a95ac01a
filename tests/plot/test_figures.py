import io

import numpy as np
import pytest

import gradspca

GROUPS = np.repeat(["a", "$b^$"], 30)


def drawn(figure):
    figure.savefig(io.BytesIO())
    return figure.axes


def test_loadings_carry_the_genes_and_the_variance(reference):
    axes, top = drawn(gradspca.plot_loadings(reference, 4))[0], reference.top_genes(4)["SPC1"]
    assert [label.get_text() for label in axes.get_yticklabels()] == top.index.tolist()
    assert [bar.get_width() for bar in axes.patches] == top.tolist()
    assert f"{reference.explained_variance_ratio[0]:.1%}" in axes.get_title()


def test_a_small_share_is_not_shown_as_zero():
    data = np.random.default_rng(0).normal(size=(900, 512))
    data[:, 1] = data[:, 0]
    (axes,) = drawn(gradspca.plot_scores(gradspca.fit(data, 1, lam=0.5)))
    assert axes.get_ylabel() == "SPC1 (0.39%)"


def test_scores_are_split_by_group(reference):
    (axes,) = drawn(gradspca.plot_scores(reference, GROUPS, components=(3, 1)))
    np.testing.assert_allclose(
        axes.collections[1].get_offsets(), reference.scores.iloc[:30, [2, 0]]
    )


def test_heat_maps_share_one_scale(frame, reference):
    modules = gradspca.find_modules(reference)
    panels = drawn(gradspca.plot_heatmap(frame, modules, GROUPS))[:2]
    assert [axes.images[0].get_clim() for axes in panels] == [(-1, 1)] * 2
    np.testing.assert_allclose(panels[1].images[0].get_array(), frame[modules.index][:30].corr())
    scores = gradspca.module_scores(frame, modules)
    assert len(drawn(gradspca.plot_module_scores(scores, GROUPS))) == 3


def test_the_other_figures_show_their_numbers(frame, reference, quiet):
    path = gradspca.fit_path(frame, 3, lams=[0.5, 0.7])
    assert list(drawn(gradspca.plot_path(path))[0].lines[0].get_ydata()) == list(
        path.table["genes"]
    )
    scores = gradspca.cross_validate(frame, 3, lams=[0.5, 0.7], n_folds=2)
    assert (
        drawn(gradspca.plot_cross_validation(scores))[0].lines[-1].get_xdata()[0] == scores.lam_1se
    )
    assert drawn(gradspca.plot_convergence(reference))[1].lines[1].get_ydata()[0] == reference.gap
    comparison = gradspca.compare_groups(frame, GROUPS, 3, lam=0.7, n_permutations=5)
    bars = drawn(gradspca.plot_permutation(comparison))[2].patches
    assert sum(bar.get_height() for bar in bars) == 5
    terms = gradspca.enrich(reference, {"few": frame.columns[:9], "rest": frame.columns[9:]})
    bar = drawn(gradspca.plot_enrichment(terms))[0].patches[0]
    assert bar.get_width() == pytest.approx(-np.log10(terms["q"][0]))
