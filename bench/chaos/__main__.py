import sys
from functools import partial

from bench import chaos, claims
from bench.chaos import drills
from bench.chaos.deployments import Replicated, Single
from bench.chaos.faults import faults
from bench.chaos.soak import soak

DRILLS = (faults, drills.takeover, drills.outage, drills.restart, drills.loss, soak)
PARTS = {"supervision-sqlite": drills.supervision} | {
    f"{drill.__name__}-{database}": partial(drill, deployment)
    for drill in DRILLS
    for database, deployment in (("postgresql", Replicated), ("sqlite", Single))
}

sys.exit(claims.run(PARTS, chaos.__doc__))
