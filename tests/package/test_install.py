"""The package as a user gets it, away from the checkout."""

import os
import re
import sys
import tarfile
import tomllib
from pathlib import Path

import numpy as np
import pytest

import gradspca
from tests.processes import needs_r, run

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[2]
PYTHON_REPORT = """
import gradspca
gradspca.report(gradspca.discover_modules(gradspca.datasets.myoblasts()), "report.html")
print(gradspca.__file__)
print(len(gradspca.fit(gradspca.datasets.myoblasts(), 3, lam=0.4).selected))
"""
R_REPORT = """
cells <- gradspca::myoblasts()
gradspca::report(gradspca::discover_modules(cells), "report.html")
writeBin(as.vector(t(gradspca::fit(cells, 3, lambda = 0.4)$rotation)), "loadings.bin")
stopifnot(identical(citation("gradspca")[[2]]$doi, "10.1093/biomet/asac041"))
cat(reticulate::import("gradspca")$`__file__`)
"""


@pytest.fixture(scope="module")
def expected():
    return gradspca.fit(gradspca.datasets.myoblasts(), 3, lam=0.4)


def assert_reported(folder, place):
    assert Path(place.strip()).resolve().is_relative_to(folder.resolve())
    assert "HMGCS1" in (folder / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", folder)
    run(*git, "--git-dir", folder / ".git", "--work-tree", ROOT, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "-m", "Copy", cwd=folder)
    run(*git, "reset", "--hard", cwd=folder)
    return folder


@pytest.fixture
def clone(repository, tmp_path):
    """As git writes it on Windows."""
    settings = ["-c", "core.symlinks=false", "-c", "core.autocrlf=true"]
    run("git", *settings, "clone", repository, tmp_path / "clone")
    return tmp_path / "clone"


def test_the_repository_holds_no_link(repository):
    modes = {line.split()[0] for line in run("git", "ls-files", "-s", cwd=repository).splitlines()}
    assert modes <= {"100644", "100755"}


def test_one_version_is_declared():
    for name, key in [("DESCRIPTION", "Version"), ("CITATION.cff", "version")]:
        assert f"\n{key}: {gradspca.__version__}\n" in (ROOT / name).read_text("utf-8")


def test_r_asks_for_the_declared_python_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    asked = re.findall(r'"([\w-]+>=[\d.]+)"', (ROOT / "R" / "python.R").read_text("utf-8"))
    assert "numpy>=2.0" in asked
    assert set(asked) <= set(project["dependencies"])


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(repository, clone, expected, source, tmp_path):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, clone)
        (requirement,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement)
    place, count = run(sys.executable, "-c", PYTHON_REPORT, cwd=site).splitlines()
    assert_reported(site, place)
    assert int(count) == len(expected.selected)


@needs_r
@pytest.mark.parametrize("source", ["clone", "tarball", "local", "git"])
def test_r(repository, clone, expected, source, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    settings = os.environ | {
        "R_LIBS": os.pathsep.join([str(library), os.environ.get("R_LIBS", "")]),
        "RETICULATE_PYTHON": sys.executable,
        "R_BIOC_VERSION": "3.16",  # Without one, remotes asks bioconductor.org.
    }
    package = clone
    if source == "tarball":
        run("R", "CMD", "build", "--no-build-vignettes", clone, cwd=tmp_path, env=settings)
        (package,) = tmp_path.glob("*.tar.gz")
        with tarfile.open(package) as archive:
            top = {Path(member.name).parts[1] for member in archive if member.isfile()}
        assert (
            " ".join(sorted(top))
            == "DESCRIPTION LICENSE NAMESPACE NEWS.md R gradspca inst man tests vignettes"
        )
    remotes = {
        "git": f"install_git('{repository.as_uri()}', git = 'external'",
        "local": f"install_local('{clone.as_posix()}'",
    }
    if source in remotes:
        code = f"remotes::{remotes[source]}, dependencies = FALSE, force = TRUE)"
        run("Rscript", "-e", code, env=settings)
    else:
        run("R", "CMD", "INSTALL", package, env=settings)

    (tmp_path / "report.R").write_text(R_REPORT)
    assert_reported(library, run("Rscript", tmp_path / "report.R", cwd=library, env=settings))
    loadings = np.fromfile(library / "loadings.bin").reshape(-1, 3)
    np.testing.assert_array_equal(loadings != 0, expected.loadings != 0)
    np.testing.assert_allclose(loadings, expected.loadings, atol=1e-6)


def test_the_demo_prints_modules_and_saves_a_figure(tmp_path):
    output = run(sys.executable, ROOT / "examples" / "demo.py", tmp_path / "demo.png")
    assert "HMGCS1" in output
    assert "(converged)" in output
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
