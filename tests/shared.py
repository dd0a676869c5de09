"""Public data sets that are other people's work, and so live beside the checkout and not in it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def shared_file(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the public data file ../shared/{name}")
    return path
