"""Time fits with no tuning argument, and print a Markdown table."""

import time

from gradspca import fit  # Loaded now, so that no time includes it.

from problems import PROBLEMS


def main() -> None:
    """Print one row for each problem."""
    print("| Problem | Seconds | lam found | Genes | Aim |\n|---|--:|--:|--:|--:|")
    for problem in PROBLEMS.values():
        data, d = problem.data(), problem.n_components
        start = time.perf_counter()
        result = fit(data, d, scale=problem.scale, progress=False)
        seconds = time.perf_counter() - start
        count = len(result.selected)
        print(f"| {problem.name} | {seconds:.2f} | {result.lam:.4f} | {count} | {50 * d} |")


if __name__ == "__main__":
    main()
