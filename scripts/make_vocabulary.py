"""Write the labels and gene symbols in gradspca/annotation/data.

Usage: python scripts/make_vocabulary.py FOLDER

FOLDER holds the sources that gradspca/annotation/data/NOTICE.md lists. vocabulary.toml names the
labels and their source sets. A label's genes are those that recur in its sources, and much less in
those of unrelated labels.
"""

import fnmatch
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import gradspca

from gene_tables import OUTPUT, GeneTables

RANKED_MARKERS = 300  # Of BRETIGEA's 1,000 for a cell type.
USUAL_SET = 150  # A gene counts for less in a set that is larger than this.
LEAST_VOTES = 1.2  # More than one source can give.
NEAR_THE_BEST = 0.6  # Of a gene's highest support in any unrelated label.
LEAST_SHARE = 0.25  # Of a gene's support in this label and all unrelated ones.
MOST_GENES = 300
PROGRAMMES = (
    "Growth and housekeeping",
    "Metabolism",
    "Stress and signalling",
    "Gene families and secreted proteins",
)


@dataclass
class Label:
    """A table of vocabulary.toml."""

    group: str
    sets: str = ""
    symbols: str = ""
    chromosome: str = ""
    parent: str = ""
    general: bool = False


def read_labels() -> dict[str, Label]:
    """By name."""
    groups = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text())
    return {name: Label(group, **keys) for group in groups for name, keys in groups[group].items()}


def read_sets(folder: Path, tables: GeneTables) -> dict[str, list[str]]:
    """All source sets, by names in lower case."""
    prefixes = {"cell_types": "", "msigdb": "", "3ca": "3ca_", "brain_markers": "bretigea_"}
    sets = {}
    for file, prefix in prefixes.items():
        read = gradspca.read_gene_sets(folder / f"{file}.gmt.gz", descriptions=True)
        for name, genes in read.items():
            kept = genes[:RANKED_MARKERS] if file == "brain_markers" else genes
            sets[prefix + re.sub(r"\W+", "_", name.lower())] = tables.current(kept)
    return sets


def votes_of(source: str, sets: dict[str, list[str]]) -> pd.Series:
    """How much one source speaks for each gene, from 0 to 1."""
    matches = [fnmatch.filter(sets, pattern) for pattern in source.split("|")]
    if not all(matches):
        print(f"A pattern in {source} matches no set.")
    names = sorted(set().union(*matches))
    votes: dict[str, float] = {}
    for name in names:
        for gene in sets[name]:
            votes[gene] = votes.get(gene, 0) + min(1, USUAL_SET / len(sets[name])) / len(names)
    return pd.Series(votes, dtype=float) ** 0.5


def lineage(name: str, labels: dict[str, Label]) -> list[str]:
    """The label and its ancestors."""
    return [name, *lineage(labels[name].parent, labels)] if name else []


def supports(labels: dict[str, Label], sets: dict[str, list[str]]) -> pd.DataFrame:
    """Genes by labels: the mean vote of a label's sources, or 0 where a gene does not recur."""
    columns: dict[str, pd.Series] = {}
    for name in sorted(labels, key=lambda name: -len(lineage(name, labels))):
        if not labels[name].sets:
            continue
        sources = [votes_of(source, sets) for source in labels[name].sets.split()]
        # The extra source without a vote keeps a label with few sources from claiming too much.
        own = pd.concat(sources, axis=1).sum(axis=1)
        own = own[own >= (LEAST_VOTES if len(sources) > 2 else 0)] / (len(sources) + 1)
        children = [columns[child] for child in columns if labels[child].parent == name]
        if len(children) > 1:
            shared = np.sort(pd.concat(children, axis=1).fillna(0).sort_index(), axis=1)[:, -2]
            genes = pd.concat(children, axis=1).sort_index().index
            own = pd.concat([own, pd.Series(shared, genes)], axis=1).max(axis=1)
        columns[name] = own
    return pd.DataFrame(columns).fillna(0).sort_index()


def specific_genes(name: str, labels: dict[str, Label], support: pd.DataFrame) -> pd.Series:
    """The genes that unrelated labels of the same kind claim much less, the best first."""
    root, is_programme = lineage(name, labels)[-1], labels[name].group in PROGRAMMES
    rivals = [
        other
        for other in support
        if lineage(str(other), labels)[-1] != root
        and (labels[str(other)].group in PROGRAMMES) == is_programme
    ]
    families = support[rivals].T.groupby([lineage(str(x), labels)[-1] for x in rivals]).max().T
    own = support[name][support[name] > 0]
    families = families.loc[own.index]
    share = own / (own + families.sum(axis=1))
    is_specific = (own >= NEAR_THE_BEST * families.max(axis=1)) & (share >= LEAST_SHARE)
    return (own * share)[is_specific].round(9).sort_values(ascending=False, kind="stable")


def derive(
    labels: dict[str, Label], sets: dict[str, list[str]], tables: GeneTables
) -> dict[str, list[str]]:
    """The genes of each label."""
    genes = {
        name: tables.family(label.symbols, label.chromosome)
        for name, label in labels.items()
        if not label.sets
    }
    support = supports(labels, sets)

    def general() -> set[str]:
        return {gene for name in genes if labels[name].general for gene in genes[name]}

    def add(names: list[str], taken: set[str]) -> None:
        for name in names:
            ranked = specific_genes(name, labels, support).index
            genes[name] = [gene for gene in ranked if gene not in taken][:MOST_GENES]

    derived = [name for name in labels if labels[name].sets]
    add([name for name in derived if labels[name].group in PROGRAMMES], general())
    add([name for name in derived if labels[name].group not in PROGRAMMES], general())
    return genes


def main(folder: Path) -> None:
    """Write the files."""
    labels, tables = read_labels(), GeneTables(folder)
    genes = derive(labels, read_sets(folder, tables), tables)
    rows = [
        (name, label.group, label.parent, " ".join(genes[name])) for name, label in labels.items()
    ]
    table = pd.DataFrame(rows, columns=["label", "group", "parent", "genes"])
    table.to_csv(OUTPUT / "vocabulary.tsv", sep="\t", index=False, lineterminator="\n")
    tables.write_synonyms(set().union(*genes.values()))
    tables.write_ids()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
