"""Where the classes are that a released pickle names."""

import sys
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# By the module in `gradspca.model` that they were in: the name then, and the place now.
_MOVED = {
    "_estimator": ("FantopePCA", "gradspca.frontends._estimator:FantopePCA"),
    "_online": ("OnlineFantopePCA", "gradspca.frontends._online_estimator:OnlineFantopePCA"),
    "_options": ("Options", "gradspca._options:Options"),
    "_reading": ("Reading", "types:SimpleNamespace"),  # A cache, which is made again.
    "_result": ("Fit", "gradspca.results._fit:Fit"),
    "_stream": ("Stream", "gradspca.online._stream:Stream"),
    "_stream_options": ("StreamOptions", "gradspca.online._options:StreamOptions"),
}


class _FormerModule(ModuleType):
    """Imports its class only when a pickle asks for it."""

    def __getattr__(self, name: str) -> Any:
        former, place = _MOVED[self.__name__.rpartition(".")[2]]
        if name != former:
            raise AttributeError(name)
        return resolve_name(place)


def keep_pickles_opening() -> None:
    """Import finds these once it has imported their package, which calls this."""
    for name in (f"gradspca.model.{module}" for module in _MOVED):
        sys.modules[name] = _FormerModule(name)
