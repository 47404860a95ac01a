"""Checking the arguments of a fit."""

from dataclasses import dataclass

from gradspca._arguments import check_choice, check_flag, check_number, check_seed, check_whole
from gradspca._messages import counted, term

_GENES_PER_COMPONENT = 50
_SOLVERS = {"auto": "ppg", "ppg": "ppg"}
_SMALLEST_TOL = 1e-10


@dataclass(frozen=True)
class Options:
    """What both fitting functions take, checked."""

    n_components: int
    lam: float | None
    n_selected: int | None
    solver: str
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
    lam: object,
    n_selected: object,
    solver: object,
    tol: object,
    max_iter: object,
    max_memory_gb: object,
    progress: object,
    random_state: object,
) -> Options:
    """Refuse what is wrong whatever the data."""
    if lam is not None and n_selected is not None:
        raise ValueError(
            f"Give {term('lam')} or {term('n_selected')}, not both (got {lam} and {n_selected}). "
            f"{term('n_selected')} searches for a {term('lam')}."
        )
    d = check_whole("n_components", n_components, 1)
    return Options(
        n_components=d,
        lam=None
        if lam is None
        else check_number("lam", lam, "a number, 0 or more", lambda x: x >= 0),
        n_selected=None if n_selected is None else check_whole("n_selected", n_selected, d),
        solver=_SOLVERS[check_choice("solver", solver, _SOLVERS)],
        tol=check_number(
            "tol", tol, f"at least {_SMALLEST_TOL} and below 1", lambda x: _SMALLEST_TOL <= x < 1
        ),
        max_iter=check_whole("max_iter", max_iter, 1),
        max_memory_gb=check_number(
            "max_memory_gb", max_memory_gb, "a number above 0", lambda x: x > 0
        ),
        progress=None if progress is None else check_flag("progress", progress),
        random_state=check_seed(random_state),
    )
