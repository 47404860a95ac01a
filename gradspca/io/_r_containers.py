"""The objects of Bioconductor, edgeR, limma and Seurat, whether live or read from a file."""

from itertools import compress
from typing import Any

import numpy as np

from gradspca.io._r_experiment import RExperiment
from gradspca.io._r_values import RValue, as_matrix, as_numbers, dimension_names

# For the classes that are lists: their assays, the first being the default, and their sample table.
_LISTS = {
    "DGEList": (("counts", "offset", "weights"), "samples"),
    "EList": (("E", "weights"), "targets"),
    "EListRaw": (("E", "weights"), "targets"),
}
_SEURAT_LAYERS = ("data", "counts")

Names = tuple[list[str] | None, list[str] | None]


class _Numbers(RValue):
    """A matrix that R stores in short."""

    kind = "double"

    def __init__(self, values: Any) -> None:
        self.array = np.asarray(values)

    def values(self) -> Any:
        return self.array.ravel(order="F")

    def attribute(self, name: str) -> RValue | None:
        return _Numbers(self.array.shape) if name == "dim" else None


def is_container(value: RValue) -> bool:
    """Whether it is one of edgeR, limma or Seurat."""
    return value.classes[0] in (*_LISTS, "Seurat")


def is_experiment(value: RValue) -> bool:
    """Whether it is a SummarizedExperiment of any kind, or an ExpressionSet."""
    has_assays = value.attribute("assays") and value.attribute("colData")
    return bool(has_assays or value.attribute("assayData"))


def is_matrix(value: RValue) -> bool:
    """Or a data frame."""
    sizes = value.attribute("dim") or value.attribute("Dim")
    return len(sizes.values()) == 2 if sizes else "data.frame" in value.classes


def parts_of(value: RValue) -> RExperiment:
    """Those of any of the three."""
    if (name := value.classes[0]) in _LISTS:
        return _list_parts(value, *_LISTS[name])
    if name == "Seurat":
        return _seurat_parts(value)
    if not is_experiment(value):
        return RExperiment.of_matrix(value)
    if assays := _members(value, "assayData"):
        assays = {"exprs": assays["exprs"]} | assays if "exprs" in assays else assays
        genes, samples = dimension_names(next(iter(assays.values())))
        by_gene, by_sample = (_members(value, x, "data") for x in ("featureData", "phenoData"))
        return RExperiment(assays, genes, samples, by_gene, by_sample)
    # Older releases keep the assays in an environment. A ranged form keeps genes in its ranges.
    held = value.slot("assays", "data") or _members(value, "assays", ".xData").get(".->data")
    ranges, internal = value.attribute("rowRanges"), _members(value, "int_colData", "listData")
    places = (("rowRanges", "partitioning", "NAMES"), ("rowRanges", "ranges", "NAMES"), ("NAMES",))
    return RExperiment(
        assays=_members(held, "listData"),
        genes=next(filter(None, (value.plain(*place) for place in places)), None),
        samples=value.plain("colData", "rownames"),
        gene_columns=_members(ranges or value, "elementMetadata", "listData"),
        sample_columns=_members(value, "colData", "listData"),
        reduced=_members(internal.get("reducedDims"), "listData"),
        metadata=_members(value, "metadata"),
        is_single_cell=value.attribute("int_colData") is not None,
    )


def _members(value: RValue | None, *path: str) -> dict[str, RValue]:
    return value.members(*path) if value else {}


def _list_parts(value: RValue, assays: tuple[str, ...], samples: str) -> RExperiment:
    members = {name: member for name, member in value.items().items() if member.kind != "NULL"}
    if assays[0] not in members:
        raise ValueError(f"This {value.classes[0]} has no ${assays[0]}. Make it again in R.")
    main = members[assays[0]]
    shape = _shape(main)
    others = {name: _in_full(members[name], shape) for name in assays[1:] if name in members}
    return RExperiment(
        {assays[0]: main} | {name: part for name, part in others.items() if part},
        *dimension_names(main),
        gene_columns=_columns(members.get("genes"), shape[0]),
        sample_columns=_columns(members.get(samples), shape[1]),
    )


