"""Checking the arguments of an online fit."""

from dataclasses import dataclass
from typing import Any

from gradspca._arguments import check_choice, check_flag, check_positive
from gradspca._messages import term
from gradspca._options import Options, check_options

# The options that only one solver has, after their value when they are not given.
_OWN_OPTIONS = {
    "n_selected": (None, "auto"),
    "stochastic": (False, "subgradient"),
    "step": (None, "subgradient"),
    "mu": (None, "subgradient"),
    "norm": ("frobenius", "mirror"),
    "beta": (None, "mirror"),
}


@dataclass(frozen=True)
class StreamOptions:
    """The options of a stream, and in `fit` those that it shares with a batch fit."""

    fit: Options
    solver: str
    scale: bool
    stochastic: bool
    step: float | None
    mu: float | None
    norm: str
    beta: float | None

    @property
    def kind(self) -> tuple[object, ...]:
        """What cannot change in mid-stream, since the state depends on it."""
        own = (self.stochastic, self.scale, self.fit.n_components)
        return (self.solver, *own) if self.solver == "subgradient" else (self.solver,)


def check_stream_options(n_components: object, **given: Any) -> StreamOptions:
    """Refuse what is wrong whatever the data, and options that the solver would ignore."""
    solver = check_choice("solver", given.pop("solver"), ["auto", "subgradient", "mirror"])
    for name, (default, owner) in _OWN_OPTIONS.items():
        if solver != owner and given[name] != default:
            raise ValueError(
                f'{term(name)} is {term(repr(given[name]))}, but only solver "{owner}" has it, '
                f'not "{solver}". Leave it out.'
            )
    numbers = {name: given.pop(name) for name in ("step", "mu", "beta")}
    step, mu, beta = (x if x is None else check_positive(name, x) for name, x in numbers.items())
    scale, stochastic = (check_flag(name, given.pop(name)) for name in ("scale", "stochastic"))
    norm = check_choice("norm", given.pop("norm"), ["frobenius", "r"])
    fit = check_options(n_components, **given)
    return StreamOptions(fit, solver, scale, stochastic, step, mu, norm, beta)
