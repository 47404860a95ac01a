"""Find the modules of five real studies with each tool, and print a Markdown table.

A rival with several settings is shown at its best, chosen by the score, which no user could do.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import module_tools
from module_studies import BULK, CELLS, score, study
from scale import alone

WGCNA_DEFAULT_BLOCK = 5000
TOOLS = ["gradspca", "WGCNA", "WGCNA in blocks", "FastICA", "NMF"]
ONLY_ON = {"WGCNA in blocks": ["cortex"], "NMF": CELLS}


def row(name: str, tool: str, limit: float) -> str:
    """One tool on one study."""
    data = study(name)
    wgcna = partial(module_tools.wgcna, power=8 if name in CELLS else 12, limit=limit)
    run: dict[str, Callable[[pd.DataFrame], Iterator[module_tools.Answer]]] = {
        "gradspca": module_tools.ours,
        "WGCNA": partial(wgcna, block_size=data.shape[1]),
        "WGCNA in blocks": partial(wgcna, block_size=WGCNA_DEFAULT_BLOCK),
        "FastICA": module_tools.ica,
        "NMF": module_tools.nmf,
    }
    answers = list(run[tool](data))
    if not answers:
        return f"| {name} | {tool} | | | over {limit:g} | | |"
    scores = [score(name, answer.modules, data.columns) for answer in answers]
    best = answers[int(np.argmax(scores))]
    peak = "" if np.isnan(best.peak_kb) else f"{best.peak_kb / 1e3:,.0f}"
    setting = best.setting and f"{best.setting}; median score {np.median(scores):.4f}"
    cells = [name, tool, f"{max(scores):.4f}", len(best.modules), f"{best.seconds:.1f}", peak]
    return f"| {' | '.join(map(str, [*cells, setting]))} |"


def main() -> None:
    """Each row comes from a process of its own."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=BULK + CELLS, default=BULK + CELLS)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--limit", type=float, default=1800, help="seconds for one run of WGCNA")
    arguments = parser.parse_args()
    print("| Study | Tool | Score | Modules | Seconds | Peak MB | Best setting |")
    print("|---|---|--:|--:|--:|--:|---|", flush=True)
    for name in arguments.studies:
        for tool in arguments.tools:
            if name in ONLY_ON.get(tool, BULK + CELLS):
                alone(row, name, tool, arguments.limit)


if __name__ == "__main__":
    main()
