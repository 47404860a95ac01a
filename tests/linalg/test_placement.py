import numpy as np
import pytest
import scipy.sparse as sp

import gradspca
from tests.synthetic import modules

torch = pytest.importorskip("torch")

TORCH = "cpu:0"  # With a number it is torch's.


class LikeCuda(torch.overrides.TorchFunctionMode):
    """Refuses to mix tensors with arrays, which only torch on the CPU allows. Counts the copies."""

    copies = 0

    def __torch_function__(self, op, _, args=(), kwargs=None):
        assert op is not torch.Tensor.__array__
        self.copies += op in (torch.Tensor.cpu, torch.as_tensor)
        values = args[::2] if op is torch.Tensor.__setitem__ else args
        if op not in (torch.as_tensor, torch.Tensor.__getitem__):
            assert not any(isinstance(x, np.ndarray) for x in (*values, *(kwargs or {}).values()))
        return op(*args, **(kwargs or {}))


@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize(
    ("shape", "sizes", "options"),
    [
        ((40, 2500), [500, 200], {"lam": 0.7}),
        ((40, 2500), [500, 200], {"n_selected": 600}),
        ((40, 2500), [500, 200], {"lam": 0.7, "nonnegative": True}),
        ((40, 900), [500, 200], {"lam": 0.5}),
        ((1000, 900), [500, 200], {"lam": 0.6}),
        ((40, 200), [30, 20], {"lam": 0.6, "solver": "admm"}),
    ],
)
def test_a_set_moves_to_the_device_as_it_grows(shape, sizes, options, monkeypatch):
    monkeypatch.setattr("gradspca.linalg._arrays.FEWEST_ON_DEVICE", 400)
    values = modules(*shape, sizes, seed=0).to_numpy()
    expected = gradspca.fit(values, 3, **options)
    with LikeCuda():
        fit = gradspca.fit(values, 3, device=TORCH, **options)
    assert fit.converged
    assert np.sum(fit.support & expected.support) >= 0.9 * np.sum(fit.support | expected.support)
    if "lam" in options:
        assert max(fit.objective, expected.objective) <= min(fit.dual_bound, expected.dual_bound)


def test_steps_on_few_genes_do_not_wait_for_the_device():
    values = modules(40, 1500, [60, 40], seed=0)
    with LikeCuda() as brief:
        gradspca.fit(values, 3, device=TORCH, lam=0.7, tol=0.01)
    with LikeCuda() as long:
        fit = gradspca.fit(values, 3, device=TORCH, lam=0.7, tol=1e-6)
    assert 0 < brief.copies == long.copies < fit.n_iter


@pytest.mark.parametrize("hold", [np.array, np.float32, np.int16, sp.csr_array, sp.csc_array])
def test_many_samples_are_multiplied_on_the_device(hold, monkeypatch):
    monkeypatch.setattr("gradspca.data._stored._BLOCK_ENTRIES", 3000)
    values = (10 * modules(500, 30, [8, 5], seed=0).to_numpy()).round()
    held = hold(values)
    with LikeCuda() as device:
        fit = gradspca.fit(held, 2, lam=0, device=TORCH)
    assert device.copies > 5
    assert fit.objective == pytest.approx(
        np.linalg.eigvalsh(np.corrcoef(values.T))[-2:].sum(), 1e-12
    )
    np.testing.assert_array_equal(held.toarray() if sp.issparse(held) else held, values)


@pytest.mark.parametrize("shape", [(60, 1500), (3000, 200)])
@pytest.mark.parametrize("hold", [np.array, sp.csr_array])
def test_a_search_seldom_waits_for_the_device(shape, hold, monkeypatch):
    monkeypatch.setattr("gradspca.data._stored._BLOCK_ENTRIES", 100_000)
    monkeypatch.setattr("gradspca.modules.search._held._MOST_SAMPLES", 1000)
    values = hold(modules(*shape, [40, 20, 10], seed=0).to_numpy().clip(0))
    batch = np.arange(shape[0]) % 2 == 0
    expected = gradspca.discover_modules(values, covariates=batch)
    with LikeCuda() as device:
        found = gradspca.discover_modules(values, covariates=batch, device=TORCH)
    assert len(found) == 3
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-3)
    assert device.copies <= 150


@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize(
    "call",
    [
        lambda x: gradspca.discover_modules(x).transform(x),
        lambda x: gradspca.discover_modules({"a": x[:700], "b": x[700:]}).scores,
        lambda x: gradspca.discover_modules(x, correlation="spearman", mask=np.arange(60) < 50).kme,
        lambda x: gradspca.fit(x, 2, lam=0.2, deflate=True).scores,
        lambda x: gradspca.fit(x, 2, lam=0.2, correlation="bicor").scores,
        lambda x: gradspca.stability(x, 1, lam=0.2, n_subsamples=2),
        lambda x: gradspca.prepare_counts((x * 3).round(), recipe="umi", verbose=False).sum(axis=0),
    ],
)
def test_a_long_tensor_gives_what_an_array_gives(call, monkeypatch):
    monkeypatch.setattr("gradspca.data._stored._BLOCK_ENTRIES", 10_000)
    monkeypatch.setattr("gradspca.data._on_device._BLOCK_ENTRIES", 30_000)
    counts = np.random.default_rng(0).poisson(np.exp(modules(1400, 60, [12, 8], seed=0) - 1))
    values = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 100)
    expected, tensor = call(values), torch.from_numpy(values)
    with LikeCuda(), torch.device("meta"):
        found = call(tensor)
    np.testing.assert_allclose(np.ravel(found), np.ravel(expected), atol=2e-3)
