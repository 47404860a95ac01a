"""Tables as the tools of genomics write them."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gradspca
from gradspca import GradspcaWarning
from gradspca.io.tables import _rows, _values

GENES = [f"ENSG{number:011}" for number in range(3, 9)]
COUNTS = pd.DataFrame(
    np.random.default_rng(0).integers(0, 900, (6, 4)).astype(float), GENES, ["a1", "a2", "b1", "b2"]
)
SYMBOLS = ["TSPAN6", "TNMD", "DPM1", "SCYL3", "FGR", "CFH"]
LENGTHS = [4535, 1610, 1207, 6883, 5967, 3474]


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.tsv", **options):
        text = content if isinstance(content, str) else content.to_csv(sep="\t")
        packed = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
        (tmp_path / name).write_bytes(packed)
        return gradspca.read(tmp_path / name, **options)

    return read


def assert_counts(adata):
    pd.testing.assert_frame_equal(adata.to_df().T, COUNTS, check_exact=True)
    assert adata.X.flags.c_contiguous
    assert adata.X.flags.writeable


def tabs(**columns):
    """Columns in this order, where `values` stands for the samples."""
    parts = [
        COUNTS.reset_index(drop=True) if name == "values" else pd.Series(cells, range(6), name=name)
        for name, cells in columns.items()
    ]
    return pd.concat(parts, axis=1).to_csv(sep="\t", index=False)


@pytest.mark.parametrize("names", [["__no_feature", "__ambiguous"], ["N_unmapped", "N_noFeature"]])
@pytest.mark.parametrize("turned", [False, True])
def test_counters_are_left_out(read, names, turned):
    counters = pd.DataFrame(10**6, names, COUNTS.columns)
    table = pd.concat([counters[:1], COUNTS, counters[1:]])
    with pytest.warns(GradspcaWarning, match=", ".join(names)):
        assert_counts(read(table.T.rename_axis("sample") if turned else table))


def test_joined_htseq_files_need_no_header(read):
    with pytest.warns(GradspcaWarning, match="__no_feature"):
        found = read(COUNTS.to_csv(sep="\t", header=False) + "__no_feature\t1\t2\t3\t4\n")
    np.testing.assert_array_equal(found.X.T, COUNTS)


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        *((x, LENGTHS) for x in ("gene_length", "Width", "Effective.Length", "Length (bp)")),
        *((x, LENGTHS) for x in ("EntrezID", "gene_start", "End", "baseMean")),
        *((x, [0.4, 0.5, 0.6] * 2) for x in ("GC", "gc_content", "Gene % GC content")),
        *((x, SYMBOLS) for x in ("SYMBOL", "description", "anything else")),
        ("chromosome_name", ["1", "2", "X"] * 2),
    ],
)
def test_annotation_goes_to_var(read, heading, cells, place):
    table = COUNTS.copy()
    table.insert(place, heading, cells)
    found = read(table)
    assert_counts(found)
    assert found.var.to_dict("list") == {heading: cells}


@pytest.mark.parametrize(
    "name", ["Lens", "Pvalb_1", "FDR1", "GC", "Pos", "B", "Peak", "V1", "full length"]
)
def test_samples_that_sound_like_annotation_stay_samples(read, name):
    assert read(COUNTS.rename(columns={"a1": name})).obs_names[0] == name


@pytest.mark.parametrize("row", [0, 3])
@pytest.mark.parametrize("column", ["a1", "b2"])
def test_a_bad_cell_is_named(read, row, column):
    table, where = COUNTS.astype(object), f"in row '{GENES[row]}', column '{column}'"
    for cell in ("#DIV/0!", "#VALUE!", "low", "-", "<5"):
        table.loc[GENES[row], column] = cell
        with pytest.raises(ValueError, match=f"'{cell}' {where} is not a number. Mend it"):
            read(table)
    table.loc[GENES[row], column] = "n/a"
    with pytest.warns(GradspcaWarning, match=f"missing: 'n/a' {where}"):
        found = read(table).to_df().T
    pd.testing.assert_frame_equal(found, COUNTS.mask(table == "n/a"))


def test_a_spoiled_row_or_sample_does_not_vanish(read):
    for cell in ("#DIV/0!", "failed"):
        with pytest.raises(ValueError, match=f"'{cell}' in row '{GENES[0]}'"):
            read(
                COUNTS.astype(object).apply(lambda x, cell=cell: x.mask(x.index == GENES[0], cell))
            )
    for cells in ("#REF!", ["low"] * 5 + [7]):
        with pytest.raises(ValueError, match="column 'b2' is not a number"):
            read(COUNTS.assign(b2=cells))
    with pytest.warns(GradspcaWarning, match="column 'b2' is not a number"):
        read(COUNTS.assign(b2="failed"))


@pytest.mark.parametrize(
    ("headings", "cause"),
    [
        ("Name Length EffectiveLength TPM NumReads", "by Salmon.*NumReads"),
        ("gene_id length effective_length expected_count TPM FPKM", "by RSEM"),
        ("transcript_id length effective_length expected_count TPM FPKM IsoPct", "by RSEM"),
        ("target_id length eff_length est_counts tpm", "by kallisto"),
        ("Gene_ID Start End Coverage FPKM TPM", "by StringTie"),
        ("gene_id unstranded stranded_first stranded_second", "by STAR"),
        ("gene raw_count FPKM TPM", "one sample's"),
        ("N_unmapped 70 70 70", "by STAR"),
        ("TP53 70", "by HTSeq"),
        ("gene baseMean log2FoldChange lfcSE stat pvalue padj", "differential expression"),
        ("gene logFC AveExpr t P.Value adj.P.Val B", "differential expression"),
        ("gene logFC logCPM F PValue FDR", "differential expression"),
        ("gene p_val avg_log2FC pct.1 pct.2 p_val_adj cluster", "differential expression"),
        ("gene sample count", "long form"),
    ],
)
def test_other_tables_are_refused_as_what_they_are(read, headings, cause):
    rows = [headings.split(), *([gene, *"9876543"[: headings.count(" ")]] for gene in GENES)]
    text = "".join("\t".join(row) + "\n" for row in rows)
    with pytest.raises(ValueError, match=cause):
        read(text.replace("\t9\t8\n", "\ts1\t8\n"))


def test_a_summary_of_featurecounts_is_refused(read):
    with pytest.raises(ValueError, match="summary of how reads were assigned"):
        read("Status\ta\tb\nAssigned\t9\t8\nUnassigned_NoFeatures\t1\t2\n")


def test_results_beside_the_samples_are_annotation(read):
    found = read(COUNTS.assign(logFC=1.5, t=2.0, padj=0.1))
    assert_counts(found)
    assert list(found.var) == ["logFC", "t", "padj"]


def test_counts_beside_fpkm_get_a_warning(read):
    with pytest.warns(GradspcaWarning, match="different measures"):
        read(COUNTS.set_axis(["a_count", "b_count", "a_FPKM", "b_FPKM"], axis=1))


@pytest.mark.parametrize("heading", ["sample_id", "Sample", "cell", "barcode", "Patient ID"])
def test_samples_in_rows(read, heading):
    table = COUNTS.T.rename_axis(heading)
    found = read(table.assign(age=[30, 40, 50, 60], site=list("wxyz")))
    assert_counts(found)
    assert found.obs.to_dict("list") == {"age": [30, 40, 50, 60], "site": list("wxyz")}
    assert list(read(table, genes_in_rows=True).obs_names) == GENES


def test_the_names_outweigh_their_heading(read):
    assert_counts(read(COUNTS.rename_axis("sample")))
    with pytest.warns(GradspcaWarning, match="'a1', for samples.*genes_in_rows"):
        assert_counts(read(COUNTS.T))


def test_a_tall_table_of_unknown_names_under_a_heading_of_samples_is_not_guessed(read):
    table = COUNTS.set_axis(list("uvwxyz")).rename_axis("sample_id")
    with pytest.raises(ValueError, match="genes_in_rows"):
        read(table)
    assert read(table, genes_in_rows=False).shape == (6, 4)


@pytest.mark.parametrize(
    "columns",
    [
        {"#chr": "chr1", "start": LENGTHS, "end": LENGTHS, "gene_id": GENES, "values": ()},
        {
            "#Chr": 1,
            "start": 5,
            "end": 6,
            "pid": GENES,
            "gid": SYMBOLS,
            "strand": "+",
            "values": (),
        },
        {"values": (), "gene": GENES},
        {"": range(1, 7), "my genes": GENES, "values": ()},
        {"": [2, 3, 5, 8, 9, 20], "gene_id": GENES, "values": ()},
        {"description": SYMBOLS, "symbol": SYMBOLS, "Ensembl ID": GENES, "values": ()},
    ],
)
def test_genes_that_are_not_in_the_first_column(read, columns):
    assert_counts(read(tabs(**columns), "table.bed.gz"))


def test_regions_and_numeric_ids(read):
    regions = read(tabs(chr="chr1", start=LENGTHS, end=9000, values=()))
    assert regions.var_names[0] == "chr1:4535-9000"
    probes = read(tabs(transcript_cluster_id=LENGTHS, symbol=SYMBOLS, values=()))
    assert (probes.shape, probes.var_names[0]) == ((4, 6), "4535")


def test_gct(read):
    text = "#1.2\n6\t4\n" + tabs(Name=GENES, Description=LENGTHS, values=())
    assert_counts(read(text, "a.gct"))
    assert_counts(read(text, "a.gct", skip_rows=2, annotation="Description"))
    with pytest.raises(ValueError, match="announces 6 genes, but it has 5"):
        read(text.rpartition(GENES[-1])[0], "a.gct")
    header, _, body = tabs(id=GENES, mass=LENGTHS, tag=SYMBOLS, values=()).partition("\n")
    traits = "dose\tna\tna\t1\t2.5\t-666\t4\nsite\tna\tna\tx\tx\ty\ty\n"
    found = read(f"#1.3\n6\t4\t2\t2\n{header}\n{traits}{body}", "a.gct.gz")
    assert_counts(found)
    assert found.var.to_dict("list") == {"mass": LENGTHS, "tag": SYMBOLS}
    np.testing.assert_array_equal(found.obs["dose"], [1, 2.5, np.nan, 4])
    assert found.obs["site"].tolist() == list("xxyy")


SERIES = """!Series_title\t"A study, of 4"
!Series_summary\t"It's "long", and more"

