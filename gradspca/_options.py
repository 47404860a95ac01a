"""The options of a fit: each with its default, its check and a line of help, declared once.

The scikit-learn estimator inherits them, and the command line makes its flags from them. `fit` in
Python and in R names them in its signature, which a test holds to this declaration.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from gradspca._arguments import (
    Seed,
    check_choice,
    check_flag,
    check_non_negative,
    check_number,
    check_positive,
    check_seed,
    check_whole,
)
from gradspca._messages import counted, setting, term

Check: TypeAlias = Callable[[str, Any], Any]  # From a name and a value to the value that is used.
Declared = TypeVar("Declared")

_DEFAULT_STEPS = {"ppg": 20_000, "subgradient": 2000, "adam": 2000, "admm": 2000}
_GENES_PER_COMPONENT = 50
_SMALLEST_TOL = 1e-10


def option(default: Any, check: Check | None, summary: str = "") -> Any:
    """Declare one. Without a `check`, it is checked where it meets the data."""
    return field(default=default, metadata={"check": check, "summary": summary})


def _check_tol(name: str, value: object) -> float:
    wanted = f"at least {_SMALLEST_TOL} and below 1"
    return check_number(name, value, wanted, lambda x: _SMALLEST_TOL <= x < 1)


def _check_solver(name: str, value: object) -> str:
    return check_choice(name, value, ["auto", *_DEFAULT_STEPS]).replace("auto", "ppg")


_check_count = partial(check_whole, least=1)
_check_correlation = partial(check_choice, choices=["pearson", "spearman", "bicor"])
_check_missing = partial(check_choice, choices=["refuse", "impute"])


@dataclass(frozen=True, kw_only=True, eq=False)
class RecordedOptions:
    """Those that a `Fit` keeps, and so its archive, `uns`, the JSON and R's list too.

    A result that was saved before an option existed takes its default, which must therefore mean
    what was done then.
    """

    layer: str | None = option(None, None, "the layer or assay, if not X, logcounts or the first")
    correlation: str = option("pearson", _check_correlation, "pearson, spearman or bicor")
    missing: str = option("refuse", _check_missing, "refuse missing values, or impute them")
    solver: str = option("auto", _check_solver, "auto, ppg, subgradient, adam or admm")
    nonnegative: bool = option(False, check_flag, "allow no negative loadings")
    deflate: bool = option(False, check_flag, "find the components one at a time")
    tighten: bool = option(False, check_flag, "refit the loadings on their genes")
    check_input: bool = option(True, check_flag, "refuse raw counts, and a transposed table")
    tol: float = option(1e-3, _check_tol, "the largest gap to accept")


@dataclass(frozen=True, eq=False)
class Options(RecordedOptions):
    """All of them. `fit` says what each means. A method here would be public in `FantopePCA`."""

    n_components: int = option(5, _check_count, "the number of components")
    _: KW_ONLY
    lam: float | None = option(
        None, check_non_negative, "the penalty; between 0 and 1 for correlations"
    )
    n_selected: int | None = option(None, _check_count, "genes wanted, if not 50 a component")
    scale: bool = option(True, check_flag, "fit correlations rather than covariances")
    mask: Any = option(None, None, "a Boolean column that marks the genes to fit")
    mu: float | None = option(None, check_positive, "a finite penalty for leaving the Fantope")
    step: float | None = option(None, check_positive, "the first step size of the gradient solvers")
    max_iter: int | None = option(None, _check_count, "the most steps at one penalty")
    max_seconds: float | None = option(None, check_positive, "stop by then, with a true bound")
    max_memory_gb: float = option(4.0, check_positive, "the memory that the fit may add")
    device: Any = option(None, None, "cpu or cuda")
    progress: bool | None = option(None, check_flag, "show a bar")
    random_state: Seed = option(0, lambda _, seed: check_seed(seed), "seeds the starting vectors")


def as_in_fit(name: str) -> Any:
    """Declare an option that `fit` has too."""
    declared = next(entry for entry in fields(Options) if entry.name == name)
    return field(default=declared.default, metadata=declared.metadata)


@dataclass(frozen=True, kw_only=True, eq=False)
class ModuleOptions:
    """Those of `discover_modules`, which says what each means."""

    n_modules: int | None = option(None, _check_count, "keep at most so many, the most significant")
    cohorts: Any = option(None, None, "a sample column that divides the input into cohorts")
    min_cohorts: int | None = option(
        None, _check_count, "in how many cohorts a module must hold, if not in half and two"
    )
    covariates: Any = option(None, None, "what to remove from every gene, such as the batch")
    blocks: Any = option(None, None, "samples that belong together, such as a donor's")
    samples: Any = option(None, None, "a sample sheet")
    remove_depth: bool = option(True, check_flag, "remove the depth of single cells")
    check_input: bool = as_in_fit("check_input")
    correlation: str = as_in_fit("correlation")
    missing: str = as_in_fit("missing")
    layer: str | None = as_in_fit("layer")
    mask: Any = as_in_fit("mask")
    tol: float = as_in_fit("tol")
    max_memory_gb: float = as_in_fit("max_memory_gb")
    device: Any = as_in_fit("device")
    progress: bool | None = as_in_fit("progress")
    random_state: Seed = option(0, lambda _, seed: check_seed(seed), "has no effect on the modules")


def each_checked(options: Declared) -> Declared:
    """A copy in which each option has passed its check. None passes where it is the default."""
    declared: Any = options
    checked = {}
    for entry in fields(declared):
        check, value = entry.metadata.get("check"), getattr(options, entry.name)
        if check and (value is not None or entry.default is not None):
            checked[entry.name] = check(entry.name, value)
    return replace(declared, **checked)  # type: ignore[no-any-return]


def check_options(**given: Any) -> Options:
    """Refuse what is wrong whatever the data."""
    known = [entry.name for entry in fields(Options)]
    if unknown := [name for name in given if name not in known]:
        raise TypeError(f"Unknown option {unknown[0]!r}. Those of a fit are: {', '.join(known)}.")
    options = each_checked(Options(**given))
    lam, n_selected, mu, step = options.lam, options.n_selected, options.mu, options.step
    if lam is not None and n_selected is not None:
        raise ValueError(
            f"Give {term('lam')} or {term('n_selected')}, not both (got {lam} and {n_selected}). "
            f"{term('n_selected')} searches for a {term('lam')}."
        )
    if n_selected is not None:
        check_whole("n_selected", n_selected, options.n_components)
    if options.correlation != "pearson" and not options.scale:
        raise ValueError(
            f"{setting('correlation', options.correlation)} has no covariance to go with it. Leave "
            "it out, or let the genes be scaled."
        )
    if options.nonnegative and (options.solver != "ppg" or mu is not None):
        name, value = ("solver", f'"{options.solver}"') if options.solver != "ppg" else ("mu", mu)
        raise ValueError(
            f"{term(name)} is {value}, but only the default solver, without {term('mu')}, can keep "
            f"to {term('nonnegative')}. Leave out one of the two."
        )
    if options.solver == "admm" and mu is not None:
        raise ValueError(f'mu is {mu}, but solver "admm" has no such penalty. Leave mu out.')
    if options.solver == "ppg" and mu is None and step is not None:
        raise ValueError(
            f"step is {step}, but the default solver finds its own. Leave step out, or give mu or "
            "another solver."
        )
    return options


def recorded(options: Options) -> dict[str, Any]:
    """Those that a `Fit` keeps."""
    return {entry.name: getattr(options, entry.name) for entry in fields(RecordedOptions)}


def require_genes(options: Options, n_genes: int) -> None:
    """Refuse counts that the usable genes cannot meet."""
    for name in ("n_components", "n_selected"):
        value = getattr(options, name)
        if value is not None and value > n_genes:
            raise ValueError(
                f"{term(name)} is {value:,}, but there are only {counted(n_genes, 'gene')} to "
                f"fit, leaving out masked and constant ones. Lower it, or fit more genes."
            )


def wanted_genes(options: Options, n_genes: int) -> int:
    """The count that the search for lam aims at."""
    default = min(_GENES_PER_COMPONENT * options.n_components, n_genes // 2)
    return options.n_selected or max(default, options.n_components)


def most_steps(options: Options) -> int:
    """`max_iter`, or the solver's own limit."""
    return options.max_iter or _DEFAULT_STEPS[options.solver]
