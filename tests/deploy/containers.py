"""What the tests of the compose file and of the chart share."""

import os
import subprocess
from pathlib import PurePath
from unittest.mock import patch

from fairmirror.access import Gate
from fairmirror.settings import load_settings
from tests.shared import program

AUDIENCES = {"gateway": "caller_keys", "estimator": "auditor_keys"}


def run(name, *arguments, **options):
    return subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True, **options)


def output(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def on_host(path, mounts):
    """Where a container's file is, given the host's path for each mount."""
    target = max((target for target in mounts if PurePath(path).is_relative_to(target)), key=len)
    file = mounts[target] / PurePath(path).relative_to(target)
    assert file.exists(), f"nothing is mounted at {path}"
    return file


def start(role, variables, mounts):
    """The settings of a container, and its gate if it listens. Raises where the service would refuse to start."""
    variables = {
        name: str(on_host(value, mounts)) if name.endswith(("_FILE", "_CONFIG")) else value
        for name, value in variables.items()
    }
    with patch.dict(os.environ, variables, clear=True):
        settings = load_settings()
    return settings, Gate(settings, AUDIENCES[role]) if role in AUDIENCES else None
