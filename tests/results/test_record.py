import json
import zipfile
from dataclasses import asdict, dataclass, fields, replace

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import gradspca
from gradspca._messages import from_r_terms
from gradspca.cli import main
from gradspca.frontends.r._encode import encode
from gradspca.results._archive import FIT, read_archive, write_archive
from gradspca.results._record import array, single_values
from gradspca.results._storage import archive_parts, from_archive_parts
from tests.oracles import assert_identical


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LaterFit(gradspca.Fit):
    """What a later release might make of it."""

    flavour: str = "plain"
    strength: np.ndarray | None = array("genes", default=None)
    residuals: pd.DataFrame | None = array("samples", "components", default=None)


def read_later(path):
    with read_archive(path, FIT) as parts:
        return from_archive_parts(LaterFit, *parts)


def sent_to_r(fit, part):
    sent = encode(fit)[part]
    return dict(zip(sent["names"]["values"], sent["values"], strict=True))


def test_new_fields_take_their_defaults_from_an_older_file(reference, tmp_path):
    reference.save(tmp_path / "fit")
    later = read_later(tmp_path / "fit")
    assert (later.flavour, later.strength, later.residuals) == ("plain", None, None)
    assert_identical(later, reference)


def test_a_new_field_reaches_every_form_by_being_declared(reference, tmp_path):
    new = {"flavour": "mild", "strength": np.arange(120.0), "residuals": -reference.scores}
    later = LaterFit(**vars(reference), **new)
    later.save(tmp_path / "fit")
    assert_identical(read_later(tmp_path / "fit"), later)
    assert_identical(gradspca.load(tmp_path / "fit"), reference)
    assert single_values(later)["flavour"] == "mild"
    assert new.keys() <= sent_to_r(later, "record").keys()
    assert sent_to_r(later, "axes")["strength"] == ("genes",)


@pytest.mark.parametrize("lost", ["objective", "history", "factor", "scores"])
def test_a_file_that_lost_a_part_is_still_damaged(reference, tmp_path, lost):
    parts = [{k: v for k, v in part.items() if k != lost} for part in archive_parts(reference)]
    write_archive(tmp_path / "fit", FIT, *parts)
    with pytest.raises(ValueError, match=f"not a whole gradspca fit.*{lost}"):
        gradspca.load(tmp_path / "fit")


def test_every_form_has_the_same_single_values(frame, tmp_path):
    adata = AnnData(frame, layers={"logcounts": frame})
    adata.write_h5ad(tmp_path / "data.h5ad")
    flags = ["--n-components", "3", "--lam", "0.5", "--tighten", "--layer", "logcounts"]
    assert main(["fit", str(tmp_path / "data.h5ad"), "--out", str(tmp_path), *flags]) == 0
    gradspca.tl.sparse_pca(adata, 3, lam=0.5, tighten=True, layer="logcounts")
    fit = gradspca.load(tmp_path / "fit.zip")
    names = [entry.name for entry in fields(fit) if np.isscalar(getattr(fit, entry.name))]
    names.remove("study")  # It names the samples, which a summary does not.
    expected = {name: getattr(fit, name) for name in [*names, "gap", "converged", "certifies"]}
    assert (expected["tighten"], expected["layer"]) == (True, "logcounts")
    with zipfile.ZipFile(tmp_path / "fit.zip") as archive:
        header = json.loads(archive.read("header.json"))
    in_r = from_r_terms(sent_to_r(fit, "record"))
    summary = json.loads((tmp_path / "summary.json").read_text())
    for form in (header, summary, adata.uns["gradspca"], in_r):
        assert {name: form[name] for name in expected} == pytest.approx(expected)


def test_a_certificate_is_a_value(reference):
    certificate = reference.certificate
    assert certificate == gradspca.Certificate(**json.loads(json.dumps(asdict(certificate))))
    assert (certificate.gap, certificate.converged) == (reference.gap, True)
    assert str(certificate) == reference.summary().splitlines()[1]


@pytest.mark.parametrize(
    ("objective", "bound", "gap"),
    [(1.0, 2.0, 0.5), (-3.0, -2.0, 0.5), (-0.003, 0.0, 0.2), (1.0, np.inf, np.nan)],
)
def test_the_gap_is_relative_to_the_bound_unless_that_is_near_zero(
    reference, objective, bound, gap
):
    certificate = replace(reference.certificate, objective=objective, dual_bound=bound, tol=0.3)
    assert certificate.gap == pytest.approx(gap, nan_ok=True)
    assert certificate.converged == (gap < 0.3)
