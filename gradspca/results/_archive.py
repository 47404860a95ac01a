"""ZIP archives of a JSON header and arrays, as docs/formats.md specifies."""

import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gradspca.io._write import replacing

Arrays: TypeAlias = dict[str, NDArray[Any]]
PathLike: TypeAlias = str | os.PathLike[str]

_HEADER = "header.json"
_DAMAGE = (zipfile.BadZipFile, KeyError, ValueError, TypeError)
# A changed flag or offset makes zipfile try a password, another compression or an impossible seek.
_UNREADABLE = (zlib.error, lzma.LZMAError, EOFError, OSError, OverflowError, RuntimeError)
# The record that ends a ZIP file: its mark, its count of members, and its most bytes from the end.
_END_MARK, _END_COUNT, _END_REACH = b"PK\x05\x06", slice(10, 12), 22 + 0xFFFF
_BLOCK = 1 << 20


class Format(NamedTuple):
    """A kind of file, its newest version, what to call it and what opens it."""

    name: str
    version: int
    noun: str
    reader: str
    compression: int


FIT = Format("gradspca-fit", 1, "fit", "gradspca.load", zipfile.ZIP_DEFLATED)
MODULES = Format("gradspca-modules", 1, "set of modules", "gradspca.load", zipfile.ZIP_DEFLATED)
CHECKPOINT = Format("gradspca-online", 1, "checkpoint", "OnlineFantopePCA.load", zipfile.ZIP_STORED)


def write_archive(path: PathLike, kind: Format, header: Mapping[str, Any], arrays: Arrays) -> None:
    """A failure leaves any older file whole."""
    with replacing(path) as file:
        pack(file, kind, header, arrays)


def pack(file: BinaryIO, kind: Format, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write the archive to an open file."""
    text = json.dumps({"format": kind.name, "version": kind.version, **header}, default=str)
    with zipfile.ZipFile(file, "w", kind.compression) as archive:
        archive.writestr(_HEADER, text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def read_archive(
    path: PathLike | BytesIO, *kinds: Format
) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The header and the arrays. A part that the caller finds missing counts as damage too."""
    noun = " or ".join(kind.noun for kind in kinds)
    source = path if isinstance(path, BytesIO) else Path(path).expanduser().open("rb")
    label = "What is stored" if isinstance(path, BytesIO) else path
    try:
        with source, _verified(source) as archive:
            header = json.loads(archive.read(_HEADER))
            found = {known.name: known for known in (FIT, MODULES, CHECKPOINT)}[header["format"]]
            if found in kinds and header["version"] <= found.version:
                names = (name for name in archive.namelist() if name.endswith(".npy"))
                read = np.lib.format.read_array
                yield header, {name[:-4]: read(archive.open(name)) for name in names}
                return
    except _DAMAGE as error:
        raise ValueError(
            f"{label} is not a whole gradspca {noun} ({error}). It is damaged or truncated, or "
            "another kind of file. Copy it again, or save it again."
        ) from error
    if found not in kinds:
        raise ValueError(f"{label} is a {found.noun}, not a {kinds[0].noun}. Use {found.reader}.")
    raise ValueError(
        f"{label} has format version {header['version']}, and this gradspca reads up to "
        f"{found.version}. Upgrade gradspca to open it."
    )


def _verified(file: BinaryIO) -> zipfile.ZipFile:
    """The archive, once every member is known to be there and to match its checksum."""
    try:
        archive = zipfile.ZipFile(file)
        # zipfile checks a name on opening and a checksum at the end, so NumPy would parse first.
        for member in archive.infolist():
            with archive.open(member) as content:
                while content.read(_BLOCK):
                    pass
    except _UNREADABLE as error:
        raise zipfile.BadZipFile(error) from error
    # A changed length in the directory hides the members after it, and zipfile does not count.
    file.seek(max(file.seek(0, os.SEEK_END) - _END_REACH, 0))
    tail = file.read()
    written = int.from_bytes(tail[tail.rfind(_END_MARK, 0, -18) :][_END_COUNT], "little")
    if written != len(archive.infolist()):
        raise zipfile.BadZipFile(f"it lists {len(archive.infolist())} of its {written} parts")
    return archive
