"""Files of gene sets as they are saved, and sets of another species or kind of id."""

import gzip
from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest

import gradspca

SETS = {
    "mitosis": ["CDK1", "CCNB1", "TOP2A"],
    "muscle, fast": ["MYH3", "TNNT2", "ACTA1", "DES"],
    'the "p53" axis': ["TP53", "MDM2"],
}


def rows_of(*description, gene="{}"):
    return [[name, *description, *map(gene.format, genes)] for name, genes in SETS.items()]


def text_of(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def by_column(rows):
    return text_of(zip_longest(*rows, fillvalue=""))


def spreadsheet(sep):
    columns = pd.DataFrame(zip_longest(*rows_of("na")))
    return columns.T.to_csv(sep=sep, header=False, index=False)


@pytest.fixture
def read(tmp_path):
    def read(text, name="sets.gmt", **options):
        saved = text if isinstance(text, bytes) else text.encode(options.get("encoding", "utf-8"))
        (tmp_path / name).write_bytes(saved)
        return gradspca.read_gene_sets(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        *(text_of(rows_of(x)) for x in ("", "na", "KEGG", "CORUM", "M5930", 'a 5" cell', "GO:1")),
        *(by_column(rows_of(x)) for x in ("na", "http://example.org/set", "by hand")),
        *map(spreadsheet, "\t,;"),
        "sep=;\r\n" + spreadsheet(";"),
        text_of(rows_of("", gene="{},1.0")),
        text_of(rows_of("", gene="{},1")),
        text_of([["Name", "Description", "Genes"], *rows_of("na")]),
        text_of([["My sets", "", ""], *rows_of("na")]),
        text_of(rows_of("na")).replace("\n", "\r"),
    ],
)
def test_a_file_as_saved_gives_the_sets(read, text):
    assert read(text) == SETS


def test_what_is_ambiguous_is_refused_with_the_option_that_settles_it(read):
    for text in (text_of(rows_of()), text_of(rows_of(gene="{},1.0")), text_of(rows_of()[:1])):
        with pytest.raises(ValueError, match=r"'CDK1' where a description.*descriptions=False"):
            read(text)
        assert read(text, descriptions=False)["mitosis"] == SETS["mitosis"]
    assert read(text_of(rows_of()), descriptions=True)["mitosis"] == ["CCNB1", "TOP2A"]
    for text in (by_column(rows_of()), by_column(rows_of(""))):
        with pytest.raises(ValueError, match=r"\.gmx"):
            read(text)
    assert read(by_column(rows_of("")), "sets.gmx") == SETS
    assert read(by_column(rows_of()), "sets.gmx", descriptions=False) == SETS
    with pytest.raises(ValueError, match="encoding"):
        read(spreadsheet("\t").encode("utf-16"))
    assert read(spreadsheet("\t"), encoding="utf-16") == SETS
    with pytest.raises(ValueError, match="'HTR3A' where a description"):
        read("first\tHTR3A\tHTR3B\nsecond\tHTR3A\tHTR3C\n")
    with pytest.raises(ValueError, match="in one cell"):
        read("mitosis\tna\tCDK1, CCNB1\n")


def test_names_that_resemble_weights_or_descriptions_stay(read):
    assert read("water\tna\tPIP2,1\tTIP1\tNIP5\n") == {"water": ["PIP2,1", "TIP1", "NIP5"]}
    assert read("MYC targets\tMYC\tNPM1\nE2F1 targets\tE2F1\tMYC\n")["MYC targets"] == ["NPM1"]


def test_a_damaged_gzip_says_so(read):
    whole, refusals = gzip.compress(text_of(rows_of("na")).encode()), []
    flips = [whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :] for i in range(len(whole))]
    for saved in (*flips, *(whole[:end] for end in range(len(whole)))):
        try:
            assert read(saved, "sets.gmt.gz") == SETS
        except ValueError as error:
            refusals.append(str(error))
    assert all("is damaged" in text for text in refusals)


HUMAN = [f"GENE{j}" for j in range(120)]
PATHWAYS = {"first": HUMAN[:10], "second": HUMAN[8:40], "rest": HUMAN[30:100]}


@pytest.mark.parametrize("chance", [1, 5])
@pytest.mark.parametrize(
    ("form", "cause"), [("Gene{}", "letter case"), ("ENSG{:011}", "kinds of id"), ("{}", "kinds")]
)
def test_other_ids_with_chance_matches_are_refused(frame, chance, form, cause):
    names = [*HUMAN[:chance], *map(form.format, range(chance, 120))]
    other = frame.set_axis(names, axis=1)
    fit = gradspca.fit(other, 3, lam=0.5)
    with pytest.raises(ValueError, match=f"{cause}.*rename"):
        gradspca.enrich(fit, PATHWAYS)
    renamed = gradspca.enrich(fit, PATHWAYS, rename=dict(zip(names, HUMAN, strict=True)))
    assert set(renamed["background_size"]) == {100}
    modules = gradspca.discover_modules(frame.set_axis(HUMAN, axis=1))
    with pytest.raises(ValueError, match=f"Only {chance} of the needed.*{cause}.*rename"):
        gradspca.module_scores(other, modules)


def test_a_background_of_chance_matches_is_refused_but_a_small_collection_is_not():
    background = [*HUMAN, *(f"FLY{j}" for j in range(900))]
    worm = {"all": [HUMAN[0], *(f"WORM{j}" for j in range(900))]}
    with pytest.raises(ValueError, match=r"Only 1 of the 1,020 background genes.*rename"):
        gradspca.enrich(HUMAN[:5], worm, background=background)
    small = {"pair": HUMAN[:2], "other": [HUMAN[50], "ABSENT1", "ABSENT2"]}
    terms = gradspca.enrich(HUMAN[:5], small, background=background)
    np.testing.assert_allclose(terms["p"], [1 / 3, 1])
