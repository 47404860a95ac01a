"""Find the modules of the embedded example, label them, print them and draw them.

Usage: python demo.py FIGURE
"""

import sys
from pathlib import Path

import matplotlib

import gradspca


def main(path: Path) -> None:
    """With no tuning argument."""
    matplotlib.use("agg")
    cells = gradspca.datasets.myoblasts()
    modules = gradspca.annotate(gradspca.discover_modules(cells))
    print(modules)

    path.parent.mkdir(parents=True, exist_ok=True)
    gradspca.plot_modules(modules, cells.obs["hours"]).savefig(path, dpi=110)
    print(f"\nThe figure is in {path}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
