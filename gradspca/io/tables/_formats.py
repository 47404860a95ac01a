"""Tables whose first rows lay them out: GCT, and GEO's series matrix."""

import re
from collections import defaultdict
from itertools import islice

from gradspca.io.tables._layout import Layout
from gradspca.io.tables._rows import Row, Rows, trimmed

_GCT_VERSIONS = ("#1.2", "#1.3")
_GCT_MISSING = ("na", "-666")
_GEO_BEGIN, _GEO_END = "!series_matrix_table_begin", "!series_matrix_table_end"
_GEO_FIELD = re.compile(
    r"!Sample_(title|source_name|organism|description|platform_id|characteristics)(_ch\d+)?"
)


def declared_layout(rows: Rows, head: list[Row]) -> Layout | None:
    """The layout, if the rows are in one of these formats."""
    if len(head) > 2 and head[0][0] in _GCT_VERSIONS and head[1][0].isdigit():
        return _gct(rows, head)
    if head and head[0][0].lower().startswith(("!series_", "!sample_")):
        return _series_matrix(head)
    return None


def _gct(rows: Rows, head: list[Row]) -> Layout:
    """The second row counts genes and samples, and in version 1.3 the fields of each."""
    counts, headings = " ".join(head[1]).split(), head[2]
    if len(counts) not in (2, 4) or not all(map(str.isdigit, counts)):
        raise ValueError(f"the second line of a GCT has 2 or 4 counts, not {counts[:5]}. Mend it.")
    n_genes, n_samples, n_gene_fields, n_sample_fields = [*map(int, counts), 1, 0][:4]
    if (found := len(headings) - 1 - n_gene_fields) != n_samples:
        raise ValueError(
            f"its second line announces {n_samples:,} samples, but its header has {found:,}. "
            "Mend that line."
        )
    start = 3 + n_sample_fields
    fields = map(trimmed, islice(rows, 3, start))
    traits = {row[0]: ["" if x in _GCT_MISSING else x for x in row] for row in fields}
    return Layout(headings, start, traits, n_leading=1 + n_gene_fields, n_rows=n_genes)


def _series_matrix(head: list[Row]) -> Layout:
    top = next((i for i, row in enumerate(head) if not row[0].startswith("!")), len(head))
    if len(head) < top + 2 or head[top + 1][0] == _GEO_END:
        raise ValueError(
            "it is a GEO series matrix without values, as those of sequencing studies are. Read "
            "the table of counts among the series' supplementary files."
        )
    headings = head[top]
    traits: dict[str, Row] = defaultdict(lambda: [""] * len(headings))
    accessions = next((row for row in head if row[0] == "!Sample_geo_accession"), headings)
    places = _places(accessions, headings)
    for row in head[:top]:
        if field := _GEO_FIELD.fullmatch(row[0]):
            for place, cell in zip(places, row[1:], strict=False):
                if cell and place:
                    label, value = _labelled(cell, *field.groups(""))
                    traits[label][place] = "; ".join(filter(None, [traits[label][place], value]))
    end = _GEO_END if head[top - 1][0] == _GEO_BEGIN else None
    return Layout(headings, top + 1, dict(traits), n_leading=1, end=end)


def _places(accessions: Row, headings: Row) -> list[int | None]:
    """The column of each sample that is described, in case some were moved or deleted."""
    places = {name: place for place, name in enumerate(headings) if place}
    if accessions is headings or places.keys().isdisjoint(accessions):
        return list(range(1, len(headings)))
    return [places.get(name) for name in accessions[1:]]


def _labelled(cell: str, field: str, channel: str) -> tuple[str, str]:
    """A characteristic names itself in each cell, since samples list theirs in any order."""
    label, colon, value = cell.partition(":")
    if field != "characteristics" or not colon:
        label, value = field, cell
    # A column of .h5ad cannot have a slash in its name.
    return label.strip().replace("/", "_") + channel.replace("_ch1", ""), value.strip()
