"""The batch fit as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted, validate_data

from gradspca._options import Options
from gradspca._types import Floats
from gradspca.data._table import as_table, is_anndata
from gradspca.model._sparse_pca import fit


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass inherits its constructor from a declaration of options.

    The declaration is frozen, while scikit-learn sets parameters in place.
    """

    __setattr__, __delattr__ = object.__setattr__, object.__delattr__


@dataclass(frozen=True, eq=False)
class _Parameters(Options):
    n_components: int | None = None  # type: ignore[assignment]


class FantopePCA(Transformer, _Parameters):
    """Sparse PCA as a scikit-learn transformer, for use in pipelines and grid searches.

    It runs `gradspca.fit` and takes the same arguments. The default `n_components=None` means five
    components, or the number of features (genes) if there are fewer than five.

    Attributes:
        components_: The loadings, as a components-by-features array. Features that a component does
            not use are exactly 0.
        explained_variance_ratio_: The fraction of the total variance that each component explains
            beyond the components before it.
        mean_: The value that is subtracted from each feature.
        scale_: The value that each feature is divided by, or None if features are not scaled.
        lam_: The penalty that was used, whether you gave it or it was searched for.
        n_components_: The number of components.
        n_iter_: The number of solver iterations. A solution that was computed directly counts as 1.
        result_: The complete `Fit`, with its certificate.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.FantopePCA(n_components=2, lam=0.6).fit_transform(cells.X).shape
        (271, 2)
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the components to `X`, which has samples in rows. `y` is ignored."""
        # The fit refuses NaN itself, and names the option that lets it in.
        values = self._validated(X, ensure_min_samples=2, ensure_all_finite="allow-nan")
        options = self.get_params()
        if self.n_components is None:
            options["n_components"] = min(Options.n_components, values.shape[1])
        is_named = is_anndata(X) or (hasattr(self, "feature_names_in_") and hasattr(X, "iloc"))
        self.result_ = result = fit(X if is_named else values, **options)
        self.components_, self.n_components_ = result.loadings.to_numpy().T, result.n_components
        self.explained_variance_ratio_ = result.explained_variance_ratio
        self.mean_, self.scale_, self.lam_ = result.center, result.scale, result.lam
        self.n_iter_ = max(result.n_iter, 1)
        return self

    def transform(self, X: Any) -> Floats:
        """Compute the scores of samples. `X` must have the fitted features, in the same order."""
        check_is_fitted(self)
        values = self._validated(X, reset=False)
        return self.result_.transform(X if is_anndata(X) else values).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of the components: SPC1, SPC2 and so on."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        return np.array(self.result_.loadings.columns, object)

    def _validated(self, X: Any, **checks: Any) -> Any:
        values = as_table(X, self.layer).values if is_anndata(X) else X
        checks.setdefault("ensure_all_finite", "allow-nan" if self.missing == "impute" else True)
        return validate_data(self, values, accept_sparse=("csr", "csc"), **checks)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "impute"
        return tags
