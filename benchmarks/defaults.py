"""Time fits with no tuning argument, and print a Markdown table."""

import time

import gradspca

from problems import PROBLEMS


def main() -> None:
    """Print one row for each problem."""
    print("| Problem | Seconds | lam found | Genes | Aim |\n|---|--:|--:|--:|--:|")
    for problem in PROBLEMS.values():
        data, d = problem.data(), problem.n_components
        start = time.perf_counter()
        fit = gradspca.fit(data, d, scale=problem.scale, progress=False)
        seconds = time.perf_counter() - start
        print(
            f"| {problem.name} | {seconds:.2f} | {fit.lam:.4f} | {len(fit.selected)} | {50 * d} |"
        )


if __name__ == "__main__":
    main()
