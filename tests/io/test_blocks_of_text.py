"""Regular blocks are parsed at once. That must not differ from reading them cell by cell."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gradspca
from gradspca.io import _text_lines, _text_values

ODD = ["", "NA", "n/a", "-0", "1e-3", "2.5", "inf", " 4", '"7"', "1_0", "x", "9" * 20, "3,5"]
ODD += ['"a,,b"', '"a\nb"', ' "q"', '"open', '5"', "\n", "1\t2", "1 000", "\N{MINUS SIGN}2"]


def outcome(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = gradspca.read(path)
        except ValueError as error:
            return str(error)
    return found.X.tobytes(), found.var.to_csv(), [str(x.message) for x in caught]


@given(
    st.lists(st.tuples(st.integers(0, 19), st.integers(0, 4), st.sampled_from(ODD)), max_size=3),
    st.sampled_from("\t,; "),
    st.booleans(),
)
def test_both_ways_agree(tmp_path_factory, changes, sep, ends_in_separator):
    rows = [[f"g{i}", "words", str(i), str(3 * i), "7"] for i in range(20)]
    for row, column, cell in changes:
        rows[row][column] = cell
    lines = [["gene", "description", "s1", "s2", "s3"], *rows]
    path = tmp_path_factory.mktemp("blocks") / "a.txt"
    path.write_bytes("".join(sep.join(x) + sep * ends_in_separator + "\n" for x in lines).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_text_values, "_BLOCK_CELLS", 0)
        at_once = outcome(path)
        patch.setattr(_text_lines, "_parse", lambda *_: None)
        assert at_once == outcome(path)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"quoting": 2}])
def test_a_regular_table_is_never_split_cell_by_cell(tmp_path, monkeypatch, options):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4))).add_prefix("s")
    table = table.add_prefix("g", axis=0).mask(
        table.to_numpy() > (9 if "quoting" in options else 1)
    )
    table.to_csv(tmp_path / "a.csv", **options)
    monkeypatch.delattr(_text_values.Body, "_take_rows")
    np.testing.assert_array_equal(gradspca.read(tmp_path / "a.csv").X.T, table)
