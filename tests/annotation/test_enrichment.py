import gzip

import numpy as np
import pandas as pd
import pytest

import gradspca

GENES = [f"g{j}" for j in range(120)]
SETS = {"first": [*GENES[:10], "absent"], "mixed": GENES[8:40], "rest": GENES[30:100]}


def test_the_numbers_match_r(reference):
    r = pytest.importorskip("rpy2.robjects").r
    table = gradspca.enrich(gradspca.find_modules(reference), SETS)
    first = table[table["module"] == "M1"]
    p = "phyper(c(10, 4, 0) - 1, c(10, 32, 70), 100 - c(10, 32, 70), 12, lower.tail = FALSE)"
    np.testing.assert_allclose(first["p"], list(r(p)), rtol=1e-9)
    np.testing.assert_allclose(first["q"], list(r(f"p.adjust({p}, 'BH')")), rtol=1e-9)
    assert first["odds_ratio"].tolist() == [np.inf, 4 * 60 / (8 * 28), 0]
    assert set(table["background"]) == {"the fitted genes that are in a set"}


def test_a_gmt_file_as_saved_equals_the_mapping(reference, tmp_path):
    lines = ["\t".join([name, "", *genes, ""]) for name, genes in SETS.items()]
    (tmp_path / "a.gmt.gz").write_bytes(gzip.compress("\r\n\r\n".join(lines).encode("utf-8-sig")))
    from_file = gradspca.enrich(reference, tmp_path / "a.gmt.gz")
    pd.testing.assert_frame_equal(from_file, gradspca.enrich(reference, SETS))


def test_ids_that_match_nothing_are_shown_and_can_be_renamed(reference):
    upper = {name: [gene.upper() for gene in genes] for name, genes in SETS.items()}
    with pytest.raises(ValueError, match=r"look like \['g0'.*like \['ABSENT'"):
        gradspca.enrich(reference, upper)
    renamed = gradspca.enrich(reference, upper, rename={gene: gene.upper() for gene in GENES})
    assert renamed["p"].equals(gradspca.enrich(reference, SETS)["p"])


def test_a_plain_list_needs_a_background():
    with pytest.warns(gradspca.GradspcaWarning, match="no background"):
        gradspca.enrich(GENES[:5], SETS)
    with pytest.raises(ValueError, match="background lacks"):
        gradspca.enrich(GENES[:5], SETS, background=GENES[2:])
