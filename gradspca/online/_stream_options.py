"""The options of a stream. Those that it shares with a fit have that default and that check."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import partial
from typing import Any

from gradspca._arguments import check_choice, check_flag, check_positive, check_whole
from gradspca._messages import term
from gradspca._options import Options, check_options, each_checked, option

# The options that only one solver has.
_OWNERS = {
    "n_selected": "auto",
    **dict.fromkeys(("stochastic", "step", "mu"), "subgradient"),
    **dict.fromkeys(("norm", "beta"), "mirror"),
}


@dataclass(frozen=True, eq=False)
class StreamOptions:
    """`OnlineFantopePCA` says what each means. A method here would be public there."""

    n_components: int = Options.n_components
    _: KW_ONLY
    lam: float | None = Options.lam
    solver: str = option("auto", partial(check_choice, choices=["auto", "subgradient", "mirror"]))
    scale: bool = Options.scale
    n_selected: int | None = Options.n_selected
    stochastic: bool = option(False, check_flag)
    step: float | None = option(None, check_positive)
    mu: float | None = option(None, check_positive)
    norm: str = option("frobenius", partial(check_choice, choices=["frobenius", "r"]))
    beta: float | None = option(None, check_positive)
    check_input: bool = Options.check_input
    tol: float = Options.tol
    max_iter: int | None = Options.max_iter
    max_memory_gb: float = Options.max_memory_gb
    random_state: int = option(Options.random_state, partial(check_whole, least=0))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A released pickle holds the shared options apart, under "fit".
        shared = _shared(state.pop("fit")) if "fit" in state else {}
        vars(self).update(shared | state)


def check_stream_options(**given: Any) -> StreamOptions:
    """Refuse what is wrong whatever the data, and options that the solver would ignore."""
    options = each_checked(StreamOptions(**given))
    for name, owner in _OWNERS.items():
        if options.solver != owner and getattr(options, name) != getattr(StreamOptions, name):
            raise ValueError(
                f'{term(name)} is {term(repr(given[name]))}, but only solver "{owner}" has it, '
                f'not "{options.solver}". Leave it out.'
            )
    return replace(options, **_shared(fit_options(options)))


def fit_options(options: StreamOptions) -> Options:
    """Those of the batch fit that the solver "auto" gives."""
    return check_options(**_shared(options), random_state=options.random_state)


def fixed_options(options: StreamOptions) -> tuple[object, ...]:
    """What cannot change in mid-stream, since the state depends on it."""
    own = (options.stochastic, options.scale, options.n_components)
    return (options.solver, *own) if options.solver == "subgradient" else (options.solver,)


def _shared(options: Options | StreamOptions) -> dict[str, Any]:
    """The options that have no check of their own here."""
    return {
        entry.name: getattr(options, entry.name)
        for entry in fields(StreamOptions)
        if not entry.metadata
    }
