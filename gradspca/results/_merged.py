"""One module for each family."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.results._module_table import about_members, relations


def merged_fields(modules: Any) -> dict[str, Any]:
    """The fields of a `Modules` that change. Scores are linear, so no data is needed."""
    table = modules.table
    if table["family"].isna().any():
        table = table.assign(**relations(modules.scores))
    numbers, names = pd.factorize(table["family"].to_numpy())
    shares = pd.DataFrame(np.eye(len(names))[numbers], table.index, list(names))
    shares = shares.mul(np.sqrt(table["size"]), axis=0)
    # A sample that lacks one module's score lacks its family's, and no other.
    is_missing = modules.scores.isna() @ (shares > 0)
    scores = (modules.scores.fillna(0) @ shares).mask(is_missing)
    sums = modules.weights @ shares
    weights, scores = sums / scores.std(), scores / scores.std()
    # Under a robust correlation, the scores that the kME belongs to have other lengths than 1.
    covariances = modules.kme * (modules.weights * modules.kme).sum() @ shares
    kme = covariances / np.sqrt((sums * covariances).sum())
    first = np.unique(numbers, return_index=True)[1]
    about = table.iloc[first].set_axis(shares.columns)
    about = about.assign(
        **about_members(weights, kme),
        stability=table["stability"] @ shares**2 / (shares**2).sum(),
        few_samples=table["few_samples"].groupby(numbers).all().to_numpy(),
        mirror=relations(scores)["mirror"],
    )
    cores = modules.cores.iloc[:, first].set_axis(shares.columns, axis=1)
    return {"weights": weights, "kme": kme, "scores": scores, "cores": cores, "table": about}
