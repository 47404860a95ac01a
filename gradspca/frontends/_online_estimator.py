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
    """Sparse principal components of samples that arrive in batches of any size.

    Centring and scaling follow the stream, and memory does not grow with it.

    Args:
        n_components: The number of components.
        lam: The penalty. By default "auto" searches as `gradspca.fit` does, and the others take
            sqrt(log p / n) times the mean variance.
        solver: "auto" keeps running moments and solves when the components are read, so it gives
            the certified batch fit of all samples so far. "subgradient" takes one step for each
            batch. "mirror" solves a regularised problem when the components are read.
        scale: Fit correlations if true, and covariances if false.
        n_selected: For "auto", the number of genes wanted instead of `lam`.
        stochastic: For "subgradient", step by each batch's own covariance, not the running one.
        step: For "subgradient", batch t has the step size `step / sqrt(t)`.
        mu: For "subgradient", the penalty for leaving the Fantope.
        norm: For "mirror", the regulariser: "frobenius", or "r" for the entry-wise r-norm.
        beta: For "mirror", the regulariser has the weight `beta / sqrt(t)` after t batches.
        check_input: Whether to refuse a first batch of raw counts, or a transposed one.
        tol: The gap for "auto", and the residual for "mirror".
        max_iter: The most steps in one reading.
        max_memory_gb: The memory that the gene-by-gene matrices may take.
        random_state: Seeds the starting vectors.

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
        """Take one batch of samples by genes, or one sample. A bad batch changes nothing.

        After the first batch, genes are matched by name if both sides have names.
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
        """Start afresh and take all of `X`. The batch size matters only to the gradient solvers."""
        table, size = as_table(X, lazily=True), check_whole("batch_size", batch_size, 1)
        require_finite(table, np.arange(len(table.genes)))
        stream = Stream.empty(self._options(), len(table.genes))
        for batch in table.batches(max(size, 1000) if self.solver == "auto" else size):
            stream.absorb(batch)
        self._stream, self._genes, self._snapshot = stream, table.genes, None
        return self

    def transform(self, X: Any) -> Floats:
        """Scores, centred and scaled by the moments so far. Only the selected genes are needed."""
        return self._read().transform(X).to_numpy()

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The names of the components."""
        return np.array(component_names(self._current().options.n_components), object)

    @property
    def components_(self) -> Floats:
        """Components by genes. Until enough genes have varied, these are coordinate axes."""
        return self._read().loadings.to_numpy().T.copy()

    @property
    def loadings_(self) -> pd.DataFrame:
        """The same as genes by components, with names."""
        return self._read().loadings.copy()

    @property
    def explained_variance_ratio_(self) -> Floats:
        """The share of the variance that each component adds; NaN in the stochastic form."""
        return self._read().explained_variance_ratio.copy()

    @property
    def factor_(self) -> Floats:
        """`factor_ @ factor_.T` is the present X, in the Fantope."""
        return self._read().factor.copy()

    @property
    def lam_(self) -> float:
        """The penalty of the present components."""
        return self._read().lam

    @property
    def result_(self) -> Fit | None:
        """For "auto", the whole fit with its certificate, without scores. Otherwise None."""
        return None if np.isnan(self._read().dual_bound) else self._read()

    @property
    def mean_(self) -> Floats:
        """Each gene's mean so far."""
        return self._current().running.means.copy()

    @property
    def scale_(self) -> Floats | None:
        """What each gene is divided by, or None."""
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
        """Write a checkpoint, from which `load` goes on as if nothing had happened."""
        state = self._current().state
        options = {name: np.asarray(value).item() for name, value in self.get_params().items()}
        write_archive(
            path, CHECKPOINT, {"options": options, "genes": encode_labels(self._genes)}, state
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a checkpoint."""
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
