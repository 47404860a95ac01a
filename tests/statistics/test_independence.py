"""Donors under a heading that does not say so."""

import anndata
import numpy as np
import pandas as pd
import pytest

import gradspca

MODULES = {f"M{number}": [f"g{5 * number + i}" for i in range(5)] for number in range(6)}


def study(n_libraries, n_rows, spread=0.5, seed=0):
    """Six modules that differ between libraries, and each row's library."""
    rng, library = np.random.default_rng(seed), np.repeat(np.arange(n_libraries), n_rows)
    factors = rng.normal(size=(len(library), 6)) + rng.normal(0, spread, (n_libraries, 6))[library]
    values = np.repeat(factors, 5, axis=1) + rng.normal(0, 0.5, (len(library), 30))
    frame = pd.DataFrame(values).add_prefix("g").rename(index="s{}".format)
    return anndata.AnnData(frame), library


def labelled(numbers):
    return [f"x{number}" for number in numbers]


def model(data, traits="ill", **options):
    return gradspca.model_traits(MODULES, traits, data=data, **options)


@pytest.mark.parametrize(
    ("n_libraries", "n_rows", "spread", "who", "ill"),
    [
        (4, 100, 0.5, labelled, lambda x: x < 2),
        (8, 50, 0.5, lambda x: x + 101, lambda x: x < 4),
        (12, 50, 0.5, lambda x: labelled(x // 2), lambda x: x % 2 == 0),
        (8, 4000, 0.2, labelled, lambda x: x < 4),
        (20, 3, 1.5, labelled, lambda x: x < 10),
        (10, 50, 0.5, labelled, lambda x: 30.5 + x**2),
    ],
    ids=["few", "numbered", "paired", "many", "repeated", "measured"],
)
def test_donors_are_refused_until_they_are_named(n_libraries, n_rows, spread, who, ill):
    data, library = study(n_libraries, n_rows, spread)
    data.obs = data.obs.assign(who=who(library), ill=ill(library))
    for traits in ("ill", data.obs):
        with pytest.raises(ValueError, match="Pass 'who' as blocks"):
            model(data, traits)
    named, independent = model(data, blocks="who"), model(data, blocks=[])
    assert named["df"].max() < n_libraries
    data.obs = data.obs.rename(columns={"who": "donor"})
    pd.testing.assert_frame_equal(named, model(data))
    del data.obs["donor"]
    pd.testing.assert_frame_equal(independent, model(data))


@pytest.mark.filterwarnings("ignore:No draw of 3")
def test_comparisons_and_the_report_refuse_them_too(tmp_path):
    data, library = study(12, 50)
    data.obs = data.obs.assign(who=labelled(library), ill=labelled(library // 4))
    options = {"levels": ["x0", "x2"], "n_permutations": 3}
    for call in (
        lambda **x: gradspca.compare_modules(data, MODULES, "ill", **options, **x),
        lambda **x: gradspca.compare_groups(data, "ill", 1, lam=0.3, **options, **x),
        lambda **x: gradspca.report(MODULES, tmp_path / "a.html", data=data, traits="ill", **x),
    ):
        with pytest.raises(ValueError, match="Pass 'who' as blocks"):
            call()
        call(blocks="who")
    assert "each of 12 blocks" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("spread", "columns"),
    [
        (0, lambda x: {"cage": labelled(x)}),
        (1, lambda x: {"cell_type": labelled(x)}),
        (1, lambda x: {"title": labelled(x), "day": x % 4}),
        (1, lambda x: {"notes": [[number] for number in x]}),
    ],
    ids=["no effect", "kinds", "two factors", "lists"],
)
def test_other_columns_change_nothing(spread, columns):
    data, library = study(8, 20, spread)
    data.obs["ill"] = library < 4
    expected = model(data)
    data.obs = data.obs.assign(**columns(library))
    pd.testing.assert_frame_equal(model(data), expected)


def test_batches_across_the_groups_and_the_source_of_a_trait_are_no_donors():
    data, batch = study(8, 40, spread=0)
    data.obs = data.obs.assign(batch=labelled(batch), ill=np.arange(320) % 2 == 0)
    data.X += np.random.default_rng(1).normal(size=(8, 30))[batch]
    assert len(model(data)) == 6
    data.obs["amount"] = np.arange(320) % 4
    data.X += 3 * (data.obs[["amount"]] == 1).to_numpy()
    assert len(model(data, "amount")) == 6
    data, score = study(8, 40, spread=0)
    data.obs = data.obs.assign(score=score, ill=score > 3)
    data.X += score[:, None]
    assert (model(data)["p"] < 1e-10).all()


def test_a_tested_label_within_another_needs_no_evidence():
    data, library = study(6, 2, spread=0)
    data.obs = data.obs.assign(who=labelled(library), ill=library < 3)
    with pytest.raises(ValueError, match="one 'who' always share their 'ill'"):
        model(data, data.obs)


def test_copies_of_samples_are_refused():
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3)).repeat(2, axis=0))
    sheet = pd.DataFrame({"who": labelled(np.arange(16) // 2), "ill": np.arange(16) < 8})
    with pytest.raises(ValueError, match="Pass 'who' as blocks"):
        gradspca.model_traits(scores, "ill", samples=sheet)
