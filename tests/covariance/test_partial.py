"""Partial correlations and nearest neighbours, against least squares and a full sort."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from gradspca.covariance._given import cache_if_faster
from gradspca.covariance._nearest import nearest_by_half, nearest_by_rows
from gradspca.covariance._operator import Root
from gradspca.covariance._partial import PartialCorrelations
from gradspca.covariance._rare_genes import root_of
from gradspca.covariance._sampled import sampled_covariance
from gradspca.data._reader import Reader
from tests.synthetic import modules


@pytest.mark.parametrize("kind", ["dense", "sparse", "held"])
def test_they_are_the_correlations_of_residuals(kind):
    values = modules(450, 300, [20, 10], seed=0).to_numpy().clip(0)
    unit = (values - values.mean(axis=0)) / values.std(axis=0) / len(values) ** 0.5
    basis = np.linalg.qr(unit[:, [0, 25]]).Q
    residuals = unit - basis @ (basis.T @ unit)
    left = np.setdiff1d(np.arange(300), [0, 25])
    expected = np.corrcoef(residuals[:, left].T)

    reader = Reader(sp.csc_array(values) if kind == "sparse" else values, np.arange(300))
    covariance = sampled_covariance(reader.standardised(scale=True), None)
    if kind == "held":
        covariance = cache_if_faster(covariance, len(values), np.float32, 1e9)
        assert covariance.matrix.dtype == np.float32
    first, second = basis.T @ unit
    partial = PartialCorrelations.given(covariance, first[None], np.float32)
    partial = partial.without(second[None] * partial.scales)

    assert not partial.scales[[0, 25]].any()
    np.testing.assert_allclose(partial.blocks([left])[0], expected, atol=1e-5)
    weights = np.zeros((2, 300))
    weights[:, left[[3, 40]]] = [[1, 2], [0, 1]]
    for rows in (weights, sp.csr_array(weights)):
        products = partial.times(rows)[:, left]
        np.testing.assert_allclose(products, weights[:, left] @ expected, atol=1e-5)
    near = partial.nearest(20)
    np.testing.assert_allclose(
        np.sort(near.values)[left, -4:], np.sort(expected)[:, -5:-1], atol=1e-5
    )
    assert near.squares == pytest.approx((expected**2).sum() - len(left), rel=1e-4)


@settings(max_examples=25)
@given(st.integers(5, 700), st.sampled_from([1, 2, 6]), st.integers(0, 99), st.booleans())
def test_every_row_has_its_largest_entries_also_among_ties(size, digits, seed, by_half):
    rng = np.random.default_rng(seed)
    matrix = rng.uniform(-0.5, 0.5, (size, size)).round(digits)
    scales = np.where(np.arange(size) < 5, 1, rng.choice([0, 0.5, 1], size, p=[0.1, 0.2, 0.7]))
    matrix = (matrix + matrix.T + np.eye(size)) * np.outer(scales, scales)
    count = min(9, size - 1)
    given = lambda *at: matrix[at[0]][:, at[1]].copy(), np.flatnonzero(scales), size, count
    near, values, squares = (
        nearest_by_half(*given, (32, 48)) if by_half else nearest_by_rows(*given)
    )
    np.fill_diagonal(matrix, 0)
    rows = np.arange(size)[:, None]
    np.testing.assert_allclose(matrix[rows, near][values > 0], values[values > 0], atol=1e-7)
    assert all(len(set(x[y > 0])) == np.sum(y > 0) for x, y in zip(near, values, strict=True))
    np.testing.assert_allclose(np.sort(values), np.sort(matrix.clip(0))[:, -count:], atol=1e-5)
    assert squares == pytest.approx((matrix**2).sum())


@pytest.mark.parametrize("hold", [np.array, sp.csc_array])
def test_skipping_the_zeros_of_rare_genes_changes_no_product(hold):
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(-2, 1, 500), (600, 500)).astype(float) + np.eye(600, 500)
    basis = np.linalg.qr(np.column_stack([np.ones(600), rng.random((600, 2))])).Q[:, 1:]
    reader = Reader(hold(values), np.arange(500)).standardised(scale=True)
    residuals = reader.block() - basis @ (basis.T @ reader.block())
    plain = Root(np.ascontiguousarray(residuals.T, np.float32), (residuals**2).sum(axis=0))
    root = root_of(plain, reader, basis, reader.detections())
    assert root is not plain
    partial, expected = (
        PartialCorrelations.given(root, np.zeros((0, 500)), np.float32),
        np.corrcoef(residuals.T),
    )
    weights = rng.random((7, 500)) * (rng.random((7, 500)) < 0.05)
    for rows in (weights, sp.csr_array(weights)):
        np.testing.assert_allclose(partial.times(rows), weights @ expected, atol=1e-5)
    formed = partial.of_own_samples(plain.genes * partial.scales[:, None], 1e9).covariance
    np.testing.assert_allclose(formed.matrix, expected, atol=1e-5)
