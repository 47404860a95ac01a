import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gradspca._progress import ignore_progress
from gradspca.covariance import _packed
from gradspca.covariance._scan import Scan, TooManyPairsError


def root_with_pairs_at(floor, n, seed, zeros=0.0, p=4099):
    """Unit rows, among them copies, opposites, and pairs barely above the floor."""
    rng = np.random.default_rng(seed)
    rows = rng.exponential(size=(p, n)) if zeros else rng.standard_normal((p, n))
    rows[:, 2:] *= rng.random((p, n - 2)) >= zeros
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    first, other = rows[:300], rows[300:600]
    other -= first * (first * other).sum(axis=1, keepdims=True)
    other /= np.linalg.norm(other, axis=1, keepdims=True)
    sizes = np.r_[np.ones(20), np.full(280, floor + 1e-4)][:, None] * rng.choice([-1, 1], (300, 1))
    rows[300:600] = sizes * first + np.sqrt(1 - sizes**2) * other
    return rng.permutation(rows).astype(np.float32)


@settings(max_examples=12, deadline=None)
@given(st.floats(0.7, 0.99), st.integers(100, 250), st.integers(0, 99), st.sampled_from([0, 0.5]))
def test_no_pair_is_lost_to_the_rounding(floor, n, seed, zeros):
    root = root_with_pairs_at(floor, n, seed, zeros)
    pairs = _packed.scan_packed(root, Scan(floor, np.float32, np.inf, ignore_progress))
    S = np.triu(root @ root.T, k=1)
    rows, columns = np.sort([pairs.rows, pairs.columns], axis=0)
    found = set(zip(rows, columns, strict=True))
    assert len(found) == len(rows) >= 300
    assert found >= set(zip(*np.nonzero(np.abs(S) > floor + 1e-5), strict=True))
    np.testing.assert_allclose(pairs.values, S[rows, columns], atol=1e-5)
    assert pairs.largest == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("n", [24, 28, 40])
def test_few_samples(n):
    root = root_with_pairs_at(0.92, n, seed=n)
    pairs = _packed.scan_packed(root, Scan(0.92, np.float32, np.inf, ignore_progress))
    found = set(zip(*np.sort([pairs.rows, pairs.columns], axis=0), strict=True))
    assert found >= set(zip(*np.nonzero(np.abs(np.triu(root @ root.T, 1)) > 0.92001), strict=True))


@pytest.mark.parametrize("is_shortened", [False, True], ids=["correlations", "covariances"])
def test_genes_that_follow_a_trend_to_every_degree_keep_their_pairs(is_shortened):
    rng = np.random.default_rng(0)
    root = rng.standard_normal((6000, 26))
    root += rng.standard_t(2, (6000, 2)) @ rng.standard_normal((2, 26)) / 3
    root -= root.mean(axis=1, keepdims=True)
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    root = (root * rng.uniform(1 - 0.05 * is_shortened, 1, (6000, 1))).astype(np.float32)
    rounded = _packed._round_for(root, 0.92)
    assert rounded.angles[-1] - rounded.angles[0] > 3 * np.arccos(0.92)
    pairs = _packed.scan_packed(root, Scan(0.92, np.float32, np.inf, ignore_progress))
    found = set(zip(*np.sort([pairs.rows, pairs.columns], axis=0), strict=True))
    assert found >= set(zip(*np.nonzero(np.abs(np.triu(root @ root.T, 1)) > 0.92001), strict=True))


def test_an_opposite_gene_hides_none_of_those_packed_with_it():
    # A negative top lane makes the whole number negative, which shifts the bits of the others.
    root = root_with_pairs_at(0.8, 100, seed=0)
    root[4], root[5] = root[0], -root[0]
    for lane in range(3):
        order = np.r_[0, np.arange(14, 269), np.roll([4, 1, 2], lane), 5]
        rounded = _packed._round(root[order], np.zeros(260), 50.0, 1024)[0]
        near, far = rounded.may_matter(slice(0, 256), 0.8)
        assert near[0]
        assert {256 + lane, 256 + 3} <= set(far)


def test_genes_that_round_as_badly_as_possible_are_kept():
    n, root = 100, root_with_pairs_at(0.8, 100, seed=0)
    share = np.linspace(0.05, 0.95, 1000)[:, None]
    # Between two patterns of signs, some rows fall half-way between whole numbers throughout.
    one, other = np.resize([1, -1], n) / np.sqrt(n), np.resize([1, 1, -1, -1], n) / np.sqrt(n)
    root[:1000:10] = (np.sqrt(share) * one + np.sqrt(1 - share) * other)[::10]
    pairs = _packed.scan_packed(root, Scan(0.8, np.float32, np.inf, ignore_progress))
    assert len(pairs.values) >= np.count_nonzero(np.abs(np.triu(root @ root.T, k=1)) > 0.80001)


@pytest.mark.parametrize("floor", [0.1, 0.9999], ids=["rules-out-little", "finds-nothing"])
def test_the_plain_scan_takes_over(floor):
    root = np.random.default_rng(0).standard_normal((4099, 100), np.float32)
    root -= root.mean(axis=1, keepdims=True)
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    assert _packed.scan_packed(root, Scan(floor, np.float32, np.inf, ignore_progress)) is None


def test_it_stops_at_too_many_pairs():
    with pytest.raises(TooManyPairsError):
        _packed.scan_packed(
            root_with_pairs_at(0.8, 100, seed=0), Scan(0.8, np.float32, 50, ignore_progress)
        )
