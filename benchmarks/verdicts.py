"""The verdicts of `preservation` on real and on false modules, and beside WGCNA's on the livers.

Usage: LIVERS=FOLDER BRAIN=FOLDER GRADSPCA_DATA=FOLDER python benchmarks/verdicts.py [PERMUTATIONS]
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from cohort_studies import cohorts_of
from preservation import wgcna

import gradspca

from module_studies import study

Lists: TypeAlias = dict[str, list[Any]]
_ROUNDS, _AT_ONCE = 10, 20
_MOST = 30  # Genes that a false module takes from a real one.


def false_modules(real: Lists, genes: pd.Index, rng: np.random.Generator) -> Iterator[Lists]:
    """One of each kind, from two real modules."""
    for _ in range(_AT_ONCE):
        first, second = (real[name] for name in rng.choice(list(real), 2, replace=False))
        size, others = min(len(first), len(second), _MOST), rng.permutation(genes.difference(first))
        yield {
            "joined": list({*first[:size], *second[:size]}),
            "joined whole": list({*first, *second}),
            "1 in 10": [*first[:10], *others[: 9 * len(first[:10])]],
            "1 in 3": [*first[:_MOST], *others[: 2 * len(first[:_MOST])]],
            "random": list(others[: min(len(first), 300)]),
        }


def shares(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, str]:
    """Of each kind, those that are preserved. In brackets, those with q at most 0.05."""
    modules, rng = gradspca.discover_modules(first), np.random.default_rng(0)
    tables = {"real": [gradspca.preservation(modules, second)]}
    for _ in range(_ROUNDS):
        made = pd.DataFrame(false_modules(modules.genes, second.columns, rng))
        for kind, lists in made.items():
            named = {f"F{number}": sorted(genes) for number, genes in enumerate(lists)}
            tables.setdefault(str(kind), []).append(
                gradspca.preservation(named, second, n_draws=199)
            )
    whole = {kind: pd.concat(parts) for kind, parts in tables.items()}
    return {"modules": str(len(modules))} | {
        kind: f"{x['preserved'].mean():.1%} ({np.mean(x['q'] <= 0.05):.0%})"
        for kind, x in whole.items()
    }


def beside_wgcna(first: pd.DataFrame, second: pd.DataFrame, count: int) -> None:
    """Each gene is in the module that it follows most, as WGCNA needs. False ones share no gene."""
    members = gradspca.discover_modules(first).members.sort_values("kme", ascending=False)
    members = members[~members.index.duplicated()]
    members = members[members.groupby("module", observed=True)["kme"].transform("size") >= 5]
    rng, false = np.random.default_rng(0), Lists()
    real = [list(own.index) for _, own in members.groupby("module", observed=True)]
    real = [real[row] for row in rng.permutation(len(real))]
    for number, (one, other) in enumerate(zip(real[:20], real[20:40], strict=True)):
        size = min(len(one), len(other), _MOST)
        false[f"joined {number}"] = one[:size] + other[:size]
    false |= {f"diluted {number}": own[:10] for number, own in enumerate(real[40:50])}
    free = iter(
        rng.permutation(first.columns.difference([x for own in false.values() for x in own]))
    )
    for name in (name for name in false if name.startswith("diluted")):
        false[name] += [next(free) for _ in range(9 * len(false[name]))]
    false |= {f"random {number}": [next(free) for _ in range(40)] for number in range(10)}
    made = pd.Series(false).explode()
    for given in (members, pd.DataFrame({"module": made.index}, made.to_numpy())):
        ours = gradspca.preservation(given, second)
        labels = given["module"].astype(str).reindex(first.columns, fill_value="grey")
        theirs = wgcna(first, second, labels, count)
        table = ours.assign(Zsummary=theirs["z"], kind=ours.index.str.extract(r"(\D+)")[0].array)
        verdict = pd.cut(table["Zsummary"], [-np.inf, 2, 10, np.inf])
        print(pd.crosstab([table["kind"], table["reason"]], verdict))
        differ = table[(table["preserved"] != (table["Zsummary"] > 2)) & (table["kind"] == "M")]
        hubs = members.groupby("module", observed=True).apply(lambda x: " ".join(x.index[:4]))
        print(differ[["present", "share_held", "cohesion", "reason", "Zsummary"]].join(
            hubs.rename("hubs")).round(2).to_string())  # fmt: skip
        print(f"WGCNA took {theirs['seconds'].iloc[0]:.0f} s for {count} permutations", flush=True)


def main(count: int = 20) -> None:
    """All pairs but the last were in view when the rule was chosen."""
    warnings.simplefilter("ignore")
    livers, brain, blood = (cohorts_of(name) for name in ("livers", "brain", "blood"))
    halves = {name: study(name) for name in ("cortex", "proteome")}
    pairs = {
        "livers": (livers["female"], livers["male"]),
        "DLPFC in AnCg": (brain["DLPFC"], brain["AnCg"]),
        **{name: (data.iloc[::2], data.iloc[1::2]) for name, data in halves.items()},
        "blood": (blood["pbmc"], blood["sorted"]),
        "AnCg in DLPFC": (brain["AnCg"], brain["DLPFC"]),
    }
    print(pd.DataFrame({name: shares(*pair) for name, pair in pairs.items()}).T.to_string())
    if count:
        beside_wgcna(*pairs["livers"], count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
