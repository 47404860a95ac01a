"""New samples on modules, and modules in files."""

import json
import pickle
import zipfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import gradspca
from tests.oracles import assert_identical, module_sets
from tests.results.test_storage import LABELS
from tests.synthetic import modules, planted_sets


@pytest.fixture(scope="module")
def adjusted(frame):
    sheet = pd.DataFrame(
        {"batch": ["a", "b"] * 30, "day": pd.date_range("2020-01-01", periods=60)}, frame.index
    )
    cells = anndata.AnnData(obs=sheet, var=frame.T[[]], layers={"log": frame.to_numpy(copy=True)})
    cells.layers["log"][1::2] += 5
    return cells, gradspca.discover_modules(cells, covariates=["batch", "day"], layer="log")


def test_each_table_of_members_has_its_own_plain_background(frame, found):
    members = found.members
    members.copy().attrs["background"].clear()
    assert members.attrs["background"] == list(frame)
    assert b"_origin" not in (pickled := pickle.dumps(members))
    assert pickle.loads(pickled).attrs == members.attrs


def test_new_samples_are_on_the_training_scale(frame, found):
    pd.testing.assert_frame_equal(found.transform(frame.iloc[:5, ::-1]), found.scores[:5])
    np.testing.assert_allclose(found.transform(frame.iloc[3]), found.scores[3:4])
    shifts = found.transform(frame + frame.std()) - found.scores
    np.testing.assert_allclose(shifts, np.tile(found.weights.sum(), (60, 1)))


def test_the_genes_that_are_present_stand_for_the_absent(frame, found):
    partial = frame.drop(columns=found.genes["M1"][:4] + found.genes["M3"])
    with pytest.warns(gradspca.GradspcaWarning, match="M3 has lost the most, 100%"):
        scores = found.transform(partial)
    assert np.polyfit(found.scores["M1"], scores["M1"], 1)[0] == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(scores["M2"], found.scores["M2"])
    assert scores["M3"].isna().all()
    coverage = found.coverage(partial)
    assert coverage["absent"].tolist() == [4, 0, len(found.genes["M3"])]
    assert 0 < coverage.loc["M1", "share"] < 1
    assert scores.attrs["coverage"] == coverage["share"].to_dict()


def test_other_ids_are_refused(frame, found):
    with pytest.raises(ValueError, match="None of the needed genes"):
        found.transform(frame.add_prefix("ENSG"))


def test_covariates_are_removed_with_their_training_effects(adjusted):
    cells, found = adjusted
    pd.testing.assert_frame_equal(found.transform(cells[1:8:2]), found.scores[1:8:2])
    values = cells.to_df("log")
    pd.testing.assert_frame_equal(found.transform(values, covariates=cells.obs), found.scores)
    pd.testing.assert_frame_equal(found.transform(values), found.scores)
    with pytest.warns(gradspca.GradspcaWarning, match="whose effects stay"):
        unadjusted = found.transform(values.reset_index(drop=True).add_suffix("b", axis=0)[:50])
    assert (unadjusted[1::2].mean() > unadjusted[::2].mean() + 1).all()
    with pytest.warns(gradspca.GradspcaWarning, match="such as 'c'"):
        found.transform(values, covariates=cells.obs.assign(batch="c"))
    with pytest.raises(ValueError, match="lacks 'day'"):
        found.transform(values, covariates=cells.obs[["batch"]])


def test_whole_numbers_as_levels_stay_levels_however_they_are_typed(frame):
    batch = pd.Series([1, 2, 3] * 20, frame.index, name="batch")
    found = gradspca.discover_modules(frame, covariates=batch.astype("category"))
    pd.testing.assert_frame_equal(found.transform(frame, covariates=batch * 1.0), found.scores)


@pytest.mark.parametrize("genes", LABELS)
def test_saved_modules_come_back_whole(frame, genes, tmp_path):
    data = frame.set_axis(genes, axis=1)
    found = gradspca.discover_modules(data)
    found.save(tmp_path / "modules.zip")
    loaded = gradspca.load(tmp_path / "modules.zip")
    assert_identical(loaded, found)
    assert str(loaded) == str(found)
    pd.testing.assert_frame_equal(loaded.transform(data), found.scores)


def test_covariates_and_empty_results_are_saved_too(adjusted, tmp_path):
    for found in (adjusted[1], gradspca.discover_modules(modules(30, 40, [], seed=0))):
        found.save(tmp_path / "modules.zip")
        assert_identical(gradspca.load(tmp_path / "modules.zip"), found)


def test_a_file_of_version_1_opens_and_a_newer_one_says_to_upgrade(adjusted, tmp_path):
    path = Path(__file__).with_name("modules_version_1.zip")
    loaded = gradspca.load(path)
    assert module_sets(loaded) == planted_sets([12, 8, 5])
    np.testing.assert_allclose(loaded.transform(adjusted[0]), loaded.scores, atol=1e-9)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        header = json.loads(old.read("header.json"))
        assert (header["format"], header["version"]) == ("gradspca-modules", 1)
        new.writestr("header.json", json.dumps(header | {"version": 2}))
    with pytest.raises(ValueError, match="Upgrade gradspca"):
        gradspca.load(tmp_path / "new")


@pytest.mark.parametrize("name", ["modules.gmt", "modules.gmt.gz"])
def test_gmt_holds_the_genes_in_order(frame, name, tmp_path):
    found = gradspca.discover_modules(frame.add_prefix("β "))
    found.to_gmt(tmp_path / name)
    assert gradspca.read_gene_sets(tmp_path / name) == found.genes


def test_a_name_that_gmt_cannot_hold_is_refused(frame, tmp_path):
    with pytest.raises(ValueError, match="tab or line break"):
        gradspca.discover_modules(frame.add_suffix("\t")).to_gmt(tmp_path / "modules.gmt")
    assert not list(tmp_path.iterdir())
