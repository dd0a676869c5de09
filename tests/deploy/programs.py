import os
import shutil

import pytest


def program(*names):
    """The first of these on the PATH. Where there is none, CI fails and anyone else skips."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")
    return found
