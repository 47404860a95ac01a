"""Grouping the selected genes into modules."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.linalg import qr
from scipy.spatial.distance import squareform

from gradspca._arguments import check_result, check_whole
from gradspca._messages import counted
from gradspca._types import Floats, Indices
from gradspca.results._fit import Fit
from gradspca.results._modules import Modules
from gradspca.results._origin import settings_of_fit, with_origin
from gradspca.results._record import single_values

_ALIKE = 0.75  # Modules whose directions have a larger cosine are one, as is usual with WGCNA.
# Modules whose scores correlate at 0.95 are one. The estimate of that runs a little low.
_SAME_SCORES = 0.94
_MOST_LINKED = 20_000  # Genes; their distances then take 5 GB.


def find_modules(fit: Fit, *, n_modules: int | None = None) -> pd.DataFrame:
    """Group the genes that a sparse PCA selected into modules.

    Use it after `fit`, where several components can describe the same group of genes; such
    components give one module. To find modules directly from expression data, use
    `discover_modules` instead.

    Args:
        fit: The result of `fit`.
        n_modules: The number of modules. By default it is chosen from the data, and is at most the
            number of components. If the fit has scores, modules whose scores would have an absolute
            correlation of about 0.95 or more are also merged. If you give a number, genes are
            clustered as by Qiu, Lei and Roeder: by complete linkage on the distance `max(P) - P`,
            where P is the projection matrix of the loadings.

    Returns:
        A table with one row per selected gene, sorted by module.

        - `module` is the gene's module. M1 is the largest, M2 the next, and so on.
        - `weight` is the gene's signed loading on its module.
        - `hub_rank` is the gene's rank in its module, with 1 for the largest absolute weight.
        - `found_with` names the correlation, and is present only if that was not Pearson's.

        The table's `attrs` store the fit's `layer`, the fitted genes as the `background` for
        `enrich`, and the fit's settings and preparation record as `source`. Joining the table to
        another or writing it to a file loses `attrs`. Functions that need this information then ask
        you for it.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> fit = gradspca.fit(cells, n_components=2, lam=0.6)
        >>> list(gradspca.find_modules(fit).columns)
        ['module', 'weight', 'hub_rank']
    """
    if isinstance(fit, Modules):
        raise TypeError(
            "find_modules groups the genes of a fit, and these are modules already. Use them as "
            "they are, or their members for a table."
        )
    check_result(fit, Fit, "gradspca.fit")
    settings = settings_of_fit(
        single_values(fit), fit.n_components, fit.scale is not None, n_modules
    )
    return with_origin(_group_genes(fit, n_modules), fit, fit.loadings.index, "fit", settings)


def _group_genes(fit: Fit, n_modules: object) -> pd.DataFrame:
    """The table of modules, indexed by the genes' positions."""
    variances = fit.explained_variance_ratio if fit.scores is None else fit.scores.var().to_numpy()
    selected = fit.loadings.reset_index(drop=True)[fit.support]
    # Weighted by deviation, the cosine between two genes is near that of their fitted values.
    relative = np.nan_to_num(variances / (np.max(variances) or 1), nan=1.0)
    points = selected.to_numpy() * np.sqrt(np.maximum(relative, 1e-12))
    if n_modules is None:
        labels = _by_direction(selected.to_numpy(), points)
    else:
        labels = _by_linkage(selected.to_numpy(), check_whole("n_modules", n_modules, 1))
    signed = np.zeros(len(points))
    for label in np.unique(labels):
        signed[labels == label] = points[labels == label] @ _direction(points[labels == label])
    if n_modules is None and fit.scores is not None:
        covariance = fit.scores.cov().to_numpy()
        labels, signed = _merged_by_scores(labels, signed, selected.to_numpy(), covariance)
    members = [np.flatnonzero(labels == label) for label in pd.unique(labels)]
    names, parts = [f"M{number + 1}" for number in range(len(members))], []
    for name, rows in zip(names, sorted(members, key=len, reverse=True), strict=True):
        weights = signed[rows]
        order = np.argsort(-np.abs(weights).round(9), kind="stable")
        weights = weights[order] * np.sign(weights[order[0]]) / np.linalg.norm(weights)
        columns = {"module": name, "weight": weights + 0.0, "hub_rank": np.arange(len(rows)) + 1}
        parts.append(pd.DataFrame(columns, selected.index[rows[order]]))
    return pd.concat(parts).astype({"module": pd.CategoricalDtype(names)})


def _by_linkage(loadings: Floats, count: int) -> Indices:
    if count > len(loadings):
        raise ValueError(
            f"n_modules is {count}, but the fit selects only {counted(len(loadings), 'gene')}. "
            "Lower it."
        )
    if len(loadings) > _MOST_LINKED:
        raise ValueError(
            f"Linkage takes at most {_MOST_LINKED:,} genes, and the fit selects {len(loadings):,}. "
            "Leave n_modules out, or select fewer genes."
        )
    if count == 1:
        return np.zeros(len(loadings), int)
    projection = loadings @ loadings.T
    distances = projection.max() - squareform(projection, checks=False)
    return np.asarray(cut_tree(linkage(distances, "complete"), count)[:, 0])


def _by_direction(loadings: Floats, points: Floats) -> Indices:
    """Gather genes around the most distinct ones, and merge groups while two are alike."""
    seeds = points[qr(loadings.T, mode="r", pivoting=True)[1][: loadings.shape[1]]]
    directions = seeds / np.linalg.norm(seeds, axis=1, keepdims=True)
    labels = np.abs(points @ directions.T).argmax(axis=1)
    while True:
        present = np.unique(labels)
        directions = np.array([_direction(points[labels == label]) for label in present])
        cosines = np.triu(np.abs(directions @ directions.T), 1)
        if cosines.max() <= _ALIKE:
            return np.asarray(np.abs(points @ directions.T).argmax(axis=1))
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        labels[labels == present[second]] = present[first]


def _merged_by_scores(
    labels: Indices, weights: Floats, loadings: Floats, covariance: Floats
) -> tuple[Indices, Floats]:
    """Labels and weights, after joining groups while two have nearly the same scores.

    The data is not at hand, so a group's score is taken as the mix of the components' whose
    loadings are nearest to its weights. Genes keep their weights, since two groups can lie on
    different components, and then no one direction would weigh both.
    """
    while True:
        present = np.unique(labels)
        mixes = np.linalg.lstsq(loadings, weights[:, None] * (labels[:, None] == present), None)[0]
        products = mixes.T @ covariance @ mixes
        deviations = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
        sizes = np.triu(np.abs(products / deviations / deviations[:, None]), 1)
        if sizes.max() < _SAME_SCORES:
            return labels, weights
        first, second = np.unravel_index(sizes.argmax(), sizes.shape)
        moved = labels == present[second]
        weights = np.where(moved, weights * np.sign(products[first, second]), weights)
        labels = np.where(moved, present[first], labels)


def _direction(points: Floats) -> Floats:
    return np.asarray(np.linalg.eigh(points.T @ points).eigenvectors[:, -1])
