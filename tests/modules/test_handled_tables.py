"""Tables of modules after a join, a merge or a file, and with repeated gene names."""

from io import StringIO

import anndata
import numpy as np
import pandas as pd
import pytest

import gradspca

TRIPS = {
    "join": lambda x, notes: x.join(notes),
    "outer join": lambda x, notes: notes.join(x),
    "join to many": lambda x, notes: x.join(pd.concat([notes, notes + "!"])),
    "merge": lambda x, notes: x.reset_index().merge(notes, left_on="index", right_index=True),
    "sorted merge": lambda x, _: (
        x.reset_index(names="gene")
        .merge(pd.DataFrame({"module": ["M3", "M2", "M1"]}))
        .sort_values("weight")
    ),
    "concat": lambda x, notes: pd.concat([x, notes], axis=1),
    "csv": lambda x, _: pd.read_csv(StringIO(x.to_csv())),
    "indexed csv": lambda x, _: pd.read_csv(StringIO(x.to_csv()), index_col=0),
}


@pytest.fixture(scope="module", params=["g{}", "{}"])
def study(frame, request):
    cells = anndata.AnnData(np.random.default_rng(0).random(frame.shape))
    cells.var_names = [request.param.format(7 * j) for j in range(120)]
    cells.layers["log"] = frame.to_numpy()
    return cells, gradspca.fit(cells, 3, lam=0.5, layer="log")


@pytest.mark.parametrize("trip", TRIPS.values(), ids=TRIPS)
def test_a_handled_table_gives_the_same_or_asks_for_what_it_lost(study, trip):
    cells, fit = study
    modules, genes = gradspca.find_modules(fit), cells.var_names
    handled = trip(modules, pd.DataFrame({"note": "text"}, genes))
    sets = {"first": genes[:10], "rest": genes[8:]}
    with pytest.raises(ValueError, match=r"Pass layer, one of \['X', 'log'\]"):
        gradspca.module_scores(cells, handled)
    with pytest.raises(ValueError, match="Pass layer"):
        gradspca.plot_heatmap(cells, handled)
    with pytest.raises(ValueError, match="as background"):
        gradspca.enrich(handled, sets)
    same = pd.testing.assert_frame_equal
    same(
        gradspca.module_scores(cells, handled, layer="log"), gradspca.module_scores(cells, modules)
    )
    same(*(gradspca.enrich(x, sets, background=fit) for x in (handled, modules)))
    same(*(gradspca.cross_tabulate(x, {genes[0]: "blue"}) for x in (handled, modules)))


@pytest.mark.parametrize("correlation", ["spearman", "bicor"])
def test_a_handled_table_keeps_its_robust_correlation(frame, correlation):
    spoiled = frame.mul(np.r_[40, np.ones(len(frame) - 1)], axis=0)
    notes = pd.DataFrame({"correlation": 0.5, "note": "text"}, frame.columns).astype(str)
    for modules in (
        gradspca.find_modules(gradspca.fit(spoiled, 3, lam=0.5, correlation=correlation)),
        gradspca.discover_modules(spoiled, correlation=correlation).members,
    ):
        tables = [modules, *(trip(modules, notes) for trip in TRIPS.values())]
        tables.append(modules.join(notes).drop(columns="found_with"))
        expected, *handled, plain = (
            np.asarray(gradspca.plot_heatmap(spoiled, table).axes[0].images[0].get_array())
            for table in tables
        )
        np.testing.assert_allclose(handled, [expected] * len(TRIPS), atol=1e-9)
        assert not np.allclose(plain, expected, atol=0.3)


def test_modules_of_different_correlations_are_not_scored_together(frame, reference):
    ranked = gradspca.find_modules(gradspca.fit(frame, 3, lam=0.5, correlation="spearman"))
    both = pd.concat([gradspca.find_modules(reference), ranked.assign(module="ranked")])
    with pytest.raises(ValueError, match="different correlations: pearson, spearman"):
        gradspca.module_scores(frame, both)
    pd.testing.assert_frame_equal(
        gradspca.module_scores(frame, both[both["found_with"].isna()]),
        gradspca.module_scores(frame, gradspca.find_modules(reference)),
    )


