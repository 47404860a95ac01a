"""The batch fit as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted, validate_data

from gradspca.linalg._arrays import Floats
from gradspca.model._fit import fit

_DEFAULT_COMPONENTS = 5


class FantopePCA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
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
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        lam: float | None = None,
        solver: str = "auto",
        scale: bool = True,
        n_selected: int | None = None,
        mu: float | None = None,
        step: float | None = None,
        deflate: bool = False,
        tighten: bool = False,
        tol: float = 1e-3,
        max_iter: int | None = None,
        max_memory_gb: float = 4.0,
        device: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_components, self.lam, self.solver, self.scale = n_components, lam, solver, scale
        self.n_selected, self.mu, self.step = n_selected, mu, step
        self.deflate, self.tighten, self.tol, self.max_iter = deflate, tighten, tol, max_iter
        self.max_memory_gb, self.device, self.random_state = max_memory_gb, device, random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit samples by features."""
        values = validate_data(self, X, accept_sparse=("csr", "csc"), ensure_min_samples=2)
        options = self.get_params()
        if self.n_components is None:
            options["n_components"] = min(_DEFAULT_COMPONENTS, values.shape[1])
        is_named = hasattr(self, "feature_names_in_")
        self.result_ = result = fit(X if is_named and hasattr(X, "iloc") else values, **options)
        self.components_, self.n_components_ = result.loadings.to_numpy().T, result.n_components
        self.explained_variance_ratio_ = result.explained_variance_ratio
        self.mean_, self.scale_, self.lam_ = result.center, result.scale, result.lam
        self.n_iter_ = max(result.n_iter, 1)
        return self

    def transform(self, X: Any) -> Floats:
        """Scores of samples with the fitted features, in the same order."""
        check_is_fitted(self)
        values = validate_data(self, X, accept_sparse=("csr", "csc"), reset=False)
        return self.result_.transform(values).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """SPC1, SPC2 and so on."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        return np.array(self.result_.loadings.columns, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
