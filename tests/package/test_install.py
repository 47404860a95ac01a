"""The package as a user gets it, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gradspca

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[2]
PYTHON_FIT = """
import gradspca
print(gradspca.__file__)
print(len(gradspca.fit(gradspca.datasets.myoblasts(), 3, lam=0.4).selected))
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def expected():
    return gradspca.fit(gradspca.datasets.myoblasts(), 3, lam=0.4)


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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(repository, expected, source, tmp_path):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement)
    place, count = run(sys.executable, "-c", PYTHON_FIT, cwd=site).splitlines()
    assert Path(place).is_relative_to(site)
    assert int(count) == len(expected.selected)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_remotes_installs_an_r_package_that_gives_the_same_loadings(repository, expected, tmp_path):
    code = f"""
    .libPaths(c("{tmp_path}", .libPaths()))
    remotes::install_git("{repository.as_uri()}", git = "external", dependencies = FALSE)
    result <- gradspca::fit(gradspca::myoblasts(), 3, lambda = 0.4)
    stopifnot(startsWith(reticulate::import("gradspca")$`__file__`, "{tmp_path}"))
    writeBin(as.vector(t(result$rotation)), "loadings.bin")
    """
    # Without a version, remotes asks bioconductor.org for one.
    settings = os.environ | {"RETICULATE_PYTHON": sys.executable, "R_BIOC_VERSION": "3.16"}
    run("Rscript", "-e", code, cwd=tmp_path, env=settings)
    loadings = np.fromfile(tmp_path / "loadings.bin").reshape(-1, 3)
    np.testing.assert_array_equal(loadings != 0, expected.loadings != 0)
    np.testing.assert_allclose(loadings, expected.loadings, atol=1e-6)


def test_the_demo_prints_modules_and_saves_a_figure(tmp_path):
    output = run(sys.executable, ROOT / "examples" / "demo.py", tmp_path / "demo.png")
    assert "HMGCS1" in output
    assert "(converged)" in output
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
