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
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import gradspca

from gene_tables import OUTPUT, GeneTables

RANKED_MARKERS = 300  # Of BRETIGEA's 1,000 for a cell type.
USUAL_SET = 150  # A gene counts for less in a set that is larger than this.
COMMON, FEW_SETS = 0.3, 6  # A gene in a larger share and number of an atlas's sets is left out.
LEAST_VOTES = 1.2  # More than one source can give.
LEAST_VOTES_OF_FEW = 0.7  # With one or two sources, it rules out what only a large set has.
NEAR_THE_BEST = 0.6  # Of a gene's highest support in any unrelated label.
LEAST_SHARE = 0.25  # Of a gene's support in this label and all unrelated ones.
BEST_MARKERS = 20
MOST_GENES = 400
HOUSEKEEPING = "hsiao_housekeeping_genes"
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
    contrasts: str = ""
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
        if file == "cell_types":
            read = without_common_genes(read)
        for name, genes in read.items():
            kept = genes[:RANKED_MARKERS] if file == "brain_markers" else genes
            sets[prefix + re.sub(r"\W+", "_", name.lower())] = tables.current(kept)
    return sets


def without_common_genes(sets: dict[str, list[str]]) -> dict[str, list[str]]:
    """A gene in many of an atlas's sets marks its method, as long genes do in nuclei."""
    atlas = {name: name.split("_")[0] for name in sets}
    sizes = Counter(atlas.values())
    uses = Counter((atlas[name], gene) for name in sets for gene in sets[name])
    return {
        name: [
            x for x in genes if uses[atlas[name], x] <= max(FEW_SETS, sizes[atlas[name]] * COMMON)
        ]
        for name, genes in sets.items()
    }


def votes_of(source: str, sets: dict[str, list[str]]) -> pd.Series:
    """How much one source speaks for each gene, from 0 to 1."""
    matches = [fnmatch.filter(sets, pattern) for pattern in source.split("|")]
    if not all(matches):
        raise SystemExit(f"A pattern in {source} matches no set.")
    names = sorted(set().union(*matches))
    votes: dict[str, float] = {}
    for name in names:
        for gene in sets[name]:
            votes[gene] = votes.get(gene, 0) + min(1, USUAL_SET / len(sets[name])) / len(names)
    return pd.Series(votes, dtype=float) ** 0.5


def lineage(name: str, labels: dict[str, Label]) -> list[str]:
    """The label and its ancestors."""
    return [name, *lineage(labels[name].parent, labels)] if name else []


def all_votes(sources: str, sets: dict[str, list[str]]) -> pd.Series:
    """The sum over these sources."""
    votes = [votes_of(source, sets) for source in sources.split()]
    return pd.concat(votes, axis=1).sum(axis=1) if votes else pd.Series(dtype=float)


def own_support(votes: pd.Series, label: Label) -> pd.Series:
    """The mean vote of a label's sources, for the genes that recur in them."""
    sources = len(label.sets.split())
    least = LEAST_VOTES if sources > 2 else min(LEAST_VOTES_OF_FEW, votes.max())
    # The extra source without a vote keeps a label with few sources from claiming too much.
    return votes.where(votes >= least, 0) / (sources + 1)


def with_children(own: pd.DataFrame, labels: dict[str, Label]) -> pd.DataFrame:
    """A parent also gets the support that two children share, or half of one child's."""
    support = own.copy()
    for name in sorted(labels, key=lambda name: -len(lineage(name, labels))):
        if children := [child for child in labels if labels[child].parent == name]:
            ranked = np.sort(support[children], axis=1)
            shared = ranked[:, -2] if len(children) > 1 else 0
            support[name] = np.maximum(own[name], np.maximum(shared, ranked[:, -1] / 2))
    return support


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
    if is_programme:
        # Stresses share many genes, so the programme that claims one most keeps it.
        is_specific |= own >= families.max(axis=1)
    return (own * share)[is_specific].round(9).sort_values(ascending=False, kind="stable")


def distinctiveness(name: str, labels: dict[str, Label], claims: pd.DataFrame) -> pd.Series:
    """From 1 where no relative claims a gene, to 0 where one does as much as this branch."""
    *ancestors, root = lineage(name, labels)
    family = [other for other in labels if lineage(other, labels)[-1] == root]
    below = [other for other in family if name in lineage(other, labels)]
    # A programme's root holds all of its parts, but a cell type's holds what its kinds share.
    ignored = {*below, *ancestors, *[root] * (labels[name].group in PROGRAMMES)}
    others = claims[[other for other in family if other not in ignored]].max(axis=1).fillna(0)
    return (1 - others / claims[below].max(axis=1)).clip(lower=0).fillna(0)


def genes_of(
    labels: dict[str, Label], votes: pd.DataFrame, tables: GeneTables, housekeeping: list[str]
) -> dict[str, list[str]]:
    """Each label's family of symbols, and then its best genes from the sets."""
    own = pd.DataFrame({name: own_support(votes[name], label) for name, label in labels.items()})
    support = with_children(own, labels)
    families = {name: tables.family(x.symbols, x.chromosome) for name, x in labels.items()}
    genes = dict(families)
    # First the programmes, so that the cell types can leave out the genes of the general ones.
    for are_programmes in (True, False):
        general = pd.Series(0.0, support.index)
        if not are_programmes:
            general[general.index.isin(housekeeping)] = np.inf
        for name in (name for name, label in labels.items() if label.general):
            strength = support[name].where(~support.index.isin(families[name]), np.inf)
            general = general.clip(lower=strength.where(support.index.isin(genes[name]), 0))
        for name, label in labels.items():
            if (label.group in PROGRAMMES) == are_programmes:
                ranked = specific_genes(name, labels, support).index
                kept = ranked[support[name][ranked] > general[ranked]][:MOST_GENES]
                genes[name] = list(dict.fromkeys([*families[name], *kept]))
    return genes


def derive(
    labels: dict[str, Label], sets: dict[str, list[str]], tables: GeneTables
) -> pd.DataFrame:
    """The vocabulary."""
    votes = pd.DataFrame({name: all_votes(label.sets, sets) for name, label in labels.items()})
    votes = votes.fillna(0).sort_index()
    genes = genes_of(labels, votes, tables, sets[HOUSEKEEPING])
    # On one scale, however many sources a label has and however well they agree.
    claims = (votes / votes.apply(lambda x: x.nlargest(BEST_MARKERS).mean())).fillna(0)
    for name, label in labels.items():
        if label.contrasts:
            claims[name] *= claims.index.isin(all_votes(label.contrasts, sets).index)
    rows = []
    for name, label in labels.items():
        branch = {gene for x in labels if name in lineage(x, labels) for gene in genes[x]}
        parts = distinctiveness(name, labels, claims).round(1).items() if label.parent else ()
        distinctive = (f"{gene}:{x:g}" for gene, x in parts if x and gene in branch)
        kind = "programme" if label.group in PROGRAMMES else "cell type"
        about = name, label.group, kind, label.parent
        rows.append((*about, " ".join(genes[name]), " ".join(distinctive)))
    return pd.DataFrame(rows, columns=["label", "group", "kind", "parent", "genes", "distinctive"])


def main(folder: Path) -> None:
    """Write the files."""
    tables = GeneTables(folder)
    table = derive(read_labels(), read_sets(folder, tables), tables)
    table.to_csv(OUTPUT / "vocabulary.tsv", sep="\t", index=False, lineterminator="\n")
    tables.write_synonyms(set(" ".join(table["genes"]).split()))
    tables.write_arms()
    tables.write_ids()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
