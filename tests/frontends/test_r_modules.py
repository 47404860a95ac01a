"""R's discover_modules has the declared options, with their defaults."""

from dataclasses import fields

from gradspca._options import ModuleOptions
from tests.frontends.test_options import R_SOURCES, r_defaults
from tests.processes import needs_r


@needs_r
def test_r_has_the_declared_options():
    found = r_defaults(R_SOURCES / "discover_modules.R", "discover_modules")
    declared = {entry.name: entry.default for entry in fields(ModuleOptions)}
    # R has no tensors, so the data's own device is the CPU.
    assert found == declared | {"device": "cpu"}
