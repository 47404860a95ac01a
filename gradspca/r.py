"""Experiments between R and Python, through rpy2. It needs the extra `gradspca[r]`."""

from gradspca.frontends._rpy2 import to_anndata, to_summarized_experiment

__all__ = ["to_anndata", "to_summarized_experiment"]
