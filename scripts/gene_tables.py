"""Gene ids, older symbols and mouse orthologues, for make_vocabulary.py."""

import lzma
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

OUTPUT = Path(__file__).resolve().parent.parent / "gradspca/annotation/data"
LEAST_DATABASES = 3  # That agree on an orthologue, of the twelve in HCOP.


class GeneTables:
    """NCBI's human genes, GENCODE's human and mouse genes, and HCOP's orthologues."""

    def __init__(self, folder: Path) -> None:
        self.human = _read(folder / "human_genes.tsv.gz")
        self.pairs = _read(folder / "orthologues.tsv.gz").dropna(subset=["symbol", "human_symbol"])
        self.gencode = {
            "human": _read_gencode(folder / "genes_homo_sapiens.csv.gz"),
            "mouse": _read_gencode(folder / "genes_mus_musculus.csv.gz"),
        }
        # NCBI calls the mitochondrial genes ND1, COX1 and so on, where everyone else has MT-.
        ensembl = _each(self.human, "ensembl").drop_duplicates("symbol").set_index("symbol")
        newer = ensembl["ensembl"].map(self.gencode["human"]).dropna()
        mitochondrial = newer[newer.str.startswith("MT-")].to_dict()
        self.human["symbol"] = self.human["symbol"].replace(mitochondrial)
        self.symbols = set(self.human["symbol"])
        self.mouse_symbols = {*self.gencode["mouse"], *self.pairs["symbol"]}
        self.aliases = self._aliases(newer) | {str(old): new for old, new in mitochondrial.items()}

    def _aliases(self, newer: pd.Series) -> dict[str, str]:
        """Other names in upper case that mean one gene only, and GENCODE's newer symbols."""
        genes = self.human[self.human["type"] != "biological-region"]
        pairs = _each(genes, "aliases").assign(aliases=lambda x: x["aliases"].str.upper())
        pairs = pairs.drop_duplicates(["symbol", "aliases"]).drop_duplicates("aliases", keep=False)
        aliases = dict(zip(pairs["aliases"], pairs["symbol"], strict=True))
        aliases |= {new.upper(): str(old) for old, new in newer.items() if old in self.symbols}
        taken = {symbol.upper() for symbol in self.symbols}
        aliases = {name: gene for name, gene in aliases.items() if name not in taken}
        return aliases | {symbol.upper(): symbol for symbol in sorted(self.symbols)}

    def current(self, names: Iterable[str]) -> list[str]:
        """The symbols that these human genes have in the tables."""
        found = (self.aliases.get(name.upper()) for name in names)
        return list(dict.fromkeys(gene for gene in found if gene))

    def family(self, pattern: str, chromosome: str) -> list[str]:
        """Human and mouse symbols that match, and human genes on that chromosome alone."""
        symbols = self.symbols | self.mouse_symbols | set(self.gencode["human"])
        named = self.human[~self.human["symbol"].str.startswith("LOC")]
        placed = named[(named["chromosome"] == chromosome) & named["ensembl"].notna()]
        return sorted({*filter(re.compile(pattern).fullmatch, symbols), *placed["symbol"]})

    def write_synonyms(self, genes: set[str]) -> None:
        """The names that stand for genes of the vocabulary, beyond a change of case."""
        names = {
            name: [gene]
            for name, gene in self.aliases.items()
            if gene in genes and name != gene.upper() and len(name) > 2
        }
        for name, human in self._orthologues().items():
            namesakes = [name, *self.symbols.intersection([name.upper()])]
            kept = sorted({x.upper() for x in [*namesakes, *human] if x in genes}) or [name]
            # This also keeps a mouse gene from being read as an unrelated human gene's alias.
            by_case = names.get(name.upper(), [name])
            if " ".join(kept).upper() != " ".join(by_case).upper():
                names[name] = kept
        lines = (f"{name}\t{' '.join(names[name]).upper()}" for name in sorted(names))
        _write("synonyms.tsv.xz", lines)

    def _orthologues(self) -> dict[str, list[str]]:
        """For each mouse symbol, old or new, the human genes with nearly its best support."""
        support = self.pairs["support_n"].astype(int)
        best = support.groupby(self.pairs["symbol"]).transform("max")
        pairs = self.pairs[(support >= LEAST_DATABASES) & (support >= 0.75 * best)]
        renamed = pairs.assign(symbol=pairs["ensembl"].map(self.gencode["mouse"]))
        groups = pd.concat([pairs, renamed]).groupby("symbol")["human_symbol"]
        return {str(name): self.current(human) for name, human in groups}

    def write_arms(self) -> None:
        """The protein-coding genes of each arm of the human autosomes, and of X."""
        genes = self.human[self.human["type"] == "protein-coding"]
        arms = genes["band"].str.extract(r"^(\d+[pq]|X)[^ ]*$")[0]
        groups = genes.groupby(arms)["symbol"]
        _write("human_arms.tsv.xz", (f"{arm}\t{' '.join(sorted(x))}" for arm, x in groups))

    def write_ids(self) -> None:
        """A file for each species and kind of id, with GENCODE's symbol where it has one."""
        named = self.human[~self.human["symbol"].str.match(r"LOC\d")]
        named = named[~named["type"].isin(["biological-region", "unknown"])]
        for species, table in {"human": named, "mouse": self.pairs}.items():
            pairs = _each(table, "ensembl").drop_duplicates(["ensembl", "symbol"])
            older = pairs.drop_duplicates("ensembl", keep=False).set_index("ensembl")["symbol"]
            ensembl = self.gencode[species].combine_first(older)
            _write_numbered(f"{species}_ensembl", ensembl.rename(lambda x: x[-11:]))
            entrez = table.dropna(subset="entrez").drop_duplicates("entrez").set_index("entrez")
            _write_numbered(f"{species}_entrez", entrez["symbol"])


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype=str, quoting=3)


def _read_gencode(path: Path) -> pd.Series:
    """Symbols by id. A gene without one has its id there."""
    symbols = pd.read_csv(path, header=None, index_col=0, keep_default_na=False)[1]
    return symbols[~symbols.str.match(r"ENS[A-Z]*\d{11}")]


def _each(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each word of the column."""
    return table.assign(**{column: table[column].str.split()}).explode(column).dropna(subset=column)


def _write_numbered(name: str, symbols: pd.Series) -> None:
    """A line of the steps from each id to the next, which pack well, and a line of symbols."""
    symbols = symbols.rename(int).sort_index()
    steps = symbols.index.to_series().diff().fillna(symbols.index[0]).astype(int)
    _write(f"{name}.txt.xz", [" ".join(map(str, steps)), "\t".join(symbols)])


def _write(name: str, lines: Iterable[str]) -> None:
    (OUTPUT / name).write_bytes(lzma.compress("\n".join(lines).encode()))
