"""Sparse PCA on a stream, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from gradspca._arguments import check_whole
from gradspca._options import require_genes
from gradspca._types import Floats
from gradspca.data._checks import require_finite
from gradspca.data._genes import in_order
from gradspca.data._table import as_rows, as_table
from gradspca.frontends._estimator import Transformer
from gradspca.online._snapshot import take_snapshot
from gradspca.online._stream import Stream
from gradspca.online._stream_options import (
    StreamOptions,
    check_stream_options,
    fit_options,
    fixed_options,
)
from gradspca.results._archive import CHECKPOINT, PathLike, read_archive, write_archive
from gradspca.results._fit import Fit, component_names
from gradspca.results._storage import decode_labels, encode_labels


class OnlineFantopePCA(Transformer, StreamOptions):
    """Sparse PCA for samples that arrive in batches, as a scikit-learn transformer.

    Use it when the samples are not all available at once. Call `partial_fit` with each batch, of
    any size, and read the components whenever you need them. The genes' means and standard
    deviations are updated with every batch. Memory use depends on the number of genes, and does not
    grow with the number of samples.

    Args:
        n_components: The number of components.
        lam: The sparsity penalty. By default the solver "auto" searches for one as `gradspca.fit`
            does. The other solvers use sqrt(log(p) / n) times the genes' mean variance, for p genes
            and n samples so far.
        solver: "auto" keeps a running covariance matrix and solves the problem when you read the
            components. It gives the same certified result as a fit of all samples so far.
            "subgradient" takes one gradient step per batch. "mirror" solves a regularised problem
            when you read the components.
        scale: Whether to scale the genes to unit variance, and so use correlations instead of
            covariances.
        n_selected: For "auto", the approximate number of genes to select. Give it instead of `lam`.
        stochastic: For "subgradient", whether each step uses only the covariance of the current
            batch, instead of the running covariance.
        step: For "subgradient", the initial step size. Batch t uses `step / sqrt(t)`.
        mu: For "subgradient", the penalty for violating the constraints, as in `gradspca.fit`.
        norm: For "mirror", the norm that is used as the regulariser: "frobenius", or "r" for the
            entry-wise r-norm.
        beta: For "mirror", the initial weight of the regulariser. After t batches the weight is
            `beta / sqrt(t)`.
        check_input: Whether to refuse a first batch that looks like raw counts or looks transposed.
        tol: The convergence tolerance. It limits the gap for "auto", and the residual for "mirror".
        max_iter: The maximum number of iterations each time the components are computed.
        max_memory_gb: The most memory, in GB, that the gene-by-gene matrices may use.
        random_state: The seed for the solver's starting vectors.

    Examples:
        >>> cells = gradspca.datasets.myoblasts()[:, :600]
        >>> model = gradspca.OnlineFantopePCA(n_components=2, lam=0.5)
        >>> model = model.partial_fit(cells[:100]).partial_fit(cells[100:])
        >>> model.n_samples_seen_, model.result_.converged
        (271, True)
    """

    _genes: pd.Index
    _snapshot: Fit | None = None

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Add a batch with samples in rows, or a single sample.

        Genes are matched to those of the first batch by name, if both batches have names. A batch
        that is refused leaves the model unchanged.
        """
        table = as_table(as_rows(X))
        if self.__sklearn_is_fitted__():
            self._current().absorb(in_order(table, self._genes))
        else:
            stream = Stream.empty(self._options(), len(table.genes))
            stream.absorb(table)
            self._stream, self._genes = stream, table.genes
        self._snapshot = None
        return self

    def fit(self, X: Any, y: object = None, *, batch_size: int = 10) -> Self:
        """Discard any earlier batches and fit all of `X`.

        `batch_size` is the number of samples per batch. It has no effect with the solver "auto".
        """
        table, size = as_table(X, lazily=True), check_whole("batch_size", batch_size, 1)
        require_finite(table, np.arange(len(table.genes)))
        stream = Stream.empty(self._options(), len(table.genes))
        for batch in table.batches(max(size, 1000) if self.solver == "auto" else size):
            stream.absorb(batch)
        self._stream, self._genes, self._snapshot = stream, table.genes, None
        return self

    def transform(self, X: Any) -> Floats:
        """Compute the scores of samples, using the means and standard deviations so far.

        If the genes have names, only the selected genes need to be present.
        """
        return self._read().transform(X).to_numpy()

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The names of the components."""
        return np.array(component_names(self._current().options.n_components), object)

    @property
    def components_(self) -> Floats:
        """The loadings, as a components-by-genes array.

        While fewer genes have varied than there are components, each component is a single gene.
        """
        return self._read().loadings.to_numpy().T.copy()

    @property
    def loadings_(self) -> pd.DataFrame:
        """The loadings, as a genes-by-components table with names."""
        return self._read().loadings.copy()

    @property
    def explained_variance_ratio_(self) -> Floats:
        """The fraction of the variance that each component adds, or NaN with `stochastic=True`."""
        return self._read().explained_variance_ratio.copy()

    @property
    def factor_(self) -> Floats:
        """The current solution in compact form. `factor_ @ factor_.T` is the matrix X."""
        return self._read().factor.copy()

    @property
    def lam_(self) -> float:
        """The penalty that was used for the current components."""
        return self._read().lam

    @property
    def result_(self) -> Fit | None:
        """The current `Fit`, with its certificate but no scores. None unless `solver="auto"`."""
        return None if np.isnan(self._read().dual_bound) else self._read()

    @property
    def mean_(self) -> Floats:
        """Each gene's mean so far."""
        return self._current().running.means.copy()

    @property
    def scale_(self) -> Floats | None:
        """The value that each gene is divided by, or None if genes are not scaled."""
        return self._current().scale

    @property
    def n_samples_seen_(self) -> int:
        """The number of samples so far."""
        return self._current().running.count

    @property
    def n_features_in_(self) -> int:
        """The number of genes."""
        return len(self._current().running.means)

    def save(self, path: PathLike) -> None:
        """Save the model to a file, so that you can `load` it later and add more batches."""
        state = self._current().state
        options = {name: np.asarray(value).item() for name, value in self.get_params().items()}
        write_archive(
            path, CHECKPOINT, {"options": options, "genes": encode_labels(self._genes)}, state
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Restore a model that `save` wrote, exactly as it was."""
        with read_archive(path, CHECKPOINT) as (header, state):
            model = cls(**header["options"])
            model._stream = Stream(model._options(), state)
            model._genes = decode_labels(header["genes"])
            return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_stream")

    def __dir__(self) -> list[str]:
        # Displays and completers read every attribute, and reading these would start a solve.
        solved = {
            "components_",
            "loadings_",
            "factor_",
            "lam_",
            "result_",
            "explained_variance_ratio_",
        }
        return [name for name in super().__dir__() if name not in solved]

    def _options(self) -> StreamOptions:
        return check_stream_options(**self.get_params())

    def _current(self) -> Stream:
        """The stream, under any options that `set_params` has changed."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This OnlineFantopePCA has seen no data. Call partial_fit first.")
        options, stream = self._options(), self._stream
        if vars(options) != vars(stream.options):
            if fixed_options(options) != fixed_options(stream.options):
                raise ValueError(
                    "solver cannot change in mid-stream, nor can n_components, scale or stochastic "
                    'for "subgradient". Set it back, or start afresh with fit.'
                )
            require_genes(fit_options(options), len(self._genes))
            stream.options, self._snapshot = options, None
        return stream

    def _read(self) -> Fit:
        stream = self._current()
        if self._snapshot is None:
            self._snapshot = take_snapshot(stream, self._genes)
        return self._snapshot
