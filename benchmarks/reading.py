"""Time and peak memory of reading large text tables, and the time to a refusal, as Markdown.

Each reading is a process of its own, whose peak includes Python and the libraries. Linux only.
Usage: python benchmarks/reading.py [MEGABYTES]
"""

import gzip
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gradspca import read  # Loaded now, so that no time includes it.

from run_python import peak_kb
from scale import alone

# The number of samples, and the format of a value.
TABLES = {
    "tall, 17 digits": (200, "%.17g"),
    "tall, 3 decimals": (200, "%.3f"),
    "tall, small counts": (1000, "%d"),
    "wide, 3 decimals": (50_000, "%.3f"),
    "wide, small counts": (50_000, "%d"),
}
DISTINCT_CELLS = 10**6


def write(path: Path, n_samples: int, form: str, megabytes: float) -> None:
    """The rows repeat at a distance that gzip does not see, which spares formatting them all."""
    random, shape = np.random.default_rng(0), (DISTINCT_CELLS // n_samples, n_samples)
    values = random.poisson(0.2, shape) if form == "%d" else random.normal(6, 2, shape)
    rows = ["\t".join(form % value for value in row) for row in values]
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
        size = file.write("\t".join(["gene", *(f"cell{i}" for i in range(n_samples))]) + "\n")
        number = 0
        while size < megabytes * 1e6:
            size += file.write(f"ENSG{number:011}\t{rows[number % len(rows)]}\n")
            number += 1


def reading(name: str, path: Path) -> str:
    """With a budget that is too small, and then with the default."""
    start = time.perf_counter()
    try:
        read(path, max_memory_gb=path.stat().st_size / 1e11)
        refusal = "not refused"
    except ValueError:
        refusal = f"{time.perf_counter() - start:.1f}"
    start = time.perf_counter()
    values = read(path).X
    took, peak = time.perf_counter() - start, peak_kb() * 1024
    return (
        f"| {name} | {values.shape[1]:,} x {values.shape[0]:,} | {values.nbytes / 1e6:,.0f} "
        f"| {peak / 1e6:,.0f} | {peak / values.nbytes:.2f} | {took:.0f} | {refusal} |"
    )


def main(megabytes: float = 500) -> None:
    """One file at a time is on disk."""
    print("| Table | Genes x samples | Matrix, MB | Peak, MB | Ratio | Read, s | Refusal, s |")
    print("|---|---|---|---|---|---|---|")
    cases = [(name, "table.tsv") for name in TABLES] + [("wide, small counts", "table.tsv.gz")]
    for name, file_name in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / file_name
            write(path, *TABLES[name], megabytes)
            alone(reading, f"{name}, gzipped" if path.suffix == ".gz" else name, path)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
