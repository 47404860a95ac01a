"""The folder of results."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from warnings import WarningMessage

import matplotlib

import gradspca
from gradspca.data._cohorts import described
from gradspca.frontends.shell._parser import COMMANDS
from gradspca.reporting._identifiers import WITHHELD, without_identifiers

Writer: TypeAlias = Callable[[Path], object]


class Outcome(NamedTuple):
    """What a command has to show of its data: what writes each file, facts for its JSON, lines."""

    writers: dict[str, Writer]
    facts: dict[str, Any]
    lines: list[str]
    data: Any


def require_writable(given: dict[str, Any]) -> Path:
    """Refuse before the work what would fail after it. Returns the nearest folder that exists."""
    folder: Path = given["out"]
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"Cannot write into {nearest}. Choose another folder with --out.")
    sources = [path.resolve() for path in _sources(given)]
    for target in (folder / name for name in COMMANDS[given["command"]].files):
        if target.is_dir() or target.resolve() in sources:
            raise ValueError(f"The results would replace {target}. Choose another --out.")
    return nearest


def write_results(outcome: Outcome, given: dict[str, Any], caught: list[WarningMessage]) -> None:
    """Write all files aside and then move them in, so that a failure leaves none."""
    matplotlib.use("agg")  # There may be no screen.
    command, folder = COMMANDS[given["command"]], given["out"]
    with tempfile.TemporaryDirectory(prefix=".gradspca-", dir=require_writable(given)) as aside:
        for name, write in outcome.writers.items():
            write(Path(aside, name))
        summary = {"gradspca": gradspca.__version__, **outcome.facts}
        summary["warnings"] = [str(item.message) for item in caught]
        if "identifiers" in given:
            first, *others = map(str, given["input"])
            summary["input"] = [first, *others] if others else first
        else:
            _withhold_identifiers(summary, outcome.data, given)
        text = json.dumps(summary, indent=2, ensure_ascii=False)
        Path(aside, command.json_file).write_text(f"{text}\n", "utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        for name in command.files:
            if Path(aside, name).exists():
                Path(aside, name).replace(folder / name)
            else:
                # One from an earlier run would pass for a result of this one.
                (folder / name).unlink(missing_ok=True)


def without_paths(text: str, given: dict[str, Any]) -> str:
    """Less the files that were given, whose names may be those of patients."""
    if "identifiers" in given:
        return text
    for path in map(str, _sources(given)):
        text = text.replace(path, WITHHELD)
    return text


def _sources(given: dict[str, Any]) -> list[Path]:
    single = [given[x] for x in ("sample_sheet", "gene_sets") if x in given]
    return [*given["input"], *single, *filter(Path.is_file, given.get("label_sets", []))]


def _withhold_identifiers(summary: dict[str, Any], data: Any, given: dict[str, Any]) -> None:
    table = described(data)
    harmless = {*table.genes, *table.sheet}

    def withheld(text: str) -> str:
        return without_identifiers(without_paths(text, given), table.samples, harmless)

    summary["warnings"] = list(map(withheld, summary["warnings"]))
    for part in (summary, summary.get("prepare_counts", {}), *summary.get("cohorts", [])):
        if "cautions" in part:
            part["cautions"] = withheld(part["cautions"])
