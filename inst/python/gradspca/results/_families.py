"""How modules relate: which form a family, and which mirror each other."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

RELATED = 0.7  # A correlation of scores, at which each explains half of the other's variance.


def relations(scores: pd.DataFrame) -> dict[str, list[str]]:
    """The `family` of each module, by average linkage, and its `mirror` or else ""."""
    correlations = scores.corr().fillna(0).to_numpy()
    clusters = np.zeros(len(correlations), int)
    if len(clusters) > 1:
        distances = 1 - correlations[np.triu_indices(len(clusters), 1)].clip(max=1)
        clusters = fcluster(linkage(distances, "average"), 1 - RELATED, "distance")
    return {
        "family": [f"F{number + 1}" for number in pd.factorize(clusters)[0]],
        "mirror": [scores.columns[x.argmin()] if x.min() < -RELATED else "" for x in correlations],
    }
