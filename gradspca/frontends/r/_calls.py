"""What the R package calls. Matrices arrive as genes by samples, and names stay in R."""

import warnings
from pkgutil import resolve_name
from typing import Any

from gradspca._messages import speaking

# By name, so that a first fit does not wait for the imports of the others.
_FUNCTIONS = {
    "study": "frontends.r._fits:run_study",
    "check_online": "frontends.r._streams:check_online",
    "update_online": "frontends.r._streams:update_online",
    "read_online": "frontends.r._streams:read_online",
    "find_modules": "frontends.r._analysis:modules_from",
    "module_scores": "frontends.r._analysis:scores_from",
    "associate_traits": "frontends.r._analysis:associations_from",
    "enrich": "frontends.r._analysis:enrichment_from",
    "read_gene_sets": "analysis._gene_sets:read_gene_sets",
    "save_fit": "frontends.r._saved:save_fit",
    "load_fit": "frontends.r._saved:load_fit",
    "prepare_counts": "frontends.r._data:prepare_counts",
    "myoblasts": "frontends.r._datasets:myoblasts",
    "cortex": "frontends.r._datasets:cortex",
    "read_commonmind": "frontends.r._datasets:read_commonmind",
    "simulate_commonmind": "frontends.r._datasets:simulate_commonmind",
}


def call(name: str, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Run a function above. Its warnings and error come back as text, for R to raise."""
    value, error = None, None
    with speaking("r"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            value = resolve_name(f"gradspca.{_FUNCTIONS[name]}")(*arguments, **options)
        except (ImportError, OSError, RuntimeError, TypeError, ValueError) as refusal:
            error = str(refusal)
    return {"value": value, "error": error, "warnings": [str(item.message) for item in caught]}
