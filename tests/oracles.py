"""Answers that share no code with the package."""

import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
from scipy import stats


def sdp_optimum(S, d, lam):
    """The optimum, by an interior-point method."""
    unit, X = np.abs(S).max(), cp.Variable(S.shape, PSD=True)
    objective = cp.Maximize(cp.trace(S / unit @ X) - lam / unit * cp.sum(cp.abs(X)))
    # A trace of 1 implies the upper limit, and a needless constraint can stall the solver.
    limits = [np.eye(len(S)) - X >> 0] if d > 1 else []
    problem = cp.Problem(objective, [*limits, cp.trace(X) == d])
    with warnings.catch_warnings():
        # Said when it stalls just short of its own 1e-8. The tests would notice a real error.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        return problem.solve(solver=cp.CLARABEL) * unit


def nonnegative_optimum(S, d, lam):
    unit, X = np.abs(S).max(), cp.Variable(S.shape, PSD=True)
    objective = cp.Maximize(cp.sum(cp.multiply((S - lam) / unit, X)))
    problem = cp.Problem(objective, [np.eye(len(S)) - X >> 0, cp.trace(X) == d, X >= 0])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        return problem.solve(solver=cp.CLARABEL) * unit


def value_at(S, lam, factor):
    X = factor @ factor.T
    return (S * X).sum() - lam * np.abs(X).sum()


def assert_in_fantope(factor, d):
    weights = np.linalg.eigvalsh(factor.T @ factor)
    assert weights.max() <= 1 + 1e-9
    assert abs(weights.sum() - d) <= 1e-9


def assert_same_fit(found, expected, atol=1e-9):
    np.testing.assert_array_equal(found.loadings != 0, expected.loadings != 0)
    np.testing.assert_allclose(found.loadings, expected.loadings, rtol=0, atol=atol)


def assert_identical(found, expected):
    for name, value in vars(expected).items():
        other = getattr(found, name)
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(other, value, check_exact=True)
        else:
            np.testing.assert_array_equal(other, value)


def gene_sets(fit):
    """Each component's genes."""
    return [set(genes.index) for genes in fit.top_genes(None).values()]


def module_sets(modules):
    """Each module's genes, in no order."""
    return set(map(frozenset, modules.genes.values()))


def dense_frame(adata, layer=None):
    """As `to_df`, which from anndata 0.14 keeps sparse values sparse."""
    frame = adata.to_df(layer)
    return pd.DataFrame(frame.to_numpy(), frame.index, frame.columns)


def assert_as_saved(one, other, **tolerance):
    """Equal tables, though a name that pandas 2 saved as an object is a `str` in pandas 3."""

    def as_objects(labels):
        return labels.astype(object) if labels.dtype.name == "str" else labels

    one, other = (
        table.set_axis(as_objects(table.index)).set_axis(as_objects(table.columns), axis=1)
        for table in (one, other)
    )
    pd.testing.assert_frame_equal(one, other, **tolerance)


def biweight_midcorrelation(X):
    """By the formula in Langfelder and Horvath (2012), with at most 10% of outliers on a side."""
    columns = []
    for x in np.asarray(X).T:
        mad, a = stats.median_abs_deviation(x), x - np.median(x)
        u = a / (9 * mad) if mad else a
        low, high = np.quantile(u, [0.1, 0.9])
        u = u / np.where(u < 0, max(1, -2 * low), max(1, 2 * high))
        a = a * (1 - u**2) ** 2 * (abs(u) < 1) if mad else x - x.mean()
        columns.append(a / np.linalg.norm(a))
    return np.array(columns) @ np.array(columns).T
