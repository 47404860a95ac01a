import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gradspca


@pytest.fixture(scope="module")
def cells():
    return gradspca.datasets.myoblasts()


@pytest.fixture(scope="module")
def modules(cells):
    found = gradspca.discover_modules(cells)
    return found.relabel({"M1": "Muscle", "M3": "Muscle", "M2": "Mitosis"})


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations(range(6)), st.integers(1, 6))
def test_selected_modules_keep_their_names_genes_and_scores(cells, modules, order, count):
    names = list(modules.table.index[order[:count]])
    kept = modules.select(names)
    assert kept.genes == {name: modules.genes[name] for name in names}
    assert list(kept.genes) == list(kept.table.index) == list(kept.members["module"].unique())
    assert list(kept.genes) == names
    np.testing.assert_allclose(kept.transform(cells), modules.scores[names], atol=1e-4)
    assert set(kept.table["mirror"]) <= {"", *names}
    # What the scores explain together, by least squares.
    values = cells.to_df().to_numpy(float)
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    basis = np.linalg.qr(kept.scores.to_numpy())[0]
    shares = ((basis.T @ values) ** 2).sum(axis=1) / values.size
    np.testing.assert_allclose(kept.table["variance_explained"], shares, rtol=1e-2)


def test_names_labels_positions_and_flags_choose_alike(modules):
    is_muscle = modules.labels == "Muscle"
    choices = ["Muscle", ["M1", "M3"], [1, 3], is_muscle, is_muscle[::-1], is_muscle.to_numpy()]
    for choice in choices:
        assert list(modules.select(choice).genes) == ["M1", "M3"]
        assert list(modules.drop(choice).genes) == list(modules.table.index[~is_muscle])
    assert modules.drop([]) is modules


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("M99", "The labels are 'Muscle', 'Mitosis'"),
        ("", "names such as 'M1'"),
        (0, "1 or more"),
        (99, "numbers from 1 to 10"),
        ([], "leave no module"),
        ([True, False], "2 true or false values for 10"),
        (pd.Series([True] * 10), "order is unknown"),
    ],
)
def test_unclear_choices_are_refused(modules, choice, message):
    with pytest.raises(ValueError, match=message):
        modules.select(choice)


def test_a_selection_is_saved_and_says_what_it_is(modules, tmp_path):
    modules.drop("M1").select(["M4", "M2"]).save(tmp_path / "some.zip")
    again = gradspca.load(tmp_path / "some.zip")
    assert again.labels.to_dict() == {"M4": "", "M2": "Mitosis"}
    assert "selected from 10 modules" in again.summary()
    page = gradspca.report(again, tmp_path / "report.html").read_text()
    assert "The search gave 10 modules" in page
    assert page.index("<summary><b>M4") < page.index("<summary><b>M2")


def test_modules_of_cohorts_keep_their_own_rows(cells):
    shared = gradspca.discover_modules(cells[:, :600], cohorts="hours")
    kept = shared.select(["M2", "M1"])
    pd.testing.assert_frame_equal(kept.by_cohort, shared.by_cohort.loc[["M2", "M1"]])
    assert set(kept.cohort_table["module"]) == {"M1", "M2"}


def test_relabelling_leaves_the_original_and_can_remove(modules):
    changed = modules.relabel({"Muscle": "Myogenesis", "M2": None})
    assert changed.labels.tolist()[:3] == ["Myogenesis", "", "Myogenesis"]
    assert modules.labels.tolist()[:3] == ["Muscle", "Mitosis", "Muscle"]
    with pytest.raises(TypeError, match="mapping by module"):
        modules.relabel(["a", "b"])


def test_a_family_has_the_label_of_most_of_its_genes(modules):
    assert modules.merged().labels["F1"] == "Muscle"
    assert modules.relabel({"M1": ""}).merged().labels["F1"] == ""
