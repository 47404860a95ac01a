"""Checking the arguments of a fit."""

from dataclasses import dataclass

from gradspca._arguments import (
    check_choice,
    check_flag,
    check_number,
    check_positive,
    check_seed,
    check_whole,
)
from gradspca._messages import counted, term

_GENES_PER_COMPONENT = 50
DEFAULT_ITERATIONS = {"ppg": 20_000, "subgradient": 2000, "adam": 2000, "admm": 2000}
_SMALLEST_TOL = 1e-10


@dataclass(frozen=True)
class Options:
    """What both fitting functions take, checked."""

    n_components: int
    lam: float | None
    n_selected: int | None
    solver: str
    mu: float | None
    step: float | None
    deflate: bool
    tighten: bool
    tol: float
    max_iter: int
    max_memory_gb: float
    progress: bool | None
    random_state: int

    def check_against(self, n_genes: int) -> None:
        """Refuse counts that the usable genes cannot meet."""
        for name in ("n_components", "n_selected"):
            value = getattr(self, name)
            if value is not None and value > n_genes:
                raise ValueError(
                    f"{term(name)} is {value:,}, but there are only {counted(n_genes, 'gene')} to "
                    f"fit, leaving out masked and constant ones. Lower it, or fit more genes."
                )

    def wanted_genes(self, n_genes: int) -> int:
        """The count that the search for lam aims at."""
        default = min(_GENES_PER_COMPONENT * self.n_components, n_genes // 2)
        return self.n_selected or max(default, self.n_components)


def check_options(
    n_components: object,
    *,
    lam: object = None,
    n_selected: object = None,
    solver: object = "auto",
    mu: object = None,
    step: object = None,
    deflate: object = False,
    tighten: object = False,
    tol: object = 1e-3,
    max_iter: object = None,
    max_memory_gb: object = 4.0,
    progress: object = None,
    random_state: object = 0,
) -> Options:
    """Refuse what is wrong whatever the data."""
    if lam is not None and n_selected is not None:
        raise ValueError(
            f"Give {term('lam')} or {term('n_selected')}, not both (got {lam} and {n_selected}). "
            f"{term('n_selected')} searches for a {term('lam')}."
        )
    d, algorithm = check_whole("n_components", n_components, 1), _algorithm(solver, mu, step)
    max_iter = DEFAULT_ITERATIONS[algorithm] if max_iter is None else max_iter
    tols = f"at least {_SMALLEST_TOL} and below 1"
    return Options(
        n_components=d,
        lam=None if lam is None else check_lam(lam),
        n_selected=None if n_selected is None else check_whole("n_selected", n_selected, d),
        solver=algorithm,
        mu=None if mu is None else check_positive("mu", mu),
        step=None if step is None else check_positive("step", step),
        deflate=check_flag("deflate", deflate),
        tighten=check_flag("tighten", tighten),
        tol=check_number("tol", tol, tols, lambda x: _SMALLEST_TOL <= x < 1),
        max_iter=check_whole("max_iter", max_iter, 1),
        max_memory_gb=check_positive("max_memory_gb", max_memory_gb),
        progress=None if progress is None else check_flag("progress", progress),
        random_state=check_seed(random_state),
    )


def check_lam(lam: object) -> float:
    """A penalty."""
    return check_number("lam", lam, "a number, 0 or more", lambda x: x >= 0)


def _algorithm(solver: object, mu: object, step: object) -> str:
    name = check_choice("solver", solver, ["auto", *DEFAULT_ITERATIONS]).replace("auto", "ppg")
    if name == "admm" and mu is not None:
        raise ValueError(f'mu is {mu}, but solver "admm" has no such penalty. Leave mu out.')
    if name == "ppg" and mu is None and step is not None:
        raise ValueError(
            f"step is {step}, but the default solver finds its own. Leave step out, or give mu or "
            "another solver."
        )
    return name
