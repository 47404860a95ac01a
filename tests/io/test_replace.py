"""A write that fails leaves the older file, and nothing else."""

import errno

import pytest

import gradspca

WRITERS = {
    "m.zip": lambda found, path: found.save(path),
    "m.gmt": lambda found, path: found.to_gmt(path),
    "m.html": lambda found, path: gradspca.report(found, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk(found, name, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / name).write_text("older")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        WRITERS[name](found, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]
