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
    """Certified sparse PCA, as a transformer. The options are those of `gradspca.fit`.

    `n_components=None` stands for five, or for the number of features if that is smaller.

    Attributes:
        components_: Components by features, with exact zeros.
        explained_variance_ratio_: The share of the variance that each component adds.
        mean_: What is subtracted from each feature.
        scale_: What each feature is divided by, or None.
        lam_: The penalty, as given or as found.
        n_components_: The number of components.
        n_iter_: The solver's steps, counting a closed form as one.
        result_: The whole `Fit`, with its certificate.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()
        >>> gradspca.FantopePCA(n_components=2, lam=0.6).fit_transform(cells.X).shape
        (271, 2)
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit samples by features."""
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
        """Scores of samples with the fitted features, in the same order."""
        check_is_fitted(self)
        values = self._validated(X, reset=False)
        return self.result_.transform(X if is_anndata(X) else values).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """SPC1, SPC2 and so on."""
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
