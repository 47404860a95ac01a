"""A dual point for a solution that came without one."""

from gradspca.linalg._arrays import Array, clip, namespace
from gradspca.linalg._eigen import column_norms

_STEPS = 30  # Each costs about as much as a step of the method.
_CLEARLY_NON_ZERO = 0.01  # Of the largest entry of X.
_CLEARLY_PRESENT = 0.05  # An eigenvalue of X.


def dual_for(block: Array, factor: Array, lam: float) -> Array:
    """The U that comes nearest to proving X = factor factor' optimal.

    At the optimum, U is lam times the sign of each non-zero entry of X, and S - U maps the range of
    X into itself. Accelerated projected steps move the other entries toward that.
    """
    xp, norms = namespace(block), column_norms(factor)
    present = norms**2 >= min(_CLEARLY_PRESENT, float(xp.max(norms)) ** 2)
    vectors, solution = factor[:, present] / norms[present], factor @ factor.T
    is_fixed = xp.abs(solution) > _CLEARLY_NON_ZERO * xp.max(solution)
    fixed = lam * xp.sign(solution)
    dual = ahead = xp.where(is_fixed, fixed, clip(block, lam))
    for step in range(_STEPS):
        images = (block - ahead) @ vectors
        spill = (images - vectors @ (vectors.T @ images)) @ vectors.T
        moved = xp.where(is_fixed, fixed, clip(ahead + spill + spill.T, lam))
        dual, ahead = moved, moved + step / (step + 3) * (moved - dual)
    return dual
