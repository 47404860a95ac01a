"""Families, and one module for each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gradspca
from tests.oracles import assert_identical, module_sets
from tests.synthetic import modules, planted_sets


@pytest.fixture(scope="module")
def values():
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((300, 3))
    factors[:, 1] = 0.8 * factors[:, 0] + 0.6 * factors[:, 1]
    values = modules(300, 400, [], seed=1)
    values.iloc[:, :65] += 2 * factors.repeat([30, 20, 15], axis=1)
    return values


@pytest.fixture(scope="module")
def related(values):
    return gradspca.discover_modules(values)


def test_related_modules_become_one(related):
    merged = related.merged()
    assert sorted(related.table["family"]) == ["F1", "F1", "F2"]
    assert list(merged.genes) == ["F1", "F2"]
    assert module_sets(merged) == planted_sets([50, 15])
    assert merged.table["size"].tolist() == [50, 15]
    np.testing.assert_array_equal(merged.cores["F1"], related.cores["M1"])
    pd.testing.assert_frame_equal(merged.merged().scores, merged.scores)


def test_its_figures_are_those_of_its_scores(values, related):
    merged = related.merged()
    pd.testing.assert_frame_equal(merged.transform(values), merged.scores)
    np.testing.assert_allclose(merged.scores.std(), 1)
    np.testing.assert_allclose(merged.kme, merged.scores.apply(values.corrwith), atol=1e-5)
    explained = merged.table["variance_explained"]
    assert explained["F1"] == pytest.approx((merged.kme["F1"] ** 2).mean(), rel=1e-3)


def test_it_is_saved_and_tested_like_any_modules(values, related, tmp_path):
    merged = related.merged()
    merged.save(tmp_path / "merged.zip")
    assert_identical(gradspca.load(tmp_path / "merged.zip"), merged)
    traits = gradspca.model_traits(merged, values[["g399"]])
    assert sorted(traits["module"]) == ["F1", "F2"]


def test_modules_that_were_saved_without_families(related, tmp_path):
    old = replace(related, table=related.table.drop(columns=["family", "mirror", "stability"]))
    old.save(tmp_path / "old.zip")
    merged = gradspca.load(tmp_path / "old.zip").merged()
    assert merged.genes == related.merged().genes
    assert merged.table["stability"].isna().all()


def test_no_modules_stay_none():
    assert not len(gradspca.discover_modules(modules(40, 100, [], seed=0)).merged())
