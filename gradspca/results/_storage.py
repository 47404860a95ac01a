"""A result's record as the header and the arrays of an archive."""

from io import BytesIO
from typing import Any

from gradspca.results._archive import Arrays, Format, PathLike, read_archive
from gradspca.results._labels import decode_labels, encode_labels
from gradspca.results._record import Record, Result, axes_of, from_record, record_of


def archive_parts(result: Any) -> tuple[Record, Arrays]:
    """The rows of each DataFrame are named under `labels`, and its columns under their axis."""
    header, arrays = record_of(result), Arrays()
    header["labels"] = {}
    for name, axes in axes_of(result).items():
        if (values := header.pop(name)) is None:
            continue
        arrays[name] = values
        if len(axes) == 2:
            header["labels"][name] = encode_labels(getattr(result, name).index)
            header[axes[1]] = getattr(result, name).columns.tolist()
    return header, arrays


def read_result(kind: type[Result], layout: Format, path: PathLike | BytesIO) -> Result:
    """A saved result of one kind."""
    with read_archive(path, layout) as (header, arrays):
        return from_archive_parts(kind, header, arrays)


def from_archive_parts(kind: type[Result], header: Record, arrays: Arrays) -> Result:
    """The inverse of `archive_parts`."""
    record, labels = header | arrays, dict(header)
    for name, axes in axes_of(kind).items():
        # An array that has labels must be there, even if its field has a default.
        if levels := header["labels"].get(name):
            record[name], labels[axes[0]] = arrays[name], decode_labels(levels)
    return from_record(kind, record, labels)
