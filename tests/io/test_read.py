import gzip

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st

import gradspca

CLEAN = "gene,s1,s2,s3\nNA,1.5,2,3\nNaN,4,5.25,6\n=A1,7,8,-9e-3\n007,1,0,2\n"
EXPECTED = pd.DataFrame(
    [[1.5, 2, 3], [4, 5.25, 6], [7, 8, -9e-3], [1, 0, 2]],
    ["NA", "NaN", "=A1", "007"],
    ["s1", "s2", "s3"],
).T
TABS = CLEAN.replace(",", "\t")
FEATURE_COUNTS = "# Program:featureCounts v2.0.3; Command:a,b\n" + "".join(
    line.replace(
        "\t", "\tchr1;chr1\t1;5\t2;9\t+;+\t7\t" if row else "\tChr\tStart\tEnd\tStrand\tLength\t", 1
    )
    for row, line in enumerate(TABS.splitlines(keepends=True))
)
AS_SAVED = {
    "clean": CLEAN,
    "tabs": TABS,
    "spaces": CLEAN.replace(",", " "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "R's short header": TABS.removeprefix("gene\t"),
    "blank corner": CLEAN.removeprefix("gene"),
    "featureCounts": FEATURE_COUNTS,
    "title": "My study\n" + CLEAN,
    "title from a spreadsheet": "My study,,,\n,,,\n" + CLEAN,
    "details of the export": "Exported by,me\nYear,of,2020\n\n" + CLEAN,
    "title above R's header": "My study\n" + TABS.removeprefix("gene\t"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "groups above the header": ",sick,,well\n" + CLEAN,
    "groups below the header": CLEAN.replace("s3\n", "s3\nGroup,sick,sick,well\n"),
    "units": CLEAN.replace("s3\n", "s3\n,-,-,-\n"),
    "pandas' two rows of headings": "group,a,a,b\n" + CLEAN.replace("s3\n", "s3\ngene,,,\n"),
    "units below a header with #": "#" + CLEAN.replace("s3\n", "s3\n,-,-,-\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "comments below": CLEAN + "# the end\n* see the methods\n",
    "typographic minus": CLEAN.replace("-9", "\u22129"),
    "text column": CLEAN.replace("\n", ",text\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
}


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return gradspca.read(tmp_path / name, **options).to_df()


@pytest.mark.parametrize("kind", AS_SAVED)
def test_a_table_as_saved_gives_the_clean_result(tmp_path, kind):
    pd.testing.assert_frame_equal(read(tmp_path, AS_SAVED[kind]), EXPECTED)
    packed = gzip.compress(AS_SAVED[kind].encode())
    pd.testing.assert_frame_equal(read(tmp_path, packed, "table.txt.gz"), EXPECTED)


@pytest.mark.parametrize(
    ("content", "option", "value"),
    [
        (CLEAN.encode("utf-16"), "encoding", "utf-16"),
        (CLEAN.replace("gene", "gène").encode("cp1252"), "encoding", "cp1252"),
        (CLEAN.replace("\n", ",5%\n"), "annotation", "5%"),
    ],
)
def test_an_ambiguous_table_names_the_option_that_mends_it(tmp_path, content, option, value):
    with pytest.raises(ValueError, match=option):
        read(tmp_path, content)
    pd.testing.assert_frame_equal(read(tmp_path, content, **{option: value}), EXPECTED)


def test_marks_that_could_be_thousands_are_not_guessed(tmp_path):
    text = "gene\ta\tb\nx\t1,234\t5\ny\t12,000\t7\n"
    with pytest.raises(ValueError, match="decimals or thousands"):
        read(tmp_path, text)
    assert read(tmp_path, text, thousands=",").loc["a", "x"] == 1234
    assert read(tmp_path, text, decimal=",").loc["a", "x"] == 1.234
    counts = "gene\ta\tb\n" + "".join(f"g{n}\t{n}.234\t567\n" for n in range(1, 11))
    with pytest.raises(ValueError, match="decimals or thousands"):
        read(tmp_path, counts)
    assert read(tmp_path, counts, thousands=".")["g1"].tolist() == [1234, 567]


@pytest.mark.parametrize(
    "row", ["1,234,567\t1,000", "1.234.567\t1.000,0", "1\xa0234\xa0567\t1 000"]
)
def test_marks_that_can_only_be_thousands_are_read(tmp_path, row):
    assert read(tmp_path, f"gene\ta\tb\nx\t{row}\ny\t3\t4\n")["x"].tolist() == [1234567, 1000]


@pytest.mark.parametrize(
    "row", ["Total,13.5,15.25,10.991", ",13.5,15.25,11", "Mean,3.375,3.81,2.75"]
)
def test_a_true_total_is_left_out(tmp_path, row):
    with pytest.warns(UserWarning, match="Left out the last row"):
        found = read(tmp_path, CLEAN + row)
    pd.testing.assert_frame_equal(found, EXPECTED)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "fewer than two rows"),
        (CLEAN + "Total,1,2,3\n", "a.csv", "looks like a total"),
        (CLEAN + "g,1,2,3,4\n", "a.csv", "column 5 has no heading"),
        (CLEAN.replace("5.25", "5.2x"), "a.csv", "'5.2x' in row 'NaN', column 's2'"),
        ("1,2,3\n4,5,6\n", "a.csv", "header=False"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "whole gzip"),
        (CLEAN, "a.h5ad", "whole AnnData"),
        (CLEAN, "a.rds", "R data file"),
        (CLEAN, "a.xlsx", "not a whole workbook"),
        (CLEAN, "a.loom", "Save .* as CSV"),
        (CLEAN, "a.tar.gz", "Unpack it"),
        ("gene,s1\n" + CLEAN.partition("\n")[2], "a.csv", "skip_rows"),
        (CLEAN.replace("NaN", '"NaN').replace("007", '"007'), "a.csv", "line 3 .* unclosed quote"),
        (CLEAN.replace("5.25", "5_25"), "a.csv", "'5_25' in row 'NaN'"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5").replace("7;", "7,5;"), "a.csv", "'5.25'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content, name)


@given(
    st.lists(st.text("aNA1 ,;\"'#é-", min_size=1).map(lambda x: f"g{x}g"), min_size=2, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_any_names_survive(tmp_path_factory, genes, marks):
    values = np.random.default_rng(0).normal(size=(len(genes), 3))
    table = pd.DataFrame(values, genes, ["x", "y", "z"])
    text = table.to_csv(sep=marks[0], decimal=marks[1])
    pd.testing.assert_frame_equal(
        read(tmp_path_factory.mktemp("names"), text), table.T, check_exact=True
    )


def test_a_comment_as_wide_as_the_table_is_not_its_header(tmp_path):
    (tmp_path / "a.csv").write_text("# by x,y,z\nname,ctrl,ctrl\ng1,1,2\ng2,3,4\n")
    assert gradspca.read(tmp_path / "a.csv").obs_names.tolist() == ["ctrl", "ctrl"]


def test_samples_in_rows_and_h5ad(tmp_path, frame):
    pd.testing.assert_frame_equal(read(tmp_path, frame.to_csv(), genes_in_rows=False), frame)
    AnnData(frame).write_h5ad(tmp_path / "a.h5ad")
    pd.testing.assert_frame_equal(gradspca.read(tmp_path / "a.h5ad").to_df(), frame)
