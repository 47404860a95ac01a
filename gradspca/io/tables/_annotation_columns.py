"""The columns whose headings say that they describe the rows, be they numbers or text."""

import re

import numpy as np

from gradspca._messages import term, warn
from gradspca._types import Floats
from gradspca.io import _headings as known
from gradspca.io.tables._name_columns import Column
from gradspca.io.tables._numbers import Kind, Marks, kind_of

# Labels and places have no decimals, so a column of that name which has them is a sample.
_LABELS = (known.IDS, known.CHROMOSOME, known.START, known.END, known.GENE_FACTS)
# These hold words, so over numbers they name a sample: MGI is a sequencer, and PID a disease.
_OF_WORDS = re.compile(r"mgi|hugo|official|external|pid|type|title|location|notes?")
_OF_FEATURECOUNTS = ("chr", "start", "end", "strand")
# Of the measures that proteomics tools write for every sample, the most processed comes first.
_ABUNDANCES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"Reporter.intensity.corrected.\d.*",
        r"LFQ.intensity..+|.+.MaxLFQ.Intensity",
        r"Intensity..+|.+(?<!unique)(?<!total).Intensity",
        r"Abundances?\W+Normalized\W.+",
        r"Abundance\W.+",
    )
]


def known_annotation(columns: list[Column], genes_in_rows: bool) -> list[Column]:
    """Some headings count only beside others."""
    if not genes_in_rows:
        # The fly has genes called rin and run.
        facts = [x for x in columns if x.is_a(known.SAMPLE_FACTS, known.SAMPLE_IDS)]
        return [x for x in facts if x.heading != "run"] + [x for x in columns if x.heading == "RIN"]
    patterns = _measures_among(columns)
    return [
        x
        for x in columns
        if x.is_a(*patterns, *_LABELS, known.SYMBOLS, known.ROW_NUMBERS)
        and _describes_genes(x, patterns)
    ]


def other_measures(columns: list[Column]) -> list[Column]:
    """In a table of proteins with several measures for each sample, all but the abundance."""
    if not any(x.is_a(known.PROTEIN_MEASURES) for x in columns):
        return []
    for pattern in _ABUNDANCES:
        if len(samples := [x.heading for x in columns if pattern.fullmatch(x.heading)]) > 1:
            warn(
                f"Took the {len(samples)} columns such as {samples[0]!r} for the samples, and all "
                f"others for annotation. To read others, name these with {term('annotation')}. "
                "Zeros, decoys and contaminants are as in the file."
            )
            return [x for x in columns if x.heading not in samples]
    return []


def _measures_among(columns: list[Column]) -> list[re.Pattern[str]]:
    patterns = [known.GENE_MEASURES, known.PROTEIN_MEASURES, known.SUMMARIES]
    telling = (known.CHROMOSOME, known.SUMMARIES, known.P_VALUES, known.FOLD_CHANGES)
    found = [x for x in columns if x.is_a(*telling)]
    if any(x.is_a(known.CHROMOSOME) for x in found):
        patterns.append(known.POSITION)
    if any(x.is_a(known.SUMMARIES) for x in found):
        patterns.append(known.SPREADS)
    # Without a p-value, many columns of fold changes are the samples.
    if any(x.is_a(known.P_VALUES) for x in found):
        patterns += [known.P_VALUES, known.FOLD_CHANGES]
        # B and F are statistics, unless the samples go by letters.
        if all(x.heading.lower() != "a" for x in columns):
            patterns.append(known.STATISTICS)
    elif sum(x.is_a(known.FOLD_CHANGES) for x in found) == 1:
        patterns.append(known.FOLD_CHANGES)
    return patterns


def _describes_genes(column: Column, measures: list[re.Pattern[str]]) -> bool:
    """Unless its cells show it to be a sample with an unlucky name."""
    if column.heading.lower() == "gc":
        # Also gastric cancer or a germinal centre, whose values are no share or percentage.
        values = _numbers(column)
        return not ((values > 100).any() or ((values > 1) & (values < 10)).any())
    if column.key == "fdr":  # Also a first-degree relative.
        return not (_numbers(column) > 1).any()
    if column.is_a(*measures) or column.heading.lower() in _OF_FEATURECOUNTS:
        return True
    kinds = set(map(kind_of, column.cells))
    if column.is_a(*_LABELS) and not column.is_a(_OF_WORDS):
        return Kind.WORD in kinds or not (_numbers(column) % 1 > 0).any()
    if column.is_a(known.SYMBOLS, _OF_WORDS):
        return Kind.WORD in kinds or Kind.NUMBER not in kinds
    return column.counts_rows or column.key.startswith("unnamed")


def _numbers(column: Column) -> Floats:
    """Roughly, since the marks are not known yet. 1,234 is taken as whole."""
    cells = [
        re.sub(r"(?<!^0),(?=\d{3}(?!\d))", "", cell).replace(",", ".") for cell in column.cells
    ]
    return np.nan_to_num(Marks().to_floats(cells))
