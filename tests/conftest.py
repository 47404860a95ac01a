import os
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import settings

import gradspca
from tests.synthetic import modules

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(params=["numpy", "torch", "torch-meta"])
def backend(request, monkeypatch):
    """Turns an array into the input of one back end.

    With the default device set to `meta`, a tensor that is made without naming a device holds no
    data, so it fails here as it would beside a GPU. Small problems are sent to the device too.
    """
    if request.param == "numpy":
        yield lambda array: array
        return
    torch = pytest.importorskip("torch")

    monkeypatch.setattr("gradspca.linalg._arrays.FEWEST_ON_DEVICE", 0)
    torch.set_default_device("meta" if request.param == "torch-meta" else None)
    yield lambda array: torch.tensor(array, device="cpu")
    torch.set_default_device(None)


@pytest.fixture
def quiet():
    """Ignores remarks on the data. A fit that does not converge is still an error."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    warnings.simplefilter("error", gradspca.ConvergenceWarning)


@pytest.fixture(scope="session")
def frame():
    """60 samples of 120 genes, of which the first 12, the next 8 and the next 5 are modules."""
    return modules(60, 120, [12, 8, 5], seed=1)


@pytest.fixture(scope="session")
def reference(frame):
    return gradspca.fit(frame, 3, lam=0.5)


@pytest.fixture(scope="session")
def found(frame):
    return gradspca.discover_modules(frame)


@pytest.fixture(scope="session")
def cortex_folder():
    folder = Path(os.environ.get("GRADSPCA_DATA") or "missing") / "cortex"
    if not (folder / "counts.tsv.gz").exists():
        pytest.skip("GRADSPCA_DATA does not name a folder with the cortex study")
    return folder
