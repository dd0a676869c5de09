"""A report from the store to HTML, on 60,000 and on 600,000 answers: python -m bench.report

Each size is timed in a fresh process, in CPU seconds, once the libraries are loaded. The exit status is 1 if a target
is missed.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from fairmirror.records import Probe
from tests.estimator.report.stores import open_store, policy, record, underwritten

SIZES = 60_000, 600_000
ANSWERS_PER_TRIAL = 5.2  # two probes, and twelve more arms in every tenth trial


def fill(folder: Path, answers: int) -> None:
    trials = underwritten(round(answers / ANSWERS_PER_TRIAL), penalties={Probe.RACE: 60, Probe.NAME: 10})
    with open_store(folder) as store:
        record(store, [policy(), *trials], at=time.time() - 30 * 86_400, batch=1000)  # recent, or it would be pruned


def measure(folder: Path) -> tuple[float, float, float, float]:
    """Seconds for the report, for a repeat and for the CSV, and peak megabytes."""
    import matplotlib.figure  # noqa: F401

    from fairmirror_estimator.report import Reporter, render

    with open_store(folder) as store:
        reporter, seconds = Reporter(store), []
        for work in *[lambda: render(reporter.report(), "html")] * 2, reporter.rows:
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
    first, repeat, rows = seconds
    return first, repeat, rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> int:
    results = []
    print(f"{'answers':>9} {'report, s':>10} {'repeat, ms':>11} {'CSV, s':>7} {'peak, MB':>9}")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for answers in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                fresh.submit(fill, Path(folder), answers).result()
                results.append(fresh.submit(measure, Path(folder)).result())
            first, repeat, rows, megabytes = results[-1]
            print(f"{answers:>9,} {first:>10.2f} {repeat * 1000:>11.1f} {rows:>7.2f} {megabytes:>9.0f}")
    growth = first / results[0][0]
    targets = {
        f"ten times the answers take {growth:.1f}x the time (at most 11x)": growth <= 11,
        f"the peak is {megabytes:.0f} MB (under 1,000)": megabytes < 1000,
        f"a repeat is {first / repeat:,.0f}x faster (at least 20x)": first / repeat >= 20,
    }
    for claim, met in targets.items():
        print("met   " if met else "MISSED", claim)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
