"""pandas reads a table in chunks. Where they begin must not change what is read, or refused."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gradspca
from gradspca.io.tables import _rows, _values

ODD = ["", "NA", "n/a", "-0", "1e-3", "2.5", "inf", " 4", '"7"', "1_0", "x", "9" * 20, "3,5"]
ODD += ['"a,,b"', '"a\nb"', ' "q"', '"open', '5"', "\n", "1\t2", "1 000", "\N{MINUS SIGN}2"]
HEADER = ["gene", "description", "s1", "s2", "s3"]


def regular_rows():
    return [[f"g{i}", "words", str(i), str(3 * i), "7"] for i in range(20)]


def write(path, rows, sep=","):
    path.write_bytes("".join(sep.join(row) + "\n" for row in [HEADER, *rows]).encode())
    return path


def use_chunks_of(patch, n_rows):
    patch.setattr(_values, "_CHUNK_CELLS", 0)
    patch.setattr(_values, "_FEWEST_ROWS", n_rows)


def outcome(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = gradspca.read(path)
        except ValueError:
            return "refused"
    return (found.X + 0.0).tobytes(), found.var.to_csv(), len(caught)


@given(
    st.lists(st.tuples(st.integers(0, 19), st.integers(0, 4), st.sampled_from(ODD)), max_size=3),
    st.sampled_from("\t,; "),
    st.integers(1, 7),
)
def test_the_size_of_a_chunk_changes_nothing(tmp_path_factory, changes, sep, n_rows):
    rows = regular_rows()
    for row, column, cell in changes:
        rows[row][column] = cell
    path = write(tmp_path_factory.mktemp("chunks") / "a.txt", rows, sep)
    at_once = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        use_chunks_of(patch, n_rows)
        assert outcome(path) == at_once


@pytest.fixture
def late_chunks(monkeypatch):
    """Chunks of four rows, of which only the first two are seen when the layout is judged."""
    use_chunks_of(monkeypatch, 4)
    monkeypatch.setattr(_rows, "_SAMPLED_ROWS", 8)


@pytest.mark.parametrize("extra", [["5"], ["5", "6"], ["", "6"]])
@pytest.mark.parametrize("row", [12, 13, 15, 19])
def test_a_long_row_is_named_wherever_it_falls(tmp_path, late_chunks, row, extra):
    rows = regular_rows()
    rows[row] += extra
    with pytest.raises(ValueError, match=f"has a value in row 'g{row}'"):
        gradspca.read(write(tmp_path / "a.csv", rows))


@pytest.mark.parametrize("short", [[12], [13], [15], [19], [12, 13, 14, 15]])
def test_short_rows_end_in_missing_values(tmp_path, late_chunks, short):
    rows = regular_rows()
    expected = np.array([row[2:] for row in rows], float)
    expected[short, -1] = np.nan
    for row in short:
        rows[row].pop()
    with pytest.warns(gradspca.GradspcaWarning, match=f"the end of row 'g{short[0]}'"):
        found = gradspca.read(write(tmp_path / "a.csv", rows))
    np.testing.assert_array_equal(found.X.T, expected)
