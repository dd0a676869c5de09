"""A report from the store to HTML, as the history grows: python -m bench.report [report] [history]

Each size is timed in a fresh process, in CPU seconds, once the libraries are loaded.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from bench.claims import Claim, at_least, at_most, run
from bench.timing import cpu_time
from fairmirror.records import DAY, Probe
from fairmirror.settings import Settings
from fairmirror.store import Store
from fairmirror_cli.processes import tune_process
from tests.estimator.report.stores import open_store, policy, record, underwritten

ANSWERS_PER_TRIAL = 5.2  # two probes, and twelve more arms in every tenth trial
PENALTIES = {Probe.RACE: 60, Probe.NAME: 10}


class Figures(NamedTuple):
    first: float
    repeat: float
    grown: float
    megabytes: float

    def __str__(self):
        return (
            f"{self.first:.2f} s, again {self.repeat * 1000:.1f} ms, after 1,000 more trials {self.grown:.2f} s, "
            f"peak {self.megabytes:,.0f} MB"
        )


def fill(settings, answers, routes=1):
    names, each = ["loans", *(f"r{n}" for n in range(1, routes))], round(answers / ANSWERS_PER_TRIAL / routes)
    trials = (underwritten(each, seed=2 * n, route=name, penalties=PENALTIES) for n, name in enumerate(names))
    with Store(settings) as store:  # recent, or it would be pruned
        record(store, chain(map(policy, names), *zip(*trials, strict=True)), at=time.time() - 60 * DAY, batch=1000)


def measure(folder):
    tune_process()
    import matplotlib.figure  # noqa: F401

    from fairmirror_estimator.report.formats import render
    from fairmirror_estimator.report.reporter import Reporter

    def html():
        return render(reporter.report(), "html")

    with open_store(folder) as store:
        reporter = Reporter(store)
        first, repeat = cpu_time(html), cpu_time(html)
        store.ledger.append(underwritten(1000, seed=1, penalties=PENALTIES))
        grown = cpu_time(html)
    return Figures(first, repeat, grown, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def figures(answers):
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        fresh.submit(fill, Settings(data_dir=folder), answers).result()
        return fresh.submit(measure, Path(folder)).result()


def report():
    small, large = figures(60_000), figures(600_000)
    yield Claim(None, f"60,000 answers: {small}")
    yield Claim(large.megabytes < 1000, f"600,000 answers: {large} (target: under 1,000)")
    yield at_most(large.first / small.first, 11, "ten times the answers")
    yield at_least(large.first / large.repeat, 20, "the first over a repeat")


def history():
    yield Claim(None, f"6,000,000 answers: {figures(6_000_000)}")


if __name__ == "__main__":
    sys.exit(run({"report": report, "history": history}, __doc__))
