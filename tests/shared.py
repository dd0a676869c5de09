"""What tests need from outside the checkout: programs, and public data sets that are other people's work."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs the public data file ../shared/{name}")
    return path


def program(*names):
    """The first of these that is on the PATH."""
    return require(next(filter(None, map(shutil.which, names)), None), names[0])


def require(found, name):
    """Skips for want of a program, except in CI, which installs them all."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}, which is not installed")
    return found
