"""Move each constant of the search for modules in turn, and print the scores as a Markdown table.

Usage: module_constants.py [NAME ...], for those constants alone.
"""

import sys
from unittest.mock import patch

import numpy as np

import gradspca
from gradspca.modules.search import _constants

from module_studies import BULK, CELLS, score, study

OTHER_VALUES: dict[str, list[float]] = {
    "NOISE_SHARE": [0.3, 1],
    "GENES_WORTH": [5, 20],
    "PEAK_SHARE": [0.55, 0.7],
    "LEAST_EVIDENCE": [5, 20],
    "RIDGE": [0.3, 1.3],
    "MEMBER_SHARE": [0.25, 0.4],
}


def main(names: list[str]) -> None:
    """Each score is over that with the constants as they are."""
    studies = {name: study(name) for name in BULK + CELLS}

    def scores() -> list[float]:
        return [
            score(
                name,
                gradspca.discover_modules(data).genes.values(),
                data.columns,
            )
            for name, data in studies.items()
        ]

    usual = np.array(scores())
    print(f"| Constant | From | To | {' | '.join(studies)} | Geometric mean |")
    print("|---|" + "--:|" * (len(studies) + 3))
    for name in names or OTHER_VALUES:
        for value in OTHER_VALUES[name]:
            with patch.object(_constants, name, value):
                ratios = scores() / usual
            figures = " | ".join(f"{x:.2f}" for x in [*ratios, np.exp(np.log(ratios).mean())])
            print(f"| `{name}` | {getattr(_constants, name):g} | {value} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
