import datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import gradspca
from gradspca import GradspcaWarning
from gradspca.data._sheet_file import read_sample_sheet

ROWS = [["gene", "s1", 2], ["TP53", 1.234, 2], [7157, 1e-7, 0], ["NA", 3, -4.5]]
EXPECTED = pd.DataFrame([[1.234, 1e-7, 3], [2, 0, -4.5]], ["s1", "2"], ["TP53", "7157", "NA"])
NOTES = [["Supplementary table 1"], ["Samples", 2]]


@pytest.fixture
def save(tmp_path):
    def save(merged=(), **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def assert_expected(adata):
    pd.testing.assert_frame_equal(adata.to_df(), EXPECTED, check_exact=True)


def test_titles_margins_and_sheets_of_notes(save):
    offset = [["Table 1. Expression"], [], *([None, *row] for row in ROWS)]
    assert_expected(gradspca.read(save(notes=NOTES, values=offset)))


def test_several_sheets_of_values(save):
    path = save(raw=[ROWS[0], *ROWS[:0:-1]], logged=ROWS)
    for sheet in (None, "other", 2):
        with pytest.raises(ValueError, match=r"\['raw', 'logged'\].*sheet"):
            gradspca.read(path, sheet=sheet)
    assert_expected(gradspca.read(path, sheet="logged"))
    assert_expected(gradspca.read(path, sheet=1))


def test_genes_that_became_dates_are_reported(save):
    path = save(values=[*ROWS, [datetime.datetime(2020, 3, 1), 1, 2]])
    with pytest.warns(GradspcaWarning, match="into dates: 2020-03-01"):
        assert gradspca.read(path).var_names[-1] == "2020-03-01"


def test_an_error_cell_is_named(save):
    with pytest.warns(GradspcaWarning, match="error or empty cell in row 'NES', column 's1'"):
        assert np.isnan(gradspca.read(save(values=[*ROWS, ["NES", "#DIV/0!", 2]])).X[0, -1])


def test_text_that_is_called_xls(tmp_path):
    (tmp_path / "a.xls").write_text(EXPECTED.T.to_csv(sep="\t", index_label="gene"))
    assert_expected(gradspca.read(tmp_path / "a.xls"))
    with pytest.raises(ValueError, match="sheet does not apply"):
        gradspca.read(tmp_path / "a.xls", sheet="values")


def test_a_sample_sheet_beside_the_values(save):
    samples = [["Our donors"], [], ["age", "id", "site"], [40, 2, "y"], [31.5, "s1", "x"]]
    sheet = read_sample_sheet(save(values=ROWS, samples=samples), EXPECTED.index)
    assert sheet.to_dict("list") == {"age": [31.5, 40], "site": ["x", "y"]}


def test_a_merged_cell_holds_for_each_of_its_samples(save):
    rows = [["Our donors"], [], ["id", "group", "age"], ["a", "ill", 0], ["b"], ["c", None, 7]]
    path = save(samples=[*rows, ["d", "well"]], merged=["A1:C2", "B4:B6", "C4:C5", "B7:B9"])
    sheet = read_sample_sheet(path, pd.Index(list("dcba")))
    assert sheet["group"].tolist() == ["well", "ill", "ill", "ill"]
    np.testing.assert_array_equal(sheet["age"], [np.nan, 7, 0, 0])


def test_merged_titles_and_headings_above_values(save):
    rows = [["Table 1"], [], ["gene", "all"], [None, *ROWS[0][1:]], *ROWS[1:]]
    merged = ["A1:C2", "A3:A4", "B3:C3", "F5:F6"]
    assert_expected(gradspca.read(save(values=rows, merged=merged)))
