"""More components than modules, where X has a high rank and many eigenvalues lie near its cut."""

import numpy as np
import pytest

import gradspca
from gradspca.solvers.default import _polish
from tests.oracles import assert_in_fantope, value_at
from tests.synthetic import modules


def blocks_with_inner_structure(seed):
    rng = np.random.default_rng(seed)
    parts = [
        rng.standard_normal((60, 4)) @ rng.normal([[2], [0], [0], [0]], 0.8, (4, 200))
        for _ in range(3)
    ]
    return np.hstack(parts) + rng.standard_normal((60, 600)) / 2


@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize("seed", [0, 1])
def test_blocks_that_are_polished_apart_join_to_a_certified_point(backend, seed, monkeypatch):
    values, found, parts_of = blocks_with_inner_structure(seed), [], _polish.blocks_of
    monkeypatch.setattr(
        _polish, "blocks_of", lambda *given: found.append(parts_of(*given)) or found[-1]
    )
    fit = gradspca.fit(backend(values), 10, lam=0.7)
    traces = [trace for _, trace in found[-1]]
    assert len(traces) >= 3
    assert sum(traces) == pytest.approx(10)
    factor = np.asarray(fit.factor)
    assert factor.shape[1] > 30
    assert_in_fantope(factor, 10)
    assert value_at(np.corrcoef(values.T), 0.7, factor) >= fit.dual_bound * (1 - 1e-3)


@pytest.mark.usefixtures("quiet")
def test_a_search_that_goes_on_from_its_trials_agrees_with_a_fresh_fit(monkeypatch):
    monkeypatch.setattr("gradspca.solvers._lam_search._COSTLY", 0)
    values = blocks_with_inner_structure(2)
    found = gradspca.fit(values, 6, n_selected=300)
    fresh = gradspca.fit(values, 6, lam=found.lam)
    assert len(found.selected) == pytest.approx(300, rel=0.05)
    assert max(found.objective, fresh.objective) <= min(found.dual_bound, fresh.dual_bound)
    assert np.sum(found.support & fresh.support) >= 0.95 * np.sum(found.support | fresh.support)


@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize("seed", range(3))
def test_six_samples_take_hundreds_of_steps(seed):
    assert gradspca.fit(modules(6, 1500, [], seed), 5, lam=0.96, max_iter=1500).converged
