import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.shared import ROOT

FOLDER = ROOT / "requirements"
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
RUNTIME = PYPROJECT["project"]["dependencies"]
BUILD = PYPROJECT["build-system"]["requires"]
EXTRAS = [line for extra in PYPROJECT["project"]["optional-dependencies"].values() for line in extra]
WANTED = {"dev": RUNTIME + EXTRAS + BUILD, "build": BUILD, "main": RUNTIME, "gateway": RUNTIME, "estimator": RUNTIME}

IMPORT_EVERYTHING = """
import importlib, pkgutil, sys
package, *absent = sys.argv[1:]
sys.modules.update(dict.fromkeys(absent))
import fairmirror_cli.main, fairmirror_cli.roles, fairmirror_cli.simulation.underwriter
for module in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
    importlib.import_module(module.name)
"""


def lines(name):
    file = FOLDER / name
    text = file.read_text().replace("\\\n", "") if file.exists() else ""
    return [line for line in text.splitlines() if not line.startswith("#")]


def pins(lock):
    return {re.match(r"(\S+)==(\S+)", line).groups() for line in lines(f"{lock}.txt")}


@pytest.mark.parametrize("lock", WANTED)
def test_a_lock_satisfies_pyproject(lock):
    left_out, pinned = {"fairmirror", *lines(f"{lock}.without")}, pins(lock)
    for wanted in map(Requirement, WANTED[lock]):
        name = canonicalize_name(wanted.name)
        versions = [version for each, version in pinned if each == name]
        assert bool(versions) == (name not in left_out), f"{name}: run requirements/lock.sh"
        assert all(version in wanted.specifier for version in versions), f"{wanted}: run requirements/lock.sh"


@pytest.mark.parametrize("lock", WANTED)
def test_a_lock_holds_tested_versions_with_hashes_and_no_addresses(lock):
    assert pins(lock) <= pins("dev")
    for line in lines(f"{lock}.txt"):
        assert re.fullmatch(r"[\w.-]+==\S+( ; [^/]+?)?( +--hash=sha256:[0-9a-f]{64})+", line)


@pytest.mark.parametrize("image", ["gateway", "estimator"])
def test_a_service_imports_nothing_that_its_image_leaves_out(image):
    absent = [name.replace("-", "_") for name in lines(f"{image}.without")]
    subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING, f"fairmirror_{image}", *absent], check=True)