!Sample_title\t"one"\t"two"\t"three"\t"four"
!Sample_geo_accession\t"a1"\t"a2"\t"b1"\t"b2"
!Sample_characteristics_ch1\t"age: 31"\t"age: 42.5"\t"genotype/variation: KO"\t"age: NA"
!Sample_characteristics_ch1\t"genotype/variation: WT"\t"genotype/variation: WT"\t""\t"time: 1:30"
!series_matrix_table_begin
"""


def test_a_table_of_many_cells(read):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 8000)), GENES[:3]).add_prefix("c")
    np.testing.assert_array_equal(read(table).X.T, table)


def test_a_geo_series_matrix(read, tmp_path):
    table, end = (
        COUNTS.to_csv(sep="\t", index_label="ID_REF", quoting=2),
        "!series_matrix_table_end",
    )
    found = read(SERIES + table + end, "GSE1_series_matrix.txt.gz")
    assert_counts(found)
    np.testing.assert_array_equal(found.obs["age"], [31, 42.5, np.nan, np.nan])
    assert found.obs.drop(columns="age").fillna("").to_dict("list") == {
        "title": ["one", "two", "three", "four"],
        "genotype_variation": ["WT", "WT", "KO", ""],
        "time": ["", "", "", "1:30"],
    }
    found.write_h5ad(tmp_path / "a.h5ad")
    with pytest.raises(ValueError, match="cut short"):
        read(SERIES + table)
    with pytest.raises(ValueError, match="supplementary files"):
        read(SERIES + table.partition("\n")[0] + "\n" + end)


def zeros(n_rows, n_columns):
    header = "gene" + "".join(f"\ts{number}" for number in range(n_columns))
    return header + "".join(f"\ng{number}" + "\t0" * n_columns for number in range(n_rows)) + "\n"


@pytest.mark.parametrize("name", ["a.tsv", "a.tsv.gz"])
def test_the_budget(read, name):
    assert read(zeros(100, 50), name, max_memory_gb=40_000e-9).shape == (50, 100)
    with pytest.raises(ValueError, match=r"100 rows of 50 values.*max_memory_gb"):
        read(zeros(100, 50), name, max_memory_gb=39_000e-9)


def test_a_table_far_above_the_budget_is_not_read_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(_rows, "_ENOUGH_TO_ESTIMATE", 10**5)
    (tmp_path / "a.tsv").write_bytes(zeros(20_000, 50).encode() + b"\xff")
    with pytest.raises(ValueError, match="max_memory_gb"):
        gradspca.read(tmp_path / "a.tsv", max_memory_gb=0.001)


def test_reading_holds_little_more_than_the_matrix(tmp_path, monkeypatch):
    monkeypatch.setattr(_rows, "_SAMPLED_CELLS", 1000)
    monkeypatch.setattr(_values, "_CHUNK_CELLS", 1000)
    read = gradspca.read  # Its imports are not measured.
    (tmp_path / "a.tsv").write_text(zeros(300, 300))
    tracemalloc.start()
    try:
        size, peak = read(tmp_path / "a.tsv").X.nbytes, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * size
