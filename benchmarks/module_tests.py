"""How often each test rejects where there is nothing, and where something is planted.

Usage: python benchmarks/module_tests.py [STUDIES]. It prints the table of docs/performance.md.
"""

import sys
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import gradspca

from problems import Matrix

SIZES, N_GENES, N_DRAWS = [5, 5, 10, 10, 10, 10, 20, 20, 20, 40], 600, 199
LABELS = np.repeat(np.arange(len(SIZES)), SIZES)
MODULES = {f"M{number + 1}": np.flatnonzero(number == LABELS) for number in range(len(SIZES))}
USUAL = 0.5  # The correlation of two genes of a module.
# What is planted: a shift in units of the score, the second group's correlation, and a module's
# correlation in a new cohort.
SHIFT, LOOSENED, TRACE = 1.0, 0.1, 0.1
SMALL_GENES, SMALL_DRAWS = 20, 19  # For compare_groups, which fits twice in every shuffle.


@dataclass(frozen=True)
class Design:
    """A study of two groups, with so many `donors` in each, or in both if they are `paired`.

    Attributes:
        rows: The fewest and the most samples or cells that a donor gives in one group.
        shared: The shares of variance that a donor sets, and a donor in one group.
        stretch: How much more the second group varies.
        batches: Whether 85% of each group lie in a batch of their own, which shifts every gene.
        factor: Whether one factor holds up to 70% of a gene's variance, and most in the modules.
    """

    donors: tuple[int, int]
    paired: bool = False
    rows: tuple[int, int] = (1, 1)
    shared: tuple[float, float] = (0, 0)
    stretch: float = 1
    batches: bool = False
    factor: bool = False

    def sheet(self, rng: np.random.Generator) -> pd.DataFrame:
        """A row for each sample."""
        group = np.repeat([False, True], self.donors)
        donor = np.arange(len(group)) % (self.donors[0] if self.paired else len(group))
        within = np.concatenate([np.arange(count) / count for count in self.donors])
        libraries = pd.DataFrame({"group": group, "donor": donor, "batch": group ^ (within < 0.15)})
        counts = rng.integers(self.rows[0], self.rows[1] + 1, len(group))
        return libraries.loc[libraries.index.repeat(counts)].reset_index(names="library")

    def values(
        self,
        sheet: pd.DataFrame,
        rng: np.random.Generator,
        r: tuple[float, float],
        shift: float = 0,
    ) -> Matrix:
        """The modules' genes correlate at each group's `r`, and more or less so in each library."""
        group, library = sheet["group"].to_numpy(), sheet["library"].to_numpy()

        def noise(width: int) -> Matrix:
            levels = [sheet["donor"].to_numpy(), library, np.arange(len(sheet))]
            shares = [*self.shared, 1 - sum(self.shared)]
            pairs = zip(levels, shares, strict=True)
            parts = [s**0.5 * rng.normal(size=(x.max() + 1, width))[x] for x, s in pairs]
            return np.asarray(np.sum(parts, 0))

        tightness = np.where(group, r[1], r[0])[:, None]
        if self.shared[1]:
            tightness = tightness * rng.uniform(0.8, 1.2, (library.max() + 1, len(SIZES)))[library]
        values, factors = noise(N_GENES), noise(len(SIZES)) * np.sqrt(tightness)
        left = np.broadcast_to(np.sqrt(1 - tightness), factors.shape)[:, LABELS]
        values[:, : len(LABELS)] = left * values[:, : len(LABELS)] + factors[:, LABELS]
        values[group] *= self.stretch
        values[group, : len(LABELS)] += shift * USUAL**0.5
        if self.factor:
            loadings = np.r_[rng.uniform(0.75, 1.5, len(LABELS)), rng.uniform(0, 1.5, N_GENES)]
            values += noise(1) * loadings[:N_GENES]
        return values + self.batches * np.outer(sheet["batch"], rng.normal(1, 1, N_GENES))


