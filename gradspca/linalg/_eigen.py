"""Leading eigenpairs of a symmetric operator, improved from a guess."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import eigh, get_blas_funcs, lapack

from gradspca._types import Array, Floats
from gradspca.linalg._arrays import like, namespace, precision_of, roundoff, to_host, zeros
from gradspca.linalg._threads import inner_products, product

Operator: TypeAlias = Callable[[Array], Array]

_NEARLY_FULL = 16  # A basis this near the whole space costs as much as a full decomposition.
_HOST_SIZE = 700
_RESTARTS = 4
_CLEARANCE = 0.005
_WELL_CLEAR = 1.15
_WELL_CONDITIONED = 0.05  # Columns this independent lose no digits to one pass.
_TINY = 1e-18  # Its square is still a normal float32.
_STEPS = 16
_NUDGE = 0.1  # The weight of a random part in each start, so that no eigenvector stays hidden.
_MOST_RESTARTS = 100


class Ritz(NamedTuple):
    """Approximate eigenpairs, largest first, and the lowest value that was seen on the way.

    The values lie below the true ones, so they bound nothing from above.
    """

    values: Floats
    vectors: Array
    lowest: float


def eigenpairs(matrix: Array, count: int) -> Ritz:
    """The leading pairs of a dense matrix. A small one goes straight to LAPACK on the host."""
    if len(matrix) > _HOST_SIZE:
        xp = namespace(matrix)
        values, vectors = xp.linalg.eigh(matrix)
        values, leading = to_host(values), xp.flip(vectors[:, -count:], axis=1) * 1
    else:
        decompose = lapack.ssyevd if precision_of(matrix) is np.float32 else lapack.dsyevd
        values, vectors, failed = decompose(to_host(matrix), lower=1)
        if failed:
            raise np.linalg.LinAlgError("The eigenvalues did not converge.")
        leading = like(vectors[:, ::-1][:, :count].copy(), matrix)
    return Ritz(values[::-1][:count].astype(np.float64), leading, float(values[0]))


def leading_eigenvectors(matrix: Floats, d: int) -> Floats:
    """The leading d eigenvectors of a dense symmetric matrix."""
    size = len(matrix)
    return np.asarray(eigh(matrix, subset_by_index=(size - d, size - 1))[1][:, ::-1])


def column_norms(vectors: Array) -> Array:
    """The length of each column."""
    xp = namespace(vectors)
    return xp.sqrt(xp.einsum("ij,ij->j", vectors, vectors))


def random_vectors(rng: np.random.Generator, count: int, template: Array) -> Array:
    """Gaussian columns as long as the template's, drawn on the host so that devices agree."""
    return like(rng.standard_normal((len(template), count), np.float32), template)


def orthonormal_in_order(vectors: Array) -> Array:
    """Gram-Schmidt by Cholesky: far faster than QR, for columns that are nearly orthogonal."""
    upper, failed = lapack.dpotrf(to_host(inner_products(vectors, vectors)))
    if failed:
        return namespace(vectors).linalg.qr(vectors)[0]
    return product(vectors, like(lapack.dtrtri(upper)[0], vectors))


def outside_of(basis: Array, vectors: Array) -> Array:
    """What is left of the vectors once an orthonormal basis is projected out."""
    return vectors - product(basis, inner_products(basis, vectors))


def extension(basis: Array, candidates: Array) -> Array:
    """Orthonormal columns for what the candidates add to an orthonormal basis."""
    fresh = outside_of(basis, candidates)
    fresh /= column_norms(fresh) + _TINY
    # What is left may be rounding error that lies in the basis, and only now can that be seen.
    fresh = outside_of(basis, fresh)
    sizes, rotation, _ = eigenpairs(inner_products(fresh, fresh), fresh.shape[1])
    sizes = sizes[sizes > 1000 * roundoff(precision_of(basis))]
    fresh = product(fresh, rotation[:, : len(sizes)] / like(np.sqrt(sizes), basis))
    if np.all(sizes > _WELL_CONDITIONED):
        return fresh
    return orthonormal_in_order(outside_of(basis, fresh))


def krylov(
    times: Operator, basis: Array, images: Array, seeds: Array, depth: int, count: int
) -> tuple[Ritz, Array]:
    """The leading pairs within an orthonormal basis and a block Krylov space from the seeds.

    Takes the operator's images of the basis, and returns those of the new vectors.
    """
    xp, size = namespace(basis), len(basis)
    if size <= max(basis.shape[1] + depth * seeds.shape[1], count) + _NEARLY_FULL:
        basis, depth = like(np.eye(size), basis), 0
        images = times(basis)
    for _ in range(depth):
        fresh = extension(basis, seeds)
        if not fresh.shape[1]:
            break
        seeds = times(fresh)
        basis, images = xp.concat([basis, fresh], axis=1), xp.concat([images, seeds], axis=1)
    small = eigenpairs(inner_products(basis, images), count)
    return small._replace(vectors=product(basis, small.vectors)), product(images, small.vectors)


