"""Bad input gets an error that names the cause and the remedy."""

import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData

import gradspca


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    "wrap", [lambda frame: frame, AnnData, lambda frame: frame.astype("Float64")]
)
def test_missing_values_are_named_and_counted(frame, value, wrap):
    broken = frame.copy()
    broken.loc["s7", "g3"] = broken.loc["s2", "g90"] = value
    with pytest.raises(ValueError, match=r"2 missing or infinite values.*gene 'g3', sample 's7'"):
        gradspca.fit(wrap(broken), 2, lam=0.5)


@pytest.mark.parametrize("wrap", [np.asarray, sp.csr_array, np.ma.masked_invalid])
def test_missing_values_without_names_are_placed(frame, wrap):
    broken = frame.to_numpy(copy=True)
    broken[7, 3] = np.nan
    with pytest.raises(ValueError, match="gene at index 3, sample at index 7"):
        gradspca.fit(wrap(broken), 2, lam=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 0}, "n_components must be a whole number, 1 or more, but it is 0"),
        ({"n_components": 2.5}, "n_components .* 2.5"),
        ({"n_components": 121}, "n_components is 121, but there are only 120 genes"),
        ({"n_components": True}, "n_components .* True"),
        ({"lam": -0.1}, "lam must be a number, 0 or more, but it is -0.1"),
        ({"lam": np.nan}, "lam .* nan"),
        ({"lam": "0.5"}, "lam .* '0.5'"),
        ({"lam": 0.5, "n_selected": 20}, "lam or n_selected, not both"),
        ({"n_selected": 2}, "n_selected must be a whole number, 5 or more"),
        ({"n_selected": 500}, "n_selected is 500"),
        ({"lamda": 0.5}, "lamda"),
        ({"solver": "pgg"}, "solver must be one of auto, ppg.*'pgg'"),
        ({"solver": "admm", "mu": 3}, "no such penalty"),
        ({"mu": 0}, "mu must be a number above 0"),
        ({"step": 0.1}, "the default solver finds its own"),
        ({"lam": 0.1, "solver": "admm", "max_memory_gb": 1e-3}, "or the default solver"),
        ({"scale": "False"}, "scale must be True or False"),
        ({"tol": 0}, "tol must be at least"),
        ({"max_iter": 0}, "max_iter"),
        ({"random_state": -1}, "random_state"),
        ({"device": "gpu"}, 'device must be "cpu", "cuda"'),
        ({"layer": "counts"}, "applies to an AnnData"),
        ({"mask": [True, False]}, "one Boolean for each of the 120 genes"),
        ({"mask": np.arange(120)}, "one Boolean"),
        ({"mask": "variable"}, "genes have the columns"),
        ({"mask": np.zeros(120, bool)}, "only 0 genes"),
    ],
)
def test_bad_options(frame, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gradspca.fit(frame, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(group="case"), "Column 'group' does not hold numbers"),
        (lambda frame: frame.assign(group=pd.Categorical([1, 2] * 30)), "Column 'group'"),
        (lambda frame: frame.iloc[:1], "at least 2 samples, but the data has 1 sample"),
        (lambda frame: frame.iloc[:0], "at least 2 samples"),
        (lambda frame: frame.iloc[:, :0], "only 0 genes"),
        (lambda frame: frame["g0"], "Expected a matrix"),
        (lambda frame: frame.to_numpy() * 1j, "Expected real numbers"),
        (lambda frame: frame * 1e200, "overflows"),
        (lambda frame: frame * 0, "only 0 genes to fit, leaving out masked and constant"),
        (lambda frame: "counts.csv", "open that with gradspca.read"),
    ],
)
def test_bad_data(frame, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gradspca.fit(change(frame), 2, lam=0.5)


@pytest.mark.parametrize(
    ("S", "message"),
    [
        (np.ones((3, 4)), "square, but it is 3 x 4"),
        (np.array([[1, 0.5], [0.2, 1]]), "symmetric.* 0.5 and 0.2"),
        (np.array([[1, np.nan], [np.nan, 1]]), "2 missing or infinite values"),
        (np.diag([1.0, -1]), "negative variance -1"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["b", "a"]), "different names"),
    ],
)
def test_bad_covariances(S, message):
    with pytest.raises(ValueError, match=message):
        gradspca.fit_covariance(S, 1, lam=0.1)


def test_a_missing_layer_lists_the_others(frame):
    with pytest.raises(ValueError, match=r"layer='log' .* \['raw'\]"):
        gradspca.fit(AnnData(frame, layers={"raw": frame}), layer="log")


def test_cuda_without_a_gpu(frame, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "device_count", lambda: 0)
    with pytest.raises(RuntimeError, match=r"0 CUDA devices.*pip install"):
        gradspca.fit(frame, device="cuda")


def test_cuda_without_torch(frame, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"needs torch.*pip install"):
        gradspca.fit(frame, device="cuda")