CELLS: dict[str, Any] = {"rows": (20, 100), "shared": (0.1, 0.05)}
DESIGNS = {
    "Independent samples, 20 and 20": Design((20, 20)),
    "The same under a dominant factor": Design((20, 20), factor=True),
    "Unequal variances: 40, and 8 at twice the deviation": Design((40, 8), stretch=2),
    "Unequal variances: 5, and 5 at three times the deviation": Design((5, 5), stretch=3),
    "Unbalanced batches, 20 and 20": Design((20, 20), batches=True),
    "Repeated measures, 12 and 12 donors": Design((12, 12), rows=(1, 4), shared=(0.7, 0)),
    "Repeated measures, 12 donors in both groups": Design((12, 12), True, (1, 3), (0.5, 0.2)),
    **{f"Cells, {n} donors in both groups": Design((n, n), True, **CELLS) for n in (3, 5, 8, 20)},
    **{f"Cells, {n} and {n} donors": Design((n, n), **CELLS) for n in (3, 5, 8, 20)},
}


def one_study(design: Design, is_planted: bool, seed: int) -> list[Any]:
    """The p-values of each test."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    rng = np.random.default_rng([seed, is_planted])
    sheet = design.sheet(rng)
    batch = sheet[["batch"]] if design.batches else None
    blocks = sheet["donor"] if design.rows[1] > 1 else None

    # The batch is removed from the scores, and is not named again.
    shifted = design.values(sheet, rng, (USUAL, USUAL), SHIFT * is_planted)
    scores = gradspca.module_scores(shifted, MODULES, covariates=batch)
    traits = gradspca.model_traits(scores, sheet[["group"]], blocks=blocks)
    # Every other donor, or of paired ones every other sample, of the first group makes a third.
    is_third = ~sheet["group"] & (sheet["library"] % 2 == 1) & (design.donors[0] > 3)
    overall = gradspca.associate_traits(
        scores, sheet["group"].astype(str).mask(is_third, "third"), blocks=blocks
    )

    values = design.values(sheet, rng, (USUAL, LOOSENED if is_planted else USUAL))
    given: dict[str, Any] = {"blocks": blocks, "random_state": rng}
    compared = gradspca.compare_modules(
        values, MODULES, sheet["group"], covariates=batch, n_permutations=N_DRAWS, **given
    )
    cohort = design.values(sheet, rng, (TRACE * is_planted,) * 2)
    kept = gradspca.preservation(
        MODULES, cohort, covariates=batch, n_draws=N_DRAWS, random_state=rng
    )
    return [table["p"].to_numpy() for table in (traits, overall, compared, kept)]


def refitted(design: Design, is_planted: bool, seed: int) -> list[Any]:
    """The p-value of compare_groups, for one module of 10 genes among few others."""
    warnings.simplefilter("ignore", gradspca.GradspcaWarning)
    rng = np.random.default_rng([seed, is_planted])
    sheet = design.sheet(rng)
    values = design.values(sheet, rng, (USUAL, LOOSENED if is_planted else USUAL))
    genes = np.r_[MODULES["M3"], np.arange(N_GENES - SMALL_GENES + 10, N_GENES)]
    given: dict[str, Any] = {
        "blocks": sheet["donor"] if design.rows[1] > 1 else None,
        "strata": sheet["batch"] if design.batches else None,
        "random_state": seed,
    }
    both = gradspca.compare_groups(
        values[:, genes], sheet["group"], 1, lam=0.3, n_permutations=SMALL_DRAWS, **given
    )
    return [[both.p_value]]


def rates(work: Any, design: Design, is_planted: bool, count: int) -> Matrix:
    """For each test, the share of its p-values that are at most 0.05."""
    studies = Parallel(-1)(delayed(work)(design, is_planted, seed) for seed in range(count))
    return np.array([np.mean(np.concatenate(p) <= 0.05) for p in zip(*studies, strict=True)])


def main(count: int = 200) -> None:
    """Each cell has the false-positive rate and the power, in percent."""
    tests = [
        "model_traits",
        "associate_traits",
        "compare_modules",
        "preservation",
        "compare_groups",
    ]
    print(f"| Design | {' | '.join(f'`{x}`' for x in tests)} |\n|---|{'--:|' * len(tests)}")
    for name, design in DESIGNS.items():
        cells = []
        # A study gives compare_groups one p-value, and the others ten.
        for work, times in ((one_study, count), (refitted, 2 * count)):
            if work is refitted and design.donors[0] <= (5 if design.paired else 3):
                cells.append("")  # So few labellings cannot reach 0.05.
                continue
            null, power = rates(work, design, False, times), rates(work, design, True, times // 8)
            cells += [f"{100 * x:.1f} / {100 * y:.0f}" for x, y in zip(null, power, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
