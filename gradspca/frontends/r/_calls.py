"""What the R package calls. Matrices arrive as genes by samples."""

import warnings
from pkgutil import resolve_name
from typing import Any

from gradspca._messages import messages_for


def call(name: str, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Run a function of this folder. Its warnings and error come back as text, for R to raise.

    It is named as in "_fits:run_study", so that a first fit does not wait for the other imports.
    """
    value, error = None, None
    with messages_for("r"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            value = resolve_name(f"{__package__}.{name}")(*arguments, **options)
        except (ImportError, OSError, RuntimeError, TypeError, ValueError) as refusal:
            error = str(refusal)
    return {"value": value, "error": error, "warnings": [str(item.message) for item in caught]}
