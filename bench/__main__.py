"""Every speed and memory target, each as a ratio from one run."""

import subprocess
import sys
from functools import partial

from bench import claims
from bench.commands import commands
from bench.gateway.busy import busy
from bench.gateway.fronts import fronts
from bench.gateway.load import Workload
from bench.gateway.shadows import shadows
from bench.gateway.streams import streams
from bench.startup import startup
from fairmirror_cli.processes import tune_process

SCRIPTS = ("arms", "regressions", "refresh", "report", "hmda")
VARIATIONS = {
    "large": Workload(prompt_bytes=100_000),
    "routes": Workload(routes=50),
    "postgresql": Workload(postgresql=True),
}


def script(name):
    """These print their own figures, and want a process to themselves."""
    status = subprocess.run([sys.executable, "-m", f"bench.{name}"]).returncode
    yield claims.Claim(not status, "all of the above")


PARTS = (
    {part.__name__: partial(part, Workload()) for part in (fronts, shadows)}
    | {part.__name__: part for part in (busy, streams, startup, commands)}
    | {f"{name}-{part.__name__}": partial(part, VARIATIONS[name]) for name in VARIATIONS for part in (fronts, shadows)}
    | {name: partial(script, name) for name in SCRIPTS}
)

tune_process()  # as the commands do; peers that run here get the same
sys.exit(claims.run(PARTS, __doc__))
