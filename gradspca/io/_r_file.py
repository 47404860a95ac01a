"""Experiments in .rds and .Rdata files, read without R."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rdata.conversion._conversion import convert_char
from rdata.parser import RObjectType, parse_file

from gradspca._messages import term
from gradspca.io._r_containers import is_container, is_experiment, is_matrix, parts_of
from gradspca.io._r_experiment import RExperiment
from gradspca.io._r_values import NA_INTEGER, RValue, quiet_nans

_KINDS = {
    RObjectType.LGL: "logical",
    RObjectType.INT: "integer",
    RObjectType.REAL: "double",
    RObjectType.STR: "character",
    RObjectType.VEC: "list",
    RObjectType.NILVALUE: "NULL",
}


class FileValue(RValue):
    """A node of the parsed file. Nothing is converted until it is asked for."""

    def __init__(self, node: Any) -> None:
        self.node = node.referenced_object or node
        self.kind = _KINDS.get(self.node.info.type, self.node.info.type.name)

    def values(self) -> Any:
        content = self.node.value
        if self.kind == "list":
            return [FileValue(member) for member in content]
        if self.kind == "character":
            return [_text(member) for member in content]
        if self.kind == "double":
            return quiet_nans(np.asarray(content, np.float64))
        return np.ma.filled(content.astype(np.int32), NA_INTEGER)

    def attribute(self, name: str) -> "FileValue | None":
        found = _pairs(self.node.attributes).get(name)
        # A slot that holds NULL is stored as a symbol.
        return found if found and found.kind not in ("NULL", "SYM") else None

    def items(self) -> dict[str, RValue]:
        if self.kind != "ENV":
            return super().items()
        table = self.node.value.hash_table.value or []
        chains = (_pairs(chain) for chain in [self.node.value.frame, *table])
        return {name: member for chain in chains for name, member in chain.items()}


def read_r_file(path: Path, name: str | None) -> RExperiment:
    """The one experiment or matrix in the file, at any depth in lists, or the one of this name."""
    try:
        with warnings.catch_warnings():
            # rdata warns of files whose ending does not match, which we tell apart ourselves.
            warnings.simplefilter("ignore")
            root = FileValue(parse_file(path).object)
    except Exception as error:  # The parser has no error of its own.
        raise ValueError(
            f"Cannot read {path} as an R data file ({error or type(error).__name__}). If it is "
            "whole, load it in R and save the experiment alone with saveRDS."
        ) from error
    top = _pairs(root.node) if root.kind == "LIST" else {"": root}
    found = dict(item for label, value in top.items() for item in _candidates(label, value, name))
    if name is None and (experiments := [x for x in found if is_experiment(found[x])]):
        found = {label: found[label] for label in experiments}
    if name is None and len(found) == 1:
        return parts_of(*found.values())
    if name in found:
        return parts_of(found[name])
    if not found:
        raise ValueError(
            f"{path} holds no SummarizedExperiment, ExpressionSet, DGEList, EList, Seurat object, "
            f"matrix or data frame, but {', '.join(value.classes[0] for value in top.values())}. "
            "Save one of those from R."
        )
    raise ValueError(f"{path} holds {list(found)}. Choose one with {term('name')}.")


def _text(node: Any) -> str | None:
    text: str | None = convert_char(node, default_encoding="utf-8")
    return text


def _pairs(chain: Any) -> dict[str, FileValue]:
    pairs = {}
    while chain is not None and chain.info.type == RObjectType.LIST:
        if chain.tag is not None:
            pairs[str(_text(FileValue(chain.tag).node.value))] = FileValue(chain.value[0])
        chain = chain.value[1]
    return pairs


def _candidates(label: str, value: RValue, wanted: str | None) -> Iterator[tuple[str, RValue]]:
    is_whole = is_experiment(value) or is_matrix(value)
    if is_whole or is_container(value):
        yield label, value
    # A part of a container, such as y$counts, is read only if it is asked for.
    if is_whole or (is_container(value) and wanted is None):
        return
    if (members := value.attribute("listData") or value).kind == "list":
        for name, member in members.items().items():
            yield from _candidates(f"{label}${name}" if label else name, member, wanted)