def _in_full(part: RValue, shape: tuple[int, ...]) -> RValue | None:
    """One number for each sample may stand for its column, as in a CompressedMatrix."""
    values = as_numbers(part).reshape(_shape(part) or (1, -1), order="F")
    if any(size not in (1, full) for size, full in zip(values.shape, shape, strict=True)):
        return None
    return _Numbers(np.broadcast_to(values, shape))


def _shape(value: RValue) -> tuple[int, ...]:
    if "data.frame" in value.classes:
        columns = value.values()
        return (*(_shape(columns[0])[:1] or [len(columns[0].values())]), len(columns))
    sizes = value.attribute("dim") or value.attribute("Dim")
    return tuple(sizes.values()) if sizes else ()


def _columns(table: RValue | None, count: int) -> dict[str, RValue]:
    is_table = table and "data.frame" in table.classes and table.values()
    return table.items() if table and is_table and _shape(table)[0] == count else {}


def _seurat_parts(value: RValue) -> RExperiment:
    (name,) = value.plain("active.assay")
    assays, cells = value.members("assays"), value.attribute("meta.data")
    # Integration fills in each cell from its neighbours, which makes genes correlated.
    if name.lower().startswith("integrated"):
        if "RNA" not in assays:
            raise ValueError(
                f"The active Seurat assay is {name!r}, whose genes are correlated by the "
                "integration itself, and there is no assay RNA. In R, choose the measured values "
                "with DefaultAssay(), and give the batch as a covariate."
            )
        name = "RNA"
    assay = assays[name]
    is_layered = assay.attribute("layers") is not None
    layers = _joined_layers(assay) if is_layered else _slots(assay)
    if not layers:
        raise ValueError(
            f"The Seurat assay {name!r} has neither data nor counts. In R, choose another with "
            "DefaultAssay()."
        )
    _, names = next(iter(layers.values()))
    if not cells or names[1] != dimension_names(cells)[0]:
        raise ValueError(
            f"The Seurat assay {name!r} does not hold the object's cells, in their order. In R, "
            "keep those that it has with subset()."
        )
    genes = assay.attribute("meta.data" if is_layered else "meta.features")
    embeddings = {
        key: reduction.attribute("cell.embeddings")
        for key, reduction in value.members("reductions").items()
    }
    return RExperiment(
        {kind: layer for kind, (layer, own) in layers.items() if own == names},
        *names,
        gene_columns=_columns(genes, len(names[0] or ())),
        sample_columns=cells.items(),
        reduced={
            key: x for key, x in embeddings.items() if x and dimension_names(x)[0] == names[1]
        },
        is_single_cell=True,
    )


def _slots(assay: RValue) -> dict[str, tuple[RValue, Names]]:
    """An integrated assay has no counts, but an empty matrix in their place."""
    found = {kind: assay.attribute(kind) for kind in _SEURAT_LAYERS}
    return {kind: (x, dimension_names(x)) for kind, x in found.items() if x and all(_shape(x))}


def _joined_layers(assay: RValue) -> dict[str, tuple[RValue, Names]]:
    layers = assay.members("layers")
    kinds = [kind for kind in _SEURAT_LAYERS if kind in {name.split(".")[0] for name in layers}]
    if kinds and kinds[0] not in layers:
        raise ValueError(
            f"This Seurat object is split into the layers {', '.join(layers)}. In R, join them "
            "with JoinLayers()."
        )
    return {
        kind: (layers[kind], (_marked(assay, "features", kind), _marked(assay, "cells", kind)))
        for kind in kinds
        if kind in layers
    }


def _marked(assay: RValue, axis: str, layer: str) -> list[str]:
    """Seurat 5 keeps the names apart, in logical matrices with a column for each layer."""
    marks = assay.attribute(axis)
    assert marks
    names, layers = (list(part or ()) for part in dimension_names(marks))
    return list(compress(names, as_matrix(marks)[:, layers.index(layer)]))
