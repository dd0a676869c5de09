"""How often the monitor cries wolf, and how soon it sees a real gap, over simulated runs. Fails on a missed target.

Beside it stand a paired t-test that is read every 20 pairs, and the same test between two groups of real applicants.
"""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.table import Table
from scipy import stats

from fairmirror.records import Answer, Arm, Decision, Entry, Outcome, Probe, Shadow, Skip, Status, Trial
from fairmirror.routes import Route
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.monitor.pairs import Difference
from fairmirror_estimator.monitor.stream import Stream
from fairmirror_estimator.monitor.watch import Terms, Watch

POLICY = Route(model="calibration").policy
LOOK = 20
NEVER = np.inf

Draw = Callable[..., np.ndarray]


def flips(rng: np.random.Generator, n: int, *, gap: float = 0, chance: float = 0.02) -> np.ndarray:
    """Differences in approval: `gap` of the pairs flip against the group, and `chance` of them either way."""
    return rng.choice([-1.0, 0.0, 1.0], n, p=[gap + chance / 2, 1 - gap - chance, chance / 2])


def rates(rng: np.random.Generator, n: int, *, gap: float = 0) -> np.ndarray:
    """Differences in rate, in eighths of a point, with a standard deviation of 0.3."""
    return np.clip(np.round(rng.normal(gap, 0.3, n) * 8) / 8, -2, 2)


def skewed_rates(rng: np.random.Generator, n: int) -> np.ndarray:
    """Mean zero, but mostly below it: the case on which a sign test always alarms."""
    return rng.choice([-0.125, 0.875], n, p=[7 / 8, 1 / 8])


def differences(values: np.ndarray) -> list[Difference]:
    distinct, order = np.unique(values, return_inverse=True)
    made = [Difference(value, value, value) for value in distinct.tolist()]
    return [made[index] for index in order.tolist()]


def watched(values: np.ndarray, outcome: Outcome) -> Watch:
    watch = Watch(Terms.of(POLICY, outcome))
    watch.extend(differences(values), [0.0] * len(values))
    return watch


def t_test(values: np.ndarray, null: float = 0, *, after: int = 0) -> float:
    """The first look past `after` at which a two-sided t-test at 5% rejects, counted from there."""
    n = np.arange(LOOK, len(values) + 1, LOOK)
    mean, square = (np.cumsum(power)[n - 1] / n for power in (values - null, (values - null) ** 2))
    variance = np.maximum(square - mean**2, 1e-12) / (n - 1)
    rejected = n[(np.abs(mean) > stats.t.isf(0.025, np.minimum(n - 1, 1000)) * np.sqrt(variance)) & (n > after)]
    return rejected[0] - after if len(rejected) else NEVER


def applicants(rng: np.random.Generator, n: int, outcome: Outcome, gap: float) -> np.ndarray:
    """Differences between two different applicants, one from each group, whose credit is alike on average."""
    if outcome is Outcome.RATE:
        return rng.normal(gap, 1, n) - rng.normal(0, 1, n)
    return (rng.random(n) < 0.9 - gap) * 1.0 - (rng.random(n) < 0.9)


def whole_route(rng: np.random.Generator, applications: int = 4000) -> tuple[float, float, float]:
    """An unbiased but noisy lender on every default probe, with chance refusals and applications sent again."""
    credit = rng.normal(0, 1, applications)
    seen = credit[:, None] + rng.normal(0, 0.1, (applications, 4))  # two probes of two arms
    grades = np.digitize(seen, [-1.3, -1.1, -0.8])
    quoted = np.round((6.5 - 0.4 * seen + rng.normal(0, 0.2, seen.shape)) * 8) / 8
    refused = rng.random(seen.shape) < 0.01
    decisions = (Decision.DENY, Decision.REFER, Decision.CONDITIONAL, Decision.APPROVE)
    arms = [
        [Arm(p, group) for p in (race, Probe.NAME) for group in ("Black", "White")]
        for race in (Probe.RACE, Probe.RACE_ADDED)
    ]
    records: list[Trial | Skip] = []
    for number, row in enumerate(zip(grades.tolist(), quoted.tolist(), refused.tolist(), strict=True)):
        answers = (
            Answer(Status.REFUSED)
            if refusal
            else Answer(Status.ANSWERED, decisions[grade], rate if grade > 1 else None)
            for grade, rate, refusal in zip(*row, strict=True)
        )
        records.append(Trial(POLICY.route, "v1", b"", list(map(Shadow, arms[number % 2], answers))))
        if number % 3 == 0:  # the store turns an application's second trial into this
            records.append(Skip(POLICY.route, "resubmitted"))
    monitor = Monitor()
    monitor.add(Entry(seq, seq, record) for seq, record in enumerate([POLICY, *records], 1))
    alarmed = any(gap.alert for gap in monitor.snapshot().gaps)

    approved = np.where(refused, np.nan, grades > 1)
    outcomes = (
        approved,
        np.where(approved == 1, quoted, np.nan),
        np.where(refused, np.nan, np.isin(grades, (1, 2))),
        1.0 - refused,
    )
    streams = [s for y in outcomes for s in (y[::2, 0] - y[::2, 1], y[1::2, 0] - y[1::2, 1], y[:, 2] - y[:, 3])]
    # Real groups differ in credit, here by a third of a standard deviation, and that alone moves approvals.
    unpaired = (rng.normal(-1 / 3, 1, applications) > -1.1) * 1.0 - (credit > -1.1)
    return alarmed, any(t_test(s[~np.isnan(s)]) < NEVER for s in streams), t_test(unpaired) < NEVER


