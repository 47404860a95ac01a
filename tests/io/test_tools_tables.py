"""Layouts of particular tools and databases, and names that only sound like something else."""

import numpy as np
import pandas as pd
import pytest

import gradspca
from gradspca._messages import messages_for

GENES = ["IDS", "TNMD", "DPM1", "SCYL3", "FGR", "MAX"]
VALUES = pd.DataFrame(
    np.random.default_rng(0).uniform(2, 15, (6, 4)).round(3), GENES, ["a1", "a2", "b1", "b2"]
)


@pytest.fixture
def read(tmp_path):
    def read(table, above="", **saving):
        (tmp_path / "a.tsv").write_text(above + table.to_csv(sep="\t", **saving))
        return gradspca.read(tmp_path / "a.tsv")

    return read


def assert_values(adata):
    pd.testing.assert_frame_equal(adata.to_df().T, VALUES, check_exact=True)


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"First.Protein.Description": "", "N.Sequences": 5, "N.Proteotypic.Sequences": 4},
        {"NumberPSM": 9, "MaxPepProb": 0.99, "ReferenceIntensity": 21.5},
        {"Chromosome/scaffold name": 1, "Copies": 1},
        {"tf_family": "-", "KEGG": ["-"] * 5 + ["K01136"]},
        {"Mean": 7.5, "SD": 1.2, "Max": 14.1},
        {"X": range(1, 7), "Unnamed: 0": range(0, 12, 2)},
    ],
)
def test_what_tools_add_goes_to_var(read, columns):
    found = read(VALUES.assign(**columns))
    assert_values(found)
    assert list(found.var) == list(columns)


def test_of_maxquants_measures_one_is_read(read):
    measures = [(10 * VALUES).add_prefix(x) for x in ("Peptides ", "Intensity ", "iBAQ ")]
    table = pd.concat([*measures, VALUES.add_prefix("LFQ intensity ")], axis=1)
    with pytest.warns(gradspca.GradspcaWarning, match="4 columns such as 'LFQ intensity a1'"):
        found = read(table.assign(**{"Unique peptides": 3, "Intensity": 99}))
    np.testing.assert_array_equal(found.X.T, VALUES)


def test_row_numbers_are_not_names(read):
    table = VALUES.reset_index(names="Name")
    assert_values(read(table.set_axis([2, 3, 5, 8, 13, 21])))
    table.insert(1, "Description", "words")
    assert_values(read(table, "#1.3\n6\t4\t2\t0\n", index_label="id"))


def test_depmap_has_samples_in_rows(read):
    names = [f"{gene} ({7000 + i})" for i, gene in enumerate(GENES)]
    found = read(VALUES.set_axis(names).T.set_axis([f"ACH-00111{i}" for i in range(4)]))
    assert found.var_names.tolist() == names


@pytest.mark.parametrize("name", ["MGI", "PID", "Type", "Stop", "Protein", "FDR", "SD", "X"])
def test_a_sample_with_an_unlucky_name_stays(read, name):
    table = VALUES.rename(columns={"a2": name})
    table.iloc[0, 1] = np.nan
    np.testing.assert_array_equal(read(table).X.T, table)


def test_three_decimals_beside_a_whole_number_are_decimals(read):
    table = pd.DataFrame(7.007, GENES, VALUES.columns).assign(a1=7)
    np.testing.assert_array_equal(read(table).X.T, table)


def test_a_padded_id_in_a_series_matrix_stays_text(read):
    above = "!Sample_characteristics_ch1" + "".join(f"\tdonor: 00{i}" for i in range(4)) + "\n"
    assert read(VALUES, above).obs["donor"].tolist() == ["000", "001", "002", "003"]


def test_the_shell_is_told_of_both_orientations(read):
    with (
        messages_for("shell"),
        pytest.raises(ValueError, match="--samples-in-rows or --genes-in-rows"),
    ):
        read(VALUES, index_label="sample_id")


@pytest.mark.parametrize("labels", [["M12"], ["WP4"], ["CURATED"], ["NK", "DC", "B"] * 4])
def test_short_descriptions_of_gene_sets_are_not_genes(tmp_path, labels):
    lines = (f"set{i}\t{label}\tTNMD\tDPM1\n" for i, label in enumerate(labels))
    (tmp_path / "a.gmt").write_text("".join(lines))
    assert gradspca.read_gene_sets(tmp_path / "a.gmt")["set0"] == ["TNMD", "DPM1"]
