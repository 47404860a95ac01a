"""gradspca fit."""

from functools import partial
from typing import Any

import gradspca
from gradspca.frontends.shell._input import read_input
from gradspca.frontends.shell._output import Outcome, Writer, write_figure
from gradspca.frontends.shell._parser import FITTING, options_of
from gradspca.io._tsv import write_table
from gradspca.results._record import single_values


def run_fit(given: dict[str, Any]) -> Outcome:
    """Fit sparse components."""
    data, layer, preparation, report = read_input(given, regress=True)
    result = gradspca.fit(data, **options_of(given | {"layer": layer}, FITTING))
    assert result.scores is not None
    writers: dict[str, Writer] = {
        "loadings.tsv": partial(write_table, result.loadings, "gene"),
        "scores.tsv": partial(write_table, result.scores, "sample"),
        "fit.zip": result.save,
        "loadings.png": partial(write_figure, lambda: gradspca.plot_loadings(result)),
    }
    facts = {
        "n_samples": len(result.scores),
        "n_genes": len(result.loadings),
        "n_selected": len(result.selected),
        "n_components": result.n_components,
        **preparation,
        **single_values(result),
        "explained_variance_ratio": result.explained_variance_ratio.tolist(),
        "top_genes": {name: list(map(str, top.index)) for name, top in result.top_genes().items()},
    }
    return Outcome(writers, facts, [*report, result.summary()], data)
