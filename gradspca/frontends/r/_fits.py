"""The functions that fit, on R's numbers: genes by samples, and the options of `fit`."""

from dataclasses import replace
from typing import Any

import gradspca
from gradspca._messages import from_r_terms
from gradspca._progress import INTERACTIVE
from gradspca.frontends.r._input import arguments_from_r, table_from_r
from gradspca.frontends.r._results import for_r, text_of


def run_study(
    name: str, values: Any, mask: Any, by_sample: Any, interactive: bool, options: dict[str, Any]
) -> Any:
    """The public function of that name."""
    INTERACTIVE.set(interactive)
    data = table_from_r(values)
    given = arguments_from_r(by_sample, data.samples) | from_r_terms(options)
    result = getattr(gradspca, name)(data, mask=mask, **given)
    if name == "fit_path":
        return {"fits": list(map(for_r, result)), "table": for_r(result.table)}
    if name == "compare_groups":
        fits = {x: for_r(y) | {"samples": text_of(y.scores.index)} for x, y in result.fits.items()}
        return for_r(replace(result, fits={})) | {"fits": {str(x): y for x, y in fits.items()}}
    if name == "stability":
        return {"frequency": for_r(result), "lam": result.attrs["lam"]}
    return for_r(result)
