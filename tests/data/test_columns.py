"""Formulas, and columns of a sample sheet as people type them."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import gradspca
from tests.oracles import module_sets
from tests.synthetic import planted_sets

RNG = np.random.default_rng(0)
SHEET = pd.DataFrame(
    {
        "dx": ["normal", "case"] * 30,
        "age": RNG.integers(20, 89, 60),
        "group": np.arange(60) // 15 + 1,
        "brain region": list("abc") * 20,
    },
    [f"s{row}" for row in range(60)],
)


def changed(column, cell):
    sheet = SHEET.astype({column: object})
    sheet.loc["s4", column] = cell
    return sheet


def scores(frame, covariates, sheet=SHEET):
    return gradspca.discover_modules(frame, covariates=covariates, samples=sheet).scores


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("~ dx + age", SHEET[["dx", "age"]]),
        ("~ `brain region` + log(age)", SHEET[["brain region"]].assign(x=np.log(SHEET["age"]))),
        ("~ age + I(age^2)", SHEET[["age"]].assign(x=SHEET["age"] ** 2.0)),
        ("~ poly(age, 2)", SHEET[["age"]].assign(x=SHEET["age"] ** 2.0)),
        ("~ factor(group)", SHEET[["group"]].astype(str)),
        ("~ I(group)", SHEET[["group"]] / 7),
        ("~ dx * age", SHEET[["dx", "age"]].assign(x=SHEET["age"] * (SHEET["dx"] == "case") / 7)),
    ],
)
def test_a_formula_removes_its_columns(frame, formula, values):
    found = gradspca.discover_modules(AnnData(frame, SHEET), covariates=formula)
    np.testing.assert_allclose(found.scores, scores(frame, values), atol=1e-4)
    pd.testing.assert_frame_equal(found.transform(AnnData(frame, SHEET)[:7]), found.scores[:7])


@pytest.mark.parametrize("formula", ["~ open('x', 'w')", "~ age.__class__", "~ dx +", "~ height"])
def test_a_formula_is_no_program(frame, formula, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"formula|covariates names"):
        scores(frame, formula)
    assert not list(tmp_path.iterdir())


def test_numbered_batches_are_groups(frame):
    effects = np.outer(SHEET["group"].isin([2, 3]), 3 * (np.arange(120) >= 80))
    found = gradspca.discover_modules(frame + effects, covariates=SHEET["group"])
    assert module_sets(found) == planted_sets([12, 8, 5])


@pytest.mark.parametrize(
    ("column", "cell"),
    [("dx", x) for x in ("NORMAL", "normal.", "nromal", "norml", "normall")]
    + [("age", x) for x in ("90+", "unknown", ">89")],
)
def test_a_likely_typo_is_refused_by_its_cell(frame, found, column, cell):
    sheet = changed(column, cell)
    for call in (scores, lambda _, name, sheet: gradspca.model_traits(found, sheet[[name]])):
        with pytest.raises(ValueError, match=f"'{column}'.*sample 's4'") as refusal:
            call(frame, column, sheet)
        assert repr(cell) in str(refusal.value)


@pytest.mark.parametrize(
    ("usual", "rare"),
    [("stage ia", "stage iia"), ("group1", "group11"), ("typical", "atypical"), ("LumA", "LumB")],
)
def test_a_rare_label_may_resemble_a_common_one(found, usual, rare):
    labels = pd.Series([usual] * 30 + ["well"] * 29 + [rare], found.scores.index)
    assert rare in set(gradspca.model_traits(found, labels, reference=usual)["level"])


@pytest.mark.parametrize(("cell", "meant"), [("normal ", "normal"), ("", None), (" ", None)])
def test_spaces_and_blanks_make_no_level(found, cell, meant):
    typed, clean = (gradspca.model_traits(found, changed("dx", x)["dx"]) for x in (cell, meant))
    pd.testing.assert_frame_equal(typed, clean)
