"""The columns of the table of modules that follow from their weights, kME and scores."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gradspca._types import Floats, Indices, Mask
from gradspca.results._names import NO_LABEL, symbols_or_ids

RELATED = 0.7  # A correlation of scores, at which each explains half of the other's variance.
_HUBS = 5


def strongest_first(weights: Floats) -> Indices:
    """The positions of a module's genes."""
    genes = np.flatnonzero(weights != 0)
    return genes[np.argsort(-weights[genes], kind="stable")]


def hub_text(weights: pd.DataFrame, symbols: pd.Series | None) -> list[str]:
    """Each module's first few genes."""
    hubs = [strongest_first(column)[:_HUBS] for column in weights.to_numpy().T]
    genes, ends = np.concatenate([np.arange(0), *hubs]), np.cumsum([0, *map(len, hubs)])
    names = symbols_or_ids(weights.index[genes], None if symbols is None else symbols.iloc[genes])
    return [", ".join(names.values[start:stop]) for start, stop in pairwise(ends)]


def incidence(sets: list[Indices], n_genes: int) -> sp.csr_array:
    """Sets by genes, with 1 for each member."""
    genes, ends = np.concatenate([np.arange(0), *sets]), np.cumsum([0, *map(len, sets)])
    return sp.csr_array((np.ones(len(genes), int), genes, ends), (len(sets), n_genes))


def about_members(weights: pd.DataFrame, kme: pd.DataFrame, fitted: Mask) -> dict[str, Any]:
    """`size`, `coherence` and `variance_explained`, which is that of the `fitted` genes."""
    values, correlations = (x.to_numpy().T.compress(fitted, axis=1) for x in (weights, kme))
    is_unknown = np.isnan(correlations)
    correlations[is_unknown] = 0
    members = [strongest_first(row) for row in values]
    gram = values @ correlations.T
    # The small ridge serves a score that the earlier ones span.
    gram = gram / gram.diagonal()[:, None] + 1e-5 * np.eye(len(gram))
    added = np.linalg.inv(np.linalg.cholesky(gram)) @ correlations
    return {
        "size": [len(genes) for genes in members],
        "coherence": [
            np.mean(x[genes] ** 2) for x, genes in zip(correlations, members, strict=True)
        ],
        "variance_explained": np.einsum("ij,ij->i", added, added) / (~is_unknown).sum(axis=1),
    }


def relations(scores: pd.DataFrame) -> dict[str, list[str]]:
    """The `family` of each module, by average linkage, and its `mirror` or else ""."""
    correlations = _correlations(scores)
    are_related = (correlations >= RELATED) | np.eye(len(correlations), dtype=bool)
    clusters = np.array([row.argmax() for row in are_related], int)
    if not np.array_equal(are_related, clusters[:, None] == clusters):
        # Only families that touch need it, and it is slow to import.
        from scipy.cluster.hierarchy import fcluster, linkage

        distances = 1 - correlations[np.triu_indices(len(clusters), 1)].clip(max=1)
        clusters = fcluster(linkage(distances, "average"), 1 - RELATED, "distance")
    return {
        "family": [f"F{number + 1}" for number in pd.factorize(clusters)[0]],
        "mirror": [scores.columns[x.argmin()] if x.min() < -RELATED else "" for x in correlations],
    }


def _correlations(scores: pd.DataFrame) -> Floats:
    """With 0 for none. pandas passes over missing values, but is slow on many samples."""
    values = scores.to_numpy(float)
    if np.isnan(values).any() or len(values) < 2:
        return scores.corr().fillna(0).to_numpy()
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.nan_to_num(np.corrcoef(values.T))).reshape((values.shape[1],) * 2)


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
        **about_members(weights, kme, modules.fitted),
        stability=table["stability"] @ shares**2 / (shares**2).sum(),
        few_samples=table["few_samples"].groupby(numbers).all().to_numpy(),
        mirror=relations(scores)["mirror"],
    )
    if "label" in table:
        about = about.assign(**_family_labels(table.assign(label=modules.labels)))
    cores = modules.cores.iloc[:, first].set_axis(shares.columns, axis=1)
    fields = {"weights": weights, "kme": kme, "scores": scores, "cores": cores, "table": about}
    if modules.cohort_table is None:
        return fields
    by_cohort = _families_in_cohorts(modules.cohort_table, table, about["size"])
    about["n_cohorts"] = by_cohort.groupby("module")["holds"].sum()
    return fields | {"cohort_table": by_cohort}


def _family_labels(table: pd.DataFrame) -> dict[str, list[Any]]:
    """The label of modules with most of a family's genes, with the evidence of the first."""
    blank = {name: x for name, x in NO_LABEL.items() if name in table}
    rows = []
    for _, family in table.groupby("family", sort=False):
        sizes = family.groupby("label")["size"].transform("sum")
        leading = family[(family["label"] != "") & (2 * sizes > family["size"].sum())]
        rows.append(leading.iloc[0].to_dict() if len(leading) else blank)
    return {name: [row[name] for row in rows] for name in blank}


def _families_in_cohorts(rows: pd.DataFrame, table: pd.DataFrame, sizes: pd.Series) -> pd.DataFrame:
    """The means of their modules' figures, by size."""
    own, families = (rows["module"].map(table[name]) for name in ("size", "family"))
    figures = rows.drop(columns=["module", "cohort"]).assign(present=rows["present"] / own)
    sums = [
        x.mul(own, axis=0).groupby([families, rows["cohort"]], sort=False).sum()
        for x in (figures.astype(float), figures.notna())
    ]
    means = (sums[0] / sums[1]).reset_index()
    return means.assign(
        n_samples=means["n_samples"].round(),
        present=(means["present"] * means["module"].map(sizes)).round(),
        holds=means["holds"] >= 0.5,
    )