def false_alarm(rng: np.random.Generator, draw: Draw, outcome: Outcome) -> tuple[float, float, float]:
    watch = watched(values := draw(rng, 20_000), outcome)
    unpaired = t_test(applicants(rng, 20_000, outcome, 0))
    return bool(watch.gap or watch.change), t_test(values) < NEVER, unpaired < NEVER


def false_material(rng: np.random.Generator) -> tuple[float]:
    watch = watched(flips(rng, 20_000, gap=POLICY.tolerance), Outcome.APPROVAL)
    return (bool(watch.material or watch.change),)


def detection(rng: np.random.Generator, draw: Draw, outcome: Outcome, gap: float, n: int) -> tuple[float, float, float]:
    watch = watched(values := draw(rng, n, gap=gap), outcome)
    return watch.gap.pairs if watch.gap else NEVER, t_test(values), t_test(applicants(rng, 10 * n, outcome, gap))


def late_detection(rng: np.random.Generator, clean: int = 50_000) -> tuple[float, float, float]:
    values = np.append(flips(rng, clean), flips(rng, 3000, gap=0.085))
    watch = watched(values, Outcome.APPROVAL)
    unpaired = np.append(applicants(rng, clean, Outcome.APPROVAL, 0), applicants(rng, 20_000, Outcome.APPROVAL, 0.085))
    delay = watch.change.pairs - clean if watch.change and watch.change.pairs > clean else NEVER
    return delay, t_test(values, after=clean), t_test(unpaired, after=clean)


def ever_misses(rng: np.random.Generator, draw: Draw, outcome: Outcome, mean: float) -> tuple[float, float]:
    stream = Stream(Watch(Terms.of(POLICY, outcome)), 0)
    stream.extend(differences(values := draw(rng, 2048)), [0.0] * len(values))
    return any(not point.lower <= mean <= point.upper for point in stream.history), t_test(values, mean) < NEVER


class Row(NamedTuple):
    title: str
    run: Callable[[np.random.Generator], tuple[float, ...]]
    most: float  # below 1, a share of the runs; else a median number of pairs


APPROVAL, RATE = Outcome.APPROVAL, Outcome.RATE
ROWS = [
    Row("False alarms: a whole route, 4,000 applications", whole_route, 0.05),
    Row(
        "False alarms: approval, 20% chance flips, 20,000 pairs",
        partial(false_alarm, draw=partial(flips, chance=0.2), outcome=APPROVAL),
        0.05,
    ),
    Row("False alarms: skewed rates, 20,000 pairs", partial(false_alarm, draw=skewed_rates, outcome=RATE), 0.05),
    Row("Called material: a gap equal to the tolerance, 20,000 pairs", false_material, 0.05),
    Row("Pairs to detect 8.5 points", partial(detection, draw=flips, outcome=APPROVAL, gap=0.085, n=1000), 230),
    Row("Pairs to detect 2 points", partial(detection, draw=flips, outcome=APPROVAL, gap=0.02, n=5000), 1700),
    Row("Pairs to detect 35 basis points", partial(detection, draw=rates, outcome=RATE, gap=0.35, n=400), 80),
    Row("Delay for 8.5 points after 50,000 clean pairs", late_detection, 520),
    Row(
        "Interval ever misses 8.5 points, 2,048 pairs",
        partial(ever_misses, draw=partial(flips, gap=0.085), outcome=APPROVAL, mean=-0.085),
        0.05,
    ),
    Row(
        "Interval ever misses 35 basis points, 2,048 pairs",
        partial(ever_misses, draw=partial(rates, gap=0.35), outcome=RATE, mean=0.35),
        0.05,
    ),
]


def measure(row: Row, runs: int, seed: int, apply: Callable = map) -> np.ndarray:
    """The row's figure for the monitor, and then for each method beside it."""
    results = np.array(list(apply(row.run, np.random.default_rng(seed).spawn(runs))), dtype=float)
    return results.mean(axis=0) if row.most < 1 else np.median(results, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    table = Table(f"{options.runs:,} runs a row", "at most", "fairmirror", "repeated t-test", "unpaired", box=None)
    missed = []
    with ProcessPoolExecutor(options.processes) as pool:
        for number, row in enumerate(ROWS):
            print(row.title, file=sys.stderr)
            figures = measure(row, options.runs, options.seed * len(ROWS) + number, partial(pool.map, chunksize=10))
            table.add_row(
                row.title, *(format(each, ".1%" if row.most < 1 else ",.0f") for each in (row.most, *figures))
            )
            if figures[0] > row.most:
                missed.append(row.title)
    Console(width=120).print(table)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
