"""Lower bounds. `make test-lowest` installs them, and runs these tests with a few that use each library."""

import importlib
import os
import pkgutil
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import kgmem

at_lower_bounds = pytest.mark.skipif("KGMEM_TEST_LOWEST" not in os.environ, reason="for `make test-lowest`")


@pytest.fixture
def bounds(pytestconfig):
    """The lower bound, or None, of each package that a user may get."""
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    lines = list(project["dependencies"])
    for extra, more in project["optional-dependencies"].items():
        if extra != "dev":
            lines += more
    found = {}
    for requirement in map(Requirement, lines):
        lowest = [Version(each.version) for each in requirement.specifier if each.operator == ">="]
        found[requirement.name] = max(lowest, default=None)
    return found


def test_every_dependency_has_a_lower_bound(bounds):
    assert [name for name, bound in bounds.items() if bound is None] == []


@at_lower_bounds
def test_the_bounds_themselves_are_installed(bounds):
    """If one cannot be installed beside the others, nothing has tested it: raise it to what was."""
    assert {name: Version(version(name)) for name in bounds} == bounds


@at_lower_bounds
def test_every_module_imports():
    names = [module.name for module in pkgutil.walk_packages(kgmem.__path__, "kgmem.")]
    assert [importlib.import_module(name).__name__ for name in names] == names
