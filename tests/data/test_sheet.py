"""A sample sheet is matched by its ids, wherever they stand and however a file spelt them."""

import anndata
import numpy as np
import pandas as pd
import pytest

import gradspca
from gradspca.data._samples import aligned

N = 12
ORDER = np.random.default_rng(0).permutation(N)
NAMES = [f"{number + 1}-a" for number in range(N)]
TRAITS = pd.DataFrame({"age": np.arange(N) * 1.5, "dx": list("abc") * 4})


def sheet_of(ids, heading="sample"):
    """Sorted, so that its index is in another order too."""
    return TRAITS.assign(**{heading: ids}).iloc[ORDER]


def matched(sheet, samples=NAMES):
    return aligned(sheet, pd.Index(samples), "traits").reset_index(drop=True)


@pytest.mark.parametrize(
    ("samples", "ids"),
    [
        (NAMES, NAMES),
        (NAMES, pd.Categorical(NAMES)),
        (NAMES, [f"{name}.bam" for name in NAMES]),
        ([f"aligned/{name}.bam" for name in NAMES], NAMES),
        (NAMES, [f" {name}\u00a0" for name in NAMES]),
        ([f"X{number + 1}.a" for number in range(N)], NAMES),
        (NAMES, [f"X{number + 1}.a" for number in range(N)]),
        ([str(number) for number in range(101, 101 + N)], np.arange(N) + 101.0),
        (np.arange(N) + 101, [str(number) for number in range(101, 101 + N)]),
        ([f"X{7 * number:03}" for number in range(N)], 7 * np.arange(N)),
        (np.arange(N) + 1, [str(number + 1) for number in range(N)]),
    ],
)
def test_ids_match_under_any_heading_and_index(samples, ids):
    sheet = sheet_of(ids, "Run")
    for given in (sheet, sheet.reset_index(drop=True), sheet.set_index("Run")):
        pd.testing.assert_frame_equal(matched(given, samples), TRAITS)


def test_other_rows_are_left_out_and_a_repeated_id_column_too():
    others = pd.DataFrame({"sample": ["spare", "spare", None], "dx": "z"})
    sheet = pd.concat([others, sheet_of(NAMES)]).assign(copy=lambda x: x["sample"])
    pd.testing.assert_frame_equal(matched(sheet)[["age", "dx"]], TRAITS)
    assert set(matched(sheet.set_index("copy"))) == {"age", "dx"}


@pytest.mark.parametrize(
    ("ids", "heading", "message"),
    [
        (["1-b", *NAMES[1:]], "who", "'1-a' is missing from column 'who'.*is '1-b'"),
        ([None, *NAMES[1:]], "who", "'1-a' is missing"),
        ([NAMES[1], *NAMES[1:]], "who", "'1-a' is missing"),
        ([name.upper() for name in NAMES], "who", "'1-a' is missing.*is '1-A'"),
        ([NAMES[0], *"bcdefghijkl"], "who", "'2-a' is missing.*11 samples"),
    ],
)
def test_ids_that_do_not_all_match_are_never_taken_by_position(ids, heading, message):
    with pytest.raises(ValueError, match=message):
        matched(sheet_of(ids, heading).reset_index(drop=True))


def test_what_is_ambiguous_is_refused():
    sheet = sheet_of(NAMES)
    with pytest.raises(ValueError, match="'1-a' stands twice"):
        matched(pd.concat([sheet, sheet]))
    with pytest.raises(ValueError, match=r"'sample' and column 'control'.*different orders"):
        matched(sheet.assign(control=NAMES))
    with pytest.raises(ValueError, match=r"the index and column 'sample'.*different orders"):
        matched(sheet.set_axis(NAMES))
    assert "control" in matched(sheet.assign(control=NAMES).set_index("sample"))
    with pytest.raises(ValueError, match=r"'CD4\+' is missing"):
        matched(sheet_of(["CD4-", *NAMES[1:]]), ["CD4+", *NAMES[1:]])


@pytest.mark.parametrize("samples", [pd.RangeIndex(N), np.arange(N) + 1, [*map(str, range(N))]])
def test_row_numbers_are_ids_only_under_a_heading_that_says_so(samples):
    numbers = np.array(samples, int)
    pd.testing.assert_frame_equal(matched(sheet_of(numbers, "patient_id"), samples), TRAITS)
    ranked = TRAITS.assign(rank=numbers[ORDER])
    pd.testing.assert_frame_equal(matched(ranked.set_axis(samples), samples), ranked)
    pd.testing.assert_frame_equal(matched(ranked["rank"], samples), ranked[["rank"]])


def test_a_doubtful_match_by_position_is_told():
    ranked = TRAITS.assign(rank=ORDER + 1)
    with pytest.warns(gradspca.GradspcaWarning, match="by position, though column 'rank'"):
        pd.testing.assert_frame_equal(matched(ranked, np.arange(N) + 1), ranked)
    with pytest.warns(gradspca.GradspcaWarning, match="does not name its samples"):
        pd.testing.assert_frame_equal(matched(TRAITS.assign(sample=NAMES), range(N)), TRAITS)
    with pytest.warns(gradspca.GradspcaWarning, match="though the index"):
        matched(TRAITS.iloc[ORDER], range(N))


def test_every_function_takes_such_a_sheet(frame):
    data = frame.rename(lambda row: f"s{row}")
    batch = pd.Series(["a", "b", "b"] * 20, data.index, name="batch")
    sheet = batch.sample(frac=1, random_state=0).reset_index()
    found = gradspca.discover_modules(data, covariates=sheet)
    expected = gradspca.discover_modules(data, covariates=batch).scores
    pd.testing.assert_frame_equal(found.scores, expected)
    pd.testing.assert_frame_equal(found.transform(data[:5], covariates=sheet), expected[:5])
    tests = gradspca.associate_traits(data[["g0"]], sheet)
    pd.testing.assert_frame_equal(tests, gradspca.associate_traits(data[["g0"]], batch))
    counts = anndata.AnnData(np.exp(data / 2 + 5).round())
    prepared = [gradspca.prepare_counts(counts, covariates=x).X for x in (sheet, batch)]
    np.testing.assert_array_equal(*prepared)
    comparison = gradspca.compare_groups(data, sheet, 3, lam=0.6, n_permutations=0)
    assert comparison.fits["a"].scores.index.equals(data.index[::3])
    titles = [
        axes.get_title()
        for axes in gradspca.plot_heatmap(data, found, sheet, covariates=sheet).axes
    ]
    assert titles[:2] == ["a (20 samples)", "b (40 samples)"]
