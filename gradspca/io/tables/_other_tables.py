"""Tables that are mistaken for an expression matrix, each refused as what it is."""

import re

from gradspca._messages import term, warn
from gradspca.io import _headings as known
from gradspca.io.tables._rows import Row

# For each tool, headings that only it writes, and its column of counts or abundance.
_QUANTIFIERS = {
    "Salmon": ({"effectivelength", "tpm", "numreads"}, "NumReads"),
    "RSEM": ({"expectedcount", "tpm", "fpkm"}, "expected_count"),
    "kallisto": ({"estcounts", "tpm"}, "est_counts"),
    "StringTie": ({"coverage", "fpkm", "tpm"}, "TPM"),
    "StringTie, for Ballgown": ({"tname", "cov", "fpkm"}, "FPKM"),
    "Cufflinks": ({"fpkm", "fpkmconflo"}, "FPKM"),
    "STAR": ({"unstranded", "strandedfirst", "strandedsecond"}, "unstranded"),
}
_MEASURES = r"(?:raw|read|expected|est|normali[sz]ed)?_?(count|tpm|fpkm|rpkm|cpm)s?"
_MEASURE = re.compile(rf"{_MEASURES}|(num)?reads|scaledestimate|unstranded|forward|reverse")
_MEASURE_IN_NAME = re.compile(rf"(?:^|[\W_]){_MEASURES}(?:$|[\W_])", re.I)
_FEWEST_SAMPLES, _HEADER_ROWS, _MOST_MEASURES = 3, 10, 30


def refuse_one_sample(head: list[Row], annotation: tuple[str, ...]) -> None:
    """Its columns are measures of one sample. Whoever names the others as annotation knows it."""
    first = head[0] if head else []
    # STAR repeats the count of unmapped reads for each way of reading the strand.
    if len(first) == 4 and first[0] == "N_unmapped" and len(set(first[1:])) == 1:
        raise _one_sample("STAR", "the column that suits the library's strand")
    for row in (x for x in head[:_HEADER_ROWS] if len(x) <= _MOST_MEASURES):
        keys = {known.key(cell) for cell in row if cell not in annotation}
        for tool, (telling, column) in _QUANTIFIERS.items():
            if telling <= keys:
                raise _one_sample(tool, f"the column {column}")


def refuse_headless_sample(n_columns: int, header: bool | None) -> None:
    """One column of counts without a header is what HTSeq writes."""
    if n_columns == 1 and header is None:
        raise _one_sample("HTSeq or a like tool", "the counts")


def refuse_other_kinds(headings: Row, samples: Row) -> None:
    """Judge a table by all its headings, and by those that would be taken for samples."""
    if len(samples) > 1 and all(known.is_a(_MEASURE, x) for x in samples):
        raise _one_sample("", f"one of the columns {samples[:4]}")
    if len(samples) >= _FEWEST_SAMPLES:
        return
    patterns = (known.P_VALUES, known.FOLD_CHANGES)
    tests = [x for x in headings if any(known.is_a(pattern, x) for pattern in patterns)]
    if tests := [x for x in tests if x not in samples]:
        raise ValueError(
            f"it holds the results of a test for differential expression ({', '.join(tests[:3])}), "
            "not a value for each sample. Read the table of counts or expression that was tested."
        )
    of_samples = [x for x in headings if known.is_a(known.SAMPLE_IDS, x) and x not in samples]
    of_genes = [x for x in headings if known.is_a(known.IDS, x) or known.is_a(known.SYMBOLS, x)]
    if of_samples and of_genes and samples:
        raise ValueError(
            f"it is in long form, with a row for each {of_genes[0]!r} and {of_samples[0]!r}. Pivot "
            "it to a row for each gene and a column for each sample."
        )


def refuse_summary(counters: Row) -> None:
    """For a table that has no genes beside these."""
    if counters:
        raise ValueError(
            f"it is a summary of how reads were assigned ({', '.join(counters[:2])}), without "
            "genes. Read the table of counts that was written beside it."
        )


def warn_of_mixed_measures(samples: Row) -> None:
    """Providers put the counts and the FPKM of every sample side by side."""
    examples = {m[1].lower(): x for x in samples if (m := _MEASURE_IN_NAME.search(x))}
    if len(examples) > 1:
        warn(
            f"Columns such as {' and '.join(map(repr, examples.values()))} look like different "
            f"measures, but each was read as a sample. Name those of all but one measure with "
            f"{term('annotation')}."
        )


def _one_sample(tool: str, column: str) -> ValueError:
    return ValueError(
        f"it is one sample's quantification{tool and f' by {tool}'}, not a table of "
        f"samples. Join {column} from every sample's file into one table, for instance with "
        "tximport or edgeR::readDGE in R, and read that."
    )
