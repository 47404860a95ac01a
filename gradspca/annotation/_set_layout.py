"""Telling genes from descriptions in a file of gene sets, and so how it is laid out."""

import re
from collections import Counter
from itertools import zip_longest

from gradspca.io._gmt import Lines

# Nothing, a placeholder, the name of a source, or several words or an address.
_PLAIN = re.compile(
    r"|[-.?]|n/?a|nan|null|none|desc|description|custom|curated|"
    r"go|kegg|reactome|msigdb|(m|wp)\d+|.*[\s:].*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Za-z][a-z]{6,}")  # Longer than a symbol without a digit.
_NUMBERED_SYMBOL = re.compile(r"[A-Z]{2}[A-Z]+\d{1,2}[A-Z]?\d?")
_FEW_SETS = 10


def is_by_column(lines: Lines) -> bool:
    """Whether it is GMX: a line of names, one of descriptions, and then genes."""
    rows = [cells for cells in lines.values() if cells]
    if len(rows) < 3 or len(rows[0]) < max(map(len, rows)) or len(rows[1]) != len(rows[0]):
        return False
    is_described = all(x == name or _PLAIN.fullmatch(x) for name, x in zip(*rows[:2], strict=True))
    # In GMT the lines below would go on with descriptions, or with names that are words.
    below = [cell for cells in rows[2:] for cell in cells[:2] if cell]
    rest = [cell for cells in rows[2:] for cell in cells[2:] if cell]
    return is_described and all(
        4 * sum(bool(_PLAIN.fullmatch(cell)) for cell in cells) <= len(cells)
        for cells in (below, rest)
    )


def transposed(lines: Lines) -> Lines:
    """The cells of each column, by its number. A blank line of descriptions keeps its place."""
    rows = list(lines.values())
    first = next((number for number, cells in enumerate(rows) if cells), 0)
    columns = zip_longest(*rows[first:], fillvalue="")
    return {number: list(cells) for number, cells in enumerate(columns, 1) if any(cells)}


def misplaced_genes(lines: Lines) -> tuple[list[int], bool]:
    """The lines whose description looks like a gene, and whether most descriptions do."""
    genes = {gene for cells in lines.values() for gene in cells[2:] if gene}
    given = {number: cells[1] for number, cells in lines.items() if cells[1:] and cells[1]}
    # A set of a factor's targets may have the factor as its description.
    doubtful = {
        number: text
        for number, text in given.items()
        if not _PLAIN.fullmatch(text)
        and text.casefold() not in lines[number][0].casefold()
        and text != str(len(lines[number]) - 2)
    }
    styles, stems = set(map(_style, genes)), set(map(_stem, genes))
    uses, own_stems = Counter(doubtful.values()), Counter(map(_stem, doubtful.values()))

    def is_like_genes(text: str, own: list[str]) -> bool:
        if not genes or text in genes or _stem(text) in stems:
            return True
        # One label for many sets, or a database's own numbers, such as hsa04110.
        is_shared = own_stems[_stem(text)] > max(len(given) / 2, 1) or uses[text] > 2
        is_common = is_shared or bool(re.search(r"\d{4}", text))
        # But a few sets may all start with one gene, or with the genes of a family.
        is_few = len(given) <= _FEW_SETS
        if is_few and (any(x[:3] == text[:3] for x in own) or _NUMBERED_SYMBOL.fullmatch(text)):
            is_common = False
        return not (is_common or _WORD.fullmatch(text)) and _style(text) in styles

    alike = [n for n, text in doubtful.items() if is_like_genes(text, lines[n][2:])]
    # A first line with no gene at all would be GMX's names.
    is_headed = all(_PLAIN.fullmatch(cell) for cell in next(iter(lines.values()), []))
    if 2 * len(alike) > len(given) or is_headed:
        return alike, True
    return [number for number in alike if given[number] in genes], False


def _stem(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _style(text: str) -> tuple[bool, ...]:
    """Which tells TP53, Trp53, dnaA and 7157 apart."""
    return text.isupper(), text[0].isupper(), text.islower(), text.isdigit(), "_" in text