def improve_pairs(times: Operator, guess: Array, extra: int, rng: np.random.Generator) -> Ritz:
    """The leading pairs, after a few Krylov restarts from a guess and `extra` random vectors."""
    xp = namespace(guess)
    start = extension(guess[:, :0], xp.concat([guess, random_vectors(rng, extra, guess)], axis=1))
    ritz, images = Ritz(np.zeros(0), start, 0.0), times(start)
    for _ in range(_RESTARTS):
        ritz, images = krylov(times, ritz.vectors, images, images, 2, start.shape[1])
    return ritz


def power_steps(times: Operator, vectors: Array, images: Array, shifts: Sequence[float]) -> Ritz:
    """Ritz values on the vectors, and the vectors after a power step for each shift.

    `images` is the operator times the vectors, so the first step needs no further product.
    """
    small = eigenpairs(inner_products(vectors, images), vectors.shape[1])
    # Kept clear of every Ritz value, the shifts leave the columns independent.
    highest = small.lowest - _CLEARANCE * float(np.abs(small.values).max())
    first, *others = (min(shift, highest) for shift in shifts)
    vectors = product(images - first * vectors, small.vectors / like(small.values - first, vectors))
    # Vectors that stand this far above the others converge soon enough without further steps.
    slow = slice(
        int(np.count_nonzero(small.values - first > _WELL_CLEAR * (highest - first))), None
    )
    for shift in others if slow.start < len(small.values) else ():
        rest = vectors[:, slow] * 1
        vectors[:, slow] = (times(rest) - shift * rest) / like(small.values[slow] - shift, rest)
    return small._replace(vectors=orthonormal_in_order(vectors))


class Extremes(NamedTuple):
    """The two values, and their unit vectors as the columns lowest and highest."""

    lowest: float
    highest: float
    vectors: Array


def rough_extremes(matrix: Array, guess: Array | None, rng: np.random.Generator) -> Extremes:
    """A few products' worth, which is enough to follow a matrix that changes little."""
    start = random_vectors(rng, 1, matrix)[:, 0] * (_NUDGE / len(matrix) ** 0.5)
    return _chain(matrix, start if guess is None else start + guess[:, 0] + guess[:, 1], _STEPS)


def extremes(matrix: Array) -> Extremes:
    """Restarted until both values have settled."""
    found = _chain(matrix, random_vectors(np.random.default_rng(0), 1, matrix)[:, 0], 4 * _STEPS)
    for _ in range(_MOST_RESTARTS):
        last, found = found, _chain(matrix, found.vectors[:, 0] + found.vectors[:, 1], 4 * _STEPS)
        change = abs(found.highest - last.highest) + abs(found.lowest - last.lowest)
        if change <= 100 * roundoff(precision_of(matrix)) * max(found.highest, -found.lowest):
            break
    return found


def _operator(matrix: Array) -> Operator:
    """A product with one vector waits on memory, and BLAS need read only one triangle."""
    if not isinstance(matrix, np.ndarray):
        return lambda vector: matrix @ vector
    return partial(get_blas_funcs("symv", [matrix]), 1.0, np.ascontiguousarray(matrix).T)


def _chain(matrix: Array, vector: Array, steps: int) -> Extremes:
    xp, steps = namespace(matrix), min(steps, len(matrix))
    basis, images = zeros((steps, len(matrix)), matrix), zeros((steps, len(matrix)), matrix)
    count, floor, times = 0, 0.0, _operator(matrix)
    while count < steps and (norm := float(vector @ vector) ** 0.5) > floor:
        basis[count] = vector / norm
        images[count] = vector = times(basis[count])
        floor = max(floor, 100 * roundoff(precision_of(matrix)) * float(vector @ vector) ** 0.5)
        count += 1
        for _ in range(2):
            vector = vector - (basis[:count] @ vector) @ basis[:count]
    small = eigenpairs(basis[:count] @ images[:count].T, count)
    ends = xp.stack([small.vectors[:, -1], small.vectors[:, 0]], axis=1)
    return Extremes(small.lowest, float(small.values[0]), basis[:count].T @ ends)
