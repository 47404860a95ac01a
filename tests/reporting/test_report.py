import html
import json
import os
import re
import shutil
import subprocess
from base64 import b64decode
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import gradspca
from tests.synthetic import cohort, modules

ODD = "</td><script>window.ran = 1</script> {{ 7 * 7 }} $x$ & 基因\x01"
PROBE = """<script>addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const find = (text) => {
    search.value = text;
    search.dispatchEvent(new Event("input"));
    const rows = all("details[open] .genes tbody tr").filter((row) => row.checkVisibility());
    return [rows.map((row) => row.cells[0].textContent), found.textContent];
  };
  const answer = {searches: %s.map(find)};
  document.querySelector("a[href='#module-2']").click();
  Object.assign(answer, {
    opened: all("details[open]:not([hidden])").map((element) => element.id),
    ran: "ran" in window,
    title: document.querySelector("h1").textContent,
    pictures: all("img").map((image) => image.naturalWidth > 0),
    requests: performance.getEntriesByType("resource").length,
    brokenLinks: all("a[href^='#']").filter((link) => !document.querySelector(link.hash)).length,
  });
  document.body.textContent = JSON.stringify(answer);
});</script>"""


def text_of(path):
    page = re.sub(r"<(style|script)>.*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def download(path, name):
    encoded = re.search(f'download="{name}" href="[^"]*base64,([^"]*)"', path.read_text("utf-8"))
    return pd.read_csv(StringIO(b64decode(encoded[1]).decode()), sep="\t")


@pytest.fixture(scope="module")
def whole(frame, tmp_path_factory):
    """A report with every part, in which each name that a user can give is an odd one."""
    data = AnnData(frame.rename(index={"s0": ODD}))
    data.obs[ODD] = np.where(frame["g0"] > 0, ODD, "=1+1")
    data.var["symbol"] = [ODD, "=SUM(A1)", *data.var_names[2:].str.upper()]
    found = gradspca.discover_modules(data)
    with pytest.warns(gradspca.GradspcaWarning, match="cannot be used"):
        kept = gradspca.preservation(found, modules(50, 120, [12, 8], seed=2).drop(columns="g5"))
    return gradspca.report(
        found,
        tmp_path_factory.mktemp("report") / "report.html",
        data=data,
        groups=ODD,
        traits=ODD,
        pathways={ODD: data.var["symbol"][:12], "rest": data.var["symbol"][12:]},
        preservation={ODD: kept},
        comparison=gradspca.compare_modules(data, found, ODD),
        stability=gradspca.module_stability(data, found, n_subsamples=2),
        rename="symbol",
        title=ODD,
        warnings=[ODD],
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_in_a_browser(whole, tmp_path):
    typed = ["g13", "G2, g21;nothing", "g2", ODD, ""]
    probe = PROBE % json.dumps(typed).replace("<", r"\u003c")
    (tmp_path / "page.html").write_text(whole.read_text("utf-8") + probe, "utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--dump-dom",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}"]
    page = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, check=True, timeout=120
    ).stdout.decode()
    answer = json.loads(html.unescape(re.search("<body>(.*)</body>", page, re.DOTALL)[1]))
    one, several, prefix, odd, cleared = answer.pop("searches")
    assert one[0] == ["G13"]
    assert sorted(several[0]) == ["G2", "G21"]
    assert several[1].endswith("In no module: nothing.")
    assert sorted(prefix[0]) == ["G2", "G20", "G21", "G22", "G23", "G24"]
    assert (odd[0], cleared) == ([ODD], [[], ""])
    assert answer == {
        "opened": ["module-2"],
        "ran": False,
        "title": ODD,
        "pictures": [True, True, True],
        "requests": 0,
        "brokenLinks": 0,
    }


def test_it_stands_alone_and_has_every_part(whole):
    page, text = whole.read_text("utf-8"), text_of(whole)
    assert page.count("<script") == 1
    assert all(x.startswith(("#", "data:")) for x in re.findall(r'(?:href|src)="([^"]*)"', page))
    for words in [
        "3 modules with 25 genes, in 60 samples",
        "Warnings (2)",
        "1 cannot be used",
        "no (no tighter than random genes)",
        "120 genes in 60 samples, by Pearson's correlation",
        "more correlated than noise can be",
        "2 subsamples of 80%",
        "999 random sets",
        "999 shuffles",
        "2 gene sets",
        f"gradspca {gradspca.__version__}",
        f"NumPy {np.__version__}",
        "Biometrika",
        "McCaffrey",
    ]:
        assert words in text


def test_downloads_keep_names_as_text(whole, found):
    genes = download(whole, "genes.tsv")
    assert genes["gene"].tolist() == found.members.index.tolist()
    assert {ODD, "'=SUM(A1)"} <= set(genes["name"])
    traits = download(whole, "traits.tsv")
    assert "'=1+1" in {*traits["level"], *traits["reference"]}


def test_no_sample_or_donor_is_named_unless_asked(frame, tmp_path):
    data = AnnData(frame.set_axis([f"secret-{row}" for row in range(60)]).copy())
    data.X[3, 100:] += 40
    data.obs["donor"] = [f"secret{row // 4}" for row in range(60)]
    data.obs["diagnosis"] = np.where(np.arange(60) < 32, "case", "control")
    with pytest.warns(gradspca.GradspcaWarning, match="secret-3"):
        found = gradspca.discover_modules(data)
    given = {"data": data, "groups": "donor", "traits": ["diagnosis", "donor"]}
    page = gradspca.report(found, tmp_path / "a.html", **given).read_text("utf-8")
    embedded = [b64decode(x) for x in re.findall(r'base64,([^"]*)"', page)]
    assert "control" in page
    assert not any(b"secret" in part for part in [page.encode(), *embedded])
    named = gradspca.report(found, tmp_path / "b.html", identifiers=True, **given)
    scores = download(named, "scores.tsv")
    assert scores.iloc[:, 0].tolist() == data.obs_names.tolist()
    np.testing.assert_allclose(scores.iloc[:, 1:], found.scores, atol=1e-4)


def test_warnings_of_earlier_steps_last_through_a_file(frame, tmp_path):
    counts = (100 * 1.5**frame).round()
    counts = counts.join(pd.DataFrame(np.zeros((60, 1500)), frame.index).add_prefix("rare"))
    counts.iloc[0, 120:] = 1
    with pytest.warns(gradspca.GradspcaWarning) as caught:
        values = gradspca.prepare_counts(counts, recipe="bulk", verbose=False)
    with pytest.warns(gradspca.GradspcaWarning) as later:
        gradspca.discover_modules(values.assign(flat=1.0)).save(tmp_path / "modules.zip")
    path = gradspca.report(
        gradspca.load(tmp_path / "modules.zip"), tmp_path / "a.html", data=values
    )
    for warning in [*caught, *later]:
        assert str(warning.message) in text_of(path)
    assert "CPM above 1 in at least 50%" in text_of(path)


def test_a_table_of_modules_with_and_without_its_data(frame, reference, tmp_path):
    table, path = gradspca.find_modules(reference), tmp_path / "report.html"
    traits = gradspca.associate_traits(gradspca.module_scores(frame, table), frame[["g0"]])
    text = text_of(gradspca.report(table, path, data=frame, groups=frame["g0"], traits=traits))
    assert "3 sparse components" in text
    assert "lam = 0.5" in text
    assert "↑ g0" in text
    table.to_csv(tmp_path / "table.csv")
    text = text_of(gradspca.report(pd.read_csv(tmp_path / "table.csv", index_col=0), path))
    assert "does not say how they were found" in text
    with pytest.raises(ValueError, match="as data"):
        gradspca.report(table, path, groups=frame["g0"])


def test_no_modules_and_refusals(frame, found, tmp_path):
    none, path = gradspca.discover_modules(modules(40, 120, [], seed=0)), tmp_path / "report.html"
    assert "No modules among 120 genes" in text_of(
        gradspca.report(none, path, traits=np.arange(40))
    )
    before = path.read_bytes()
    kept = gradspca.preservation(found, modules(50, 120, [12, 8], seed=2))
    with pytest.raises(ValueError, match="about other modules"):
        gradspca.report(gradspca.discover_modules(frame, 1), path, preservation=kept)
    with pytest.raises(TypeError, match="result of compare_modules"):
        gradspca.report(found, path, comparison=kept)
    with pytest.raises(IsADirectoryError):
        gradspca.report(found, tmp_path)
    assert path.read_bytes() == before


def test_cohorts_that_are_patients_are_named_only_if_asked(tmp_path):
    names = ["Alder", "Birch", ODD]
    data = AnnData(pd.concat([cohort(seed, 30, [1.5]) for seed in range(3)]))
    data.obs["patient"], data.obs["drug"] = np.repeat(names, 30), ["no", "yes"] * 45
    found = gradspca.discover_modules(data, cohorts="patient")
    groups = {"comparison": gradspca.compare_modules(data, found, ["x", "y", "z"] * 30, blocks=[])}
    for identifiers in (False, True):
        path = tmp_path / "report.html"
        gradspca.report(found, path, data=data, traits="drug", identifiers=identifiers, **groups)
        page = path.read_text("utf-8")
        files = [b64decode(x).decode() for x in re.findall(r'base64,([^"]*)"', page)]
        assert sum("Alder" in text for text in [page, *files]) == (5 if identifiers else 0)
        assert page.count("<script") == 1
        assert download(path, "cohorts.tsv")["holds"].tolist() == [True] * 3
    for words in ["90 samples of 3 cohorts", "had to hold in 2", "In z Largest difference"]:
        assert words in text_of(path)
