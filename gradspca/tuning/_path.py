"""Fits along a grid of penalties."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
import pandas as pd

from gradspca._arguments import check_non_negative, check_whole
from gradspca._messages import term
from gradspca._options import Options, wanted_genes
from gradspca._progress import progress_bar
from gradspca.linalg._threads import threaded_bands
from gradspca.model._fitter import Fitter
from gradspca.model._solving import rough_lam
from gradspca.model._warnings import warn_of_open_gap
from gradspca.results._fit import Fit
from gradspca.solvers._memory import require_memory
from gradspca.tuning._resample import Study, read_study

_FEWEST_PAIRS = 10  # For each component, above the largest lam of a grid.


class FitPath(Sequence[Fit]):
    """The result of `fit_path`: one `Fit` per penalty, which you can index like a list."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        self._fits = list(fits)

    @overload
    def __getitem__(self, index: int) -> Fit: ...
    @overload
    def __getitem__(self, index: slice) -> "FitPath": ...
    def __getitem__(self, index: int | slice) -> "Fit | FitPath":
        return FitPath(self._fits[index]) if isinstance(index, slice) else self._fits[index]

    def __len__(self) -> int:
        return len(self._fits)

    @property
    def table(self) -> pd.DataFrame:
        """A summary with one row per fit.

        `lam` is the penalty, `genes` the number of selected genes, `variance` the fraction of the
        variance that all components explain, and `gap` the convergence gap.
        """
        rows = [(f.lam, len(f.selected), f.explained_variance_ratio.sum(), f.gap) for f in self]
        return pd.DataFrame(rows, columns=["lam", "genes", "variance", "gap"])

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.4g}".format)


def fit_path(
    data: Any,
    n_components: int = Options.n_components,
    *,
    lams: Any = None,
    n_lams: int = 10,
    **options: Any,
) -> FitPath:
    """Run a sparse PCA at several penalties, to see how the selected genes change.

    This saves work compared with calling `fit` repeatedly: the gene pairs are screened only once,
    and each fit starts from the previous solution. Every fit has its own certificate.

    Args:
        data: Expression on a log scale, with samples in rows, as for `fit`.
        n_components: The number of components.
        lams: The penalties, in the order in which you want the fits. The default grid runs from a
            high penalty that selects a few genes down to one that selects about `n_selected` genes.
            Here `n_selected` defaults to 100 per component.
        n_lams: The maximum number of penalties in the default grid.
        **options: Any other arguments of `fit`, except `lam`.

    Returns:
        A `FitPath` with one `Fit` per penalty, which `plot_path` draws.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> path = gradspca.fit_path(cells, 2, lams=[0.7, 0.6])
        >>> path.table["genes"].is_monotonic_increasing
        True
        >>> path[1].lam
        0.6
    """
    study = read_study(data, n_components, options, lazily=True)
    with threaded_bands(), progress_bar(study.options.progress) as on_progress:
        fitter = study.fitter(on_progress)
        fits = fits_along(study, fitter, choose_lams(study, fitter, lams, n_lams))
    warn_of_open_gap(max(fits, key=lambda fit: fit.gap), study.options, fitter.limit)
    return FitPath(fits)


def fits_along(study: Study, fitter: Fitter, lams: Sequence[float]) -> list[Fit]:
    """From the highest penalty down: a start from a denser solution brings too many genes."""
    scaled = [lam / fitter.screen.covariance.unit for lam in lams]
    require_memory(fitter.screen, study.options.n_components, min(filter(None, scaled), default=0))
    fitter.screen.scan_ahead(scaled)
    fits = {lam: fitter.fit(study.at(lam)) for lam in sorted(set(lams), reverse=True)}
    return [fits[lam] for lam in lams]


def choose_lams(study: Study, fitter: Fitter, lams: Any, n_lams: object) -> list[float]:
    """The given penalties, checked, or a grid."""
    if study.options.lam is not None:
        raise ValueError(f"This takes several penalties. Pass {term('lams')}, not {term('lam')}.")
    if lams is None:
        return _grid(study, fitter, check_whole("n_lams", n_lams, 2))
    if study.options.n_selected is not None:
        raise ValueError(
            f"Give {term('lams')} or {term('n_selected')}, not both. The second sets the end of "
            "the default grid."
        )
    return check_lams(lams)


def check_lams(lams: Any) -> list[float]:
    """One penalty or more."""
    values = np.ravel(np.asarray(lams, object)).tolist()
    if not values:
        raise ValueError(f"{term('lams')} is empty. Give at least one penalty.")
    return [check_non_negative("lam", lam) for lam in values]


def _grid(study: Study, fitter: Fitter, count: int) -> list[float]:
    """Equal steps in the logarithm of the number of pairs above lam, which suits any data."""
    screen, d = fitter.screen, study.options.n_components
    doubled = wanted_genes(replace(study.options, n_components=2 * d), len(screen.covariance))
    wanted = study.options.n_selected or min(doubled, len(screen.covariance))
    lowest = rough_lam(screen, replace(study.options, n_selected=wanted))
    most = max(screen.share_above(lowest) * screen.n_pairs, 1)
    pairs = np.geomspace(min(_FEWEST_PAIRS * d, most / 10), most, count)
    lams = [max(screen.quantile(number / screen.n_pairs), lowest) for number in pairs[:-1]]
    rounded = {float(f"{lam * screen.covariance.unit:.4g}") for lam in [*lams, lowest]}
    return sorted(rounded, reverse=True)
