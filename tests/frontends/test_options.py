"""Every front end has the declared options, with their defaults, and passes them on."""

import inspect
import json
import re
import subprocess
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from anndata import AnnData
from sklearn.base import clone

import gradspca
from gradspca._messages import from_r_terms
from gradspca._options import ModuleOptions, Options
from gradspca.cli import main
from gradspca.frontends.shell._parser import COVARIATES, PREPARING, READING, options_of
from gradspca.online._stream_options import StreamOptions
from tests.oracles import assert_identical
from tests.processes import needs_r

DECLARED = {entry.name: entry.default for entry in fields(Options)}
OF_MODULES = {entry.name: entry.default for entry in fields(ModuleOptions)}
STREAM = {entry.name: entry.default for entry in fields(StreamOptions)}
R_SOURCES = Path(__file__).resolve().parents[2] / "R"


def defaults(function):
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def documented(thing):
    section = inspect.getdoc(thing).split("Args:")[1].split("Returns:")[0]
    return set(re.findall(r"^    (\w+):", section, re.MULTILINE))


def r_defaults(file, function):
    code = f"""
    source(commandArgs(TRUE))
    given <- Filter(Negate(is.symbol), formals({function}))
    cat(jsonlite::toJSON(given, auto_unbox = TRUE, null = "null", digits = NA))
    """
    return from_r_terms(json.loads(subprocess.check_output(["Rscript", "-e", code, file])))


def other_value(entry):
    """Anything but the default, of a type that the shell can spell."""
    if "bool" in str(entry.type):
        return not entry.default
    return 7 if "int" in str(entry.type) else 0.25 if "float" in str(entry.type) else "word"


def test_python():
    assert defaults(gradspca.fit) == DECLARED
    assert documented(gradspca.fit) == {"data", *DECLARED}
    of_samples = {"scale": True, "layer": None, "correlation": "pearson", "missing": "refuse"}
    assert defaults(gradspca.fit_covariance) | of_samples | {"check_input": True} == DECLARED


def test_python_for_modules():
    assert defaults(gradspca.discover_modules) == OF_MODULES
    assert documented(gradspca.discover_modules) == {"data", *OF_MODULES}
    own = defaults(gradspca.tl.discover_modules)
    assert documented(gradspca.tl.discover_modules) == {"adata", *own}
    scanpys = {"batch_key", "use_raw", "mask_var", "key_added", "copy"}
    assert own.keys() - OF_MODULES.keys() == scanpys
    assert all(own[name] == OF_MODULES[name] for name in own.keys() & OF_MODULES.keys())


def test_scikit_learn():
    assert gradspca.FantopePCA().get_params() == DECLARED | {"n_components": None}
    assert gradspca.OnlineFantopePCA().get_params() == STREAM
    assert documented(gradspca.OnlineFantopePCA) == set(STREAM)
    assert all(STREAM[name] == DECLARED[name] for name in STREAM.keys() & DECLARED.keys())


@needs_r
def test_r():
    found = r_defaults(R_SOURCES / "fit.R", "fit")
    # R has no tensors, so the data's own device is the CPU.
    assert found == DECLARED | {"device": "cpu"}
    assert r_defaults(R_SOURCES / "online.R", "OnlineFantopePCA") == STREAM


def test_the_shells_other_flags_are_those_of_its_functions():
    def names(flags, function):
        return set(options_of(defaults(function), flags))

    # The budget and the layer are flags of the fit, which the earlier steps share.
    reading = set(defaults(gradspca.read)) - {"backed", "max_memory_gb"}
    shared = {"layer", "check_input", "blocks", "samples"}
    preparing = set(defaults(gradspca.prepare_counts)) - shared - {"verbose"}
    assert names(READING, gradspca.read) == reading
    assert names(PREPARING | COVARIATES, gradspca.prepare_counts) == preparing


class ArrivedError(Exception):
    pass


def through_scanpy(data, name, value, tool=gradspca.tl.sparse_pca):
    tool(data, **{"mask_var" if name == "mask" else name: value})


def through_the_shell(data, name, value, command="fit"):
    data.write_h5ad("data.h5ad")
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    main(
        [command, "data.h5ad", "--out", "out", flag, *[str(value)] * (not isinstance(value, bool))]
    )


FRONT_ENDS = {
    "fit": lambda data, name, value: gradspca.fit(data, **{name: value}),
    "scikit-learn": lambda data, name, value: gradspca.FantopePCA(**{name: value}).fit(data),
    "scanpy": through_scanpy,
    "shell": through_the_shell,
}


@pytest.mark.parametrize("entry", fields(Options), ids=lambda entry: entry.name)
@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_an_option_arrives(frame, front_end, entry, monkeypatch, tmp_path):
    def stop(**given):
        raise ArrivedError(given)

    monkeypatch.setattr("gradspca.model._inputs.check_options", stop)
    monkeypatch.chdir(tmp_path)
    data, value = AnnData(frame, layers={"word": frame}), other_value(entry)
    with pytest.raises(ArrivedError) as arrival:
        FRONT_ENDS[front_end](data, entry.name, value)
    assert arrival.value.args[0] == DECLARED | {entry.name: value}


MODULE_FRONT_ENDS = {
    "scanpy": partial(through_scanpy, tool=gradspca.tl.discover_modules),
    "shell": partial(through_the_shell, command="modules"),
}


@pytest.mark.parametrize("entry", fields(ModuleOptions), ids=lambda entry: entry.name)
@pytest.mark.parametrize("front_end", MODULE_FRONT_ENDS)
def test_an_option_of_modules_arrives(frame, front_end, entry, monkeypatch, tmp_path):
    def stop(options):
        raise ArrivedError(vars(options))

    if (front_end, entry.name) == ("shell", "samples"):
        pytest.skip("The shell's --sample-sheet is joined to the data as that is read")
    monkeypatch.setattr("gradspca.modules._discover.each_checked", stop)
    monkeypatch.chdir(tmp_path)
    data, value = AnnData(frame), other_value(entry)
    data.obs["word"] = np.arange(60)
    with pytest.raises(ArrivedError) as arrival:
        MODULE_FRONT_ENDS[front_end](data, entry.name, value)
    if (front_end, entry.name) == ("shell", "covariates"):
        value = [value]
    assert arrival.value.args[0] == OF_MODULES | {entry.name: value}


def test_the_estimator_masks_genes(frame):
    mask = np.arange(120) >= 12
    model = clone(gradspca.FantopePCA(2, lam=0.5, mask=mask)).fit(frame)
    assert_identical(model.result_, gradspca.fit(frame, 2, lam=0.5, mask=mask))
    assert np.flatnonzero(model.components_.any(axis=0)).tolist() == list(range(12, 25))
    with pytest.raises(ValueError, match="one Boolean for each of the 120 genes"):
        model.set_params(mask=mask[1:]).fit(frame)


def test_the_estimator_reads_a_layer_and_a_column_of_an_anndata(frame):
    adata = AnnData(frame * 0, layers={"logcounts": frame})
    adata.var["kept"] = np.arange(120) >= 12
    model = gradspca.FantopePCA(2, lam=0.5, layer="logcounts", mask="kept")
    expected = gradspca.fit(frame, 2, lam=0.5, mask=adata.var["kept"]).scores
    np.testing.assert_allclose(model.fit_transform(adata), expected)
    np.testing.assert_allclose(model.transform(adata[:, ::-1]), expected)
    np.testing.assert_allclose(model.transform(frame.to_numpy()), expected)
