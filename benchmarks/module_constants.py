"""Move each constant of the search for modules in turn, and print the scores as a Markdown table.

Usage: module_constants.py [NAME ...], for those constants alone.
"""

import sys
from unittest.mock import patch

import numpy as np

import gradspca
from gradspca.model.modules import _constants

from module_studies import BULK, CELLS, score, study

OTHER_VALUES: dict[str, list[float]] = {
    "FALSE_SEEDS": [0.01, 0.25],
    "LAM_SHARE": [0.75, 0.92],
    "CAP_SHARE": [100],
    "WIDENINGS": [0, 2],
    "LEAST_VARIANCE": [1.5, 2.5],
    "PENALTY": [1.5, 2.5],
    "NEGATIVE_PENALTY": [0, 1],
    "RIDGE": [0.02, 0.3],
    "MEMBER_ERRORS": [3, 4],
    "SIZE_POWER": [0.3, 0.5],
    "MOST_ALIKE": [0.9],
}


def main(names: list[str]) -> None:
    """Each score is over that with the constants as they are."""
    studies = {name: study(name) for name in BULK + CELLS}

    def scores() -> list[float]:
        return [
            score(
                name,
                gradspca.discover_modules(data, remove_depth=False).genes.values(),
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
