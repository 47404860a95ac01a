"""ZIP archives of a JSON header and arrays, as docs/formats.md specifies."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gradspca._arguments import check_save_path

Arrays: TypeAlias = dict[str, NDArray[Any]]
PathLike: TypeAlias = str | os.PathLike[str]

_HEADER = "header.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError)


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
    """Write beside `path` and then rename, so that a failure leaves any older file whole."""
    path = check_save_path(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            pack(file, kind, header, arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
    source = path if isinstance(path, BytesIO) else Path(path).expanduser()
    label = "What is stored" if isinstance(path, BytesIO) else path
    try:
        with zipfile.ZipFile(source) as archive:
            header = json.loads(archive.read(_HEADER))
            found = {known.name: known for known in (FIT, MODULES, CHECKPOINT)}[header["format"]]
            if found in kinds and header["version"] <= found.version:
                names = (name for name in archive.namelist() if name.endswith(".npy"))
                read = np.lib.format.read_array
                yield header, {name[:-4]: read(archive.open(name)) for name in names}
                return
    except _DAMAGE as error:
        raise ValueError(
            f"{label} is not a whole gradspca {noun} ({error}). It may be truncated, or "
            "another kind of file. Copy it again, or save it again."
        ) from error
    if found not in kinds:
        raise ValueError(f"{label} is a {found.noun}, not a {kinds[0].noun}. Use {found.reader}.")
    raise ValueError(
        f"{label} has format version {header['version']}, and this gradspca reads up to "
        f"{found.version}. Upgrade gradspca to open it."
    )
