"""The one function that the R package calls."""

import warnings
from pkgutil import resolve_name
from typing import Any

from gradspca._messages import from_r_terms, messages_for
from gradspca._progress import INTERACTIVE
from gradspca.frontends.r._decode import decode
from gradspca.frontends.r._encode import encode


def call(name: str, arguments: dict[str, Any], interactive: bool) -> dict[str, Any]:
    """Run a function of the package, such as "fit" or "Modules.save", on R's named arguments.

    Its warnings and error come back as text, for R to raise.
    """
    INTERACTIVE.set(interactive)
    answer: dict[str, Any] = {}
    with messages_for("r"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            function = resolve_name(f"gradspca.{name}")
            answer["value"] = encode(function(**from_r_terms(decode(arguments))))
        except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
            answer = {"error": str(error), "lacks_module": getattr(error, "name", None)}
    return answer | {"warnings": [str(item.message) for item in caught]}
