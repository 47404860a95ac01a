"""One flipped bit gives the identical object, or an error that says the file is damaged."""

import zipfile
from io import BytesIO
from pathlib import Path

import anndata
import numpy as np
import pytest

import gradspca
from gradspca.results._archive import CHECKPOINT, FIT, MODULES, read_archive

TESTS = Path(__file__).parents[1]
RELEASED = [
    "results/fit_version_1.zip",
    "results/modules_version_1.zip",
    "online/checkpoint_version_1.zip",
]


def flipped(whole, place, bit):
    return whole[:place] + bytes([whole[place] ^ (1 << bit)]) + whole[place + 1 :]


def contents(saved):
    with read_archive(BytesIO(saved), FIT, MODULES, CHECKPOINT) as (header, arrays):
        return repr(header), {name: (x.dtype, x.shape, x.tobytes()) for name, x in arrays.items()}


def flips(whole):
    """Every bit of a late directory entry and of the end record, and a sample of the others."""
    last = whole.rfind(b"PK\x01\x02")
    start = whole.rfind(b"PK\x01\x02", 0, last)
    member = zipfile.ZipFile(BytesIO(whole)).infolist()[1].header_offset
    places = [*range(start, last), *range(len(whole) - 22, len(whole))]
    rng = np.random.default_rng(0)
    others = [*range(member, member + 150), *rng.integers(len(whole), size=50)]
    return [(place, bit) for place in places for bit in range(8)] + [
        (place, rng.integers(8)) for place in others
    ]


@pytest.mark.parametrize("name", RELEASED)
def test_a_flipped_bit_changes_nothing_or_is_refused(name):
    whole = (TESTS / name).read_bytes()
    expected, refusals = contents(whole), []
    for place, bit in flips(whole):
        try:
            assert contents(flipped(whole, place, bit)) == expected, (place, bit)
        except ValueError as error:
            refusals.append(str(error))
    assert all("damaged" in refusal for refusal in refusals)


@pytest.mark.parametrize("offset", [-13, 8], ids=["comment length", "name"])
def test_a_fit_never_loads_without_its_center(reference, tmp_path, offset):
    reference.save(tmp_path / "fit.zip")
    whole = (tmp_path / "fit.zip").read_bytes()
    name = b"fitted.npy" if offset < 0 else b"center.npy"
    (tmp_path / "fit.zip").write_bytes(flipped(whole, whole.rfind(name) + offset, 6))
    with pytest.raises(ValueError, match="damaged"):
        gradspca.load(tmp_path / "fit.zip")


def test_damage_inside_an_h5ad_is_found():
    cells = anndata.read_h5ad(TESTS / "released/84a332c/cells.h5ad")
    slot = next(slot for slot in cells.uns.values() if "fit" in slot)
    slot["fit"][slot["fit"].tobytes().rfind(b"center.npy") + 8] ^= 64
    with pytest.raises(ValueError, match="damaged"):
        gradspca.tl.stored_fit(cells)


def test_a_missing_file_is_not_called_damaged(tmp_path):
    with pytest.raises(FileNotFoundError):
        gradspca.load(tmp_path / "absent.zip")
