"""Where the classes are that a released pickle names."""

import sys
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# By the module that held them: the classes, where they are now.
_MOVED = {
    "analysis": "",
    "analysis._comparison_result": "gradspca:GroupComparison",
    "analysis._module_stability": "gradspca:ModuleStability",
    "model._estimator": "gradspca:FantopePCA",
    "model._online": "gradspca:OnlineFantopePCA",
    "model._options": "gradspca._options:Options",
    "model._reading": "types:SimpleNamespace",  # A cache, which is made again.
    "model._result": "gradspca:Fit",
    "model._stream": "gradspca.online._stream:Stream",
    "model._stream_options": "gradspca.online._stream_options:StreamOptions",
    "online._options": "gradspca.online._stream_options:StreamOptions",
}


class _FormerModule(ModuleType):
    """Imports its class only when a pickle asks for it."""

    def __getattr__(self, name: str) -> Any:
        place = _MOVED[self.__name__.removeprefix("gradspca.")]
        if not (place and name[0].isupper()):
            raise AttributeError(name)
        return resolve_name(place)


def keep_pickles_opening() -> None:
    """Import finds these once it has imported the package, which calls this."""
    for name in (f"gradspca.{module}" for module in _MOVED):
        sys.modules[name] = _FormerModule(name)