def test_x_can_be_named_and_is_assumed_only_beside_counts(frame, reference):
    cells = anndata.AnnData(frame.rename(str))
    modules = gradspca.find_modules(reference)
    joined, expected = modules.join(cells.var), gradspca.module_scores(cells, modules)
    pd.testing.assert_frame_equal(gradspca.module_scores(cells, joined), expected)
    cells.layers["counts"] = np.ones(cells.shape)
    pd.testing.assert_frame_equal(gradspca.module_scores(cells, joined, layer="X"), expected)
    pd.testing.assert_frame_equal(gradspca.module_scores(cells, joined), expected)


@pytest.mark.parametrize("is_named", [True, False])
def test_row_numbers_are_never_taken_for_genes(frame, is_named):
    data = frame.iloc[:, ::-1] if is_named else frame.to_numpy()[:, ::-1]
    modules = gradspca.find_modules(gradspca.fit(data, 3, lam=0.5))
    merged = modules.merge(
        pd.DataFrame({"module": ["M1", "M2", "M3"], "hub": ["g0", "g12", "g20"]})
    )
    for table in (merged, merged.sort_values("weight"), modules.reset_index(drop=True)):
        with pytest.raises(ValueError, match=r"reset_index\(names='gene'\)"):
            gradspca.module_scores(data, table)
    expected = gradspca.module_scores(data, modules)
    for table in (modules.reset_index(), modules.join(pd.Series(1, modules.index, name="one"))):
        pd.testing.assert_frame_equal(gradspca.module_scores(data, table), expected)


def test_modules_read_from_text_keep_their_order(frame):
    table = pd.DataFrame({"module": ["M10", "M2"], "weight": 1.0}, ["g0", "g1"])
    assert list(gradspca.module_scores(frame, table)) == ["M2", "M10"]


@pytest.mark.parametrize("name", ["1-Mar", np.nan])
@pytest.mark.parametrize("twin", ["g1", "g13", "g100"])
def test_a_repeated_name_works_on_the_genes_that_were_fitted(frame, reference, found, name, twin):
    data = frame.rename(columns={"g0": name, twin: name})
    modules, clean = (
        gradspca.find_modules(gradspca.fit(data, 3, lam=0.5)),
        gradspca.find_modules(reference),
    )
    for part in (lambda x: x, gradspca.hub_genes, lambda x: x[::-1]):
        pd.testing.assert_frame_equal(
            gradspca.module_scores(data[:30], part(modules)),
            gradspca.module_scores(frame[:30], part(clean)),
        )
    labels = np.arange(120) % 2
    pd.testing.assert_frame_equal(
        gradspca.cross_tabulate(modules, pd.Series(labels, data.columns)),
        gradspca.cross_tabulate(clean, pd.Series(labels, frame.columns)),
    )
    discovered = gradspca.discover_modules(data)
    pd.testing.assert_frame_equal(gradspca.module_scores(data, discovered), found.scores)
    gradspca.plot_heatmap(data, modules, select="M1")
    for other in (data.iloc[:, ::-1], data.iloc[:, :-1]):
        with pytest.raises(ValueError, match="ambiguous"):
            gradspca.module_scores(other, modules)
    with pytest.raises(ValueError, match=r"ambiguous.*Make the names unique"):
        gradspca.module_scores(data, pd.DataFrame(modules.to_dict("list"), modules.index))


def test_stacked_tables_of_two_fits_pass_for_neither(frame, reference):
    tables = [gradspca.find_modules(x) for x in (reference, gradspca.fit(frame[:40], 2, lam=0.6))]
    stacked = pd.concat([tables[0], tables[1].assign(module="other")])
    sets = {"first": frame.columns[:12], "rest": frame.columns[12:]}
    with pytest.raises(ValueError, match="as background"):
        gradspca.enrich(stacked, sets)
    assert set(gradspca.enrich(stacked, sets, background=reference)["background_size"]) == {120}
    with pytest.raises(ValueError, match="does not say how they were found"):
        gradspca.module_stability(frame, stacked)
