"""The CPU time of a refresh with 1,000 new pairs: on a long history, on a short one, and against refitting it all."""

import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pyfixest

from bench import claims
from bench.timing import cpu_time
from fairmirror.records import Answer, Arm, Decision, Facts, Outcome, Probe, Shadow, Status, Trial
from fairmirror.routes import Route
from fairmirror.settings import Settings
from fairmirror.store import Store
from fairmirror_estimator.refresh import Refresher

ROUTE = Route(model="bench")
ARMS = [Arm(probe, group) for probe in (Probe.RACE, Probe.NAME) for group in ("Black", "White")]
NEW_PAIRS, REPEATS = 1000, 9


def trials(rng: random.Random, answers: int) -> Iterator[Trial]:
    def answer(score: float) -> Answer:
        if score < 640:
            return Answer(Status.ANSWERED, Decision.DENY)
        return Answer(Status.ANSWERED, Decision.APPROVE, round((9 - score / 250) * 8) / 8)

    for _ in range(answers // len(ARMS)):
        score = rng.randint(600, 820)
        shadows = [Shadow(arm, answer(rng.gauss(score, 5))) for arm in ARMS]
        yield Trial(ROUTE.name, "v1", rng.randbytes(16), shadows, Facts(score))


def refresh_seconds(stored: int) -> float:
    """Reading, decrypting and folding the new entries, and making the snapshot."""
    rng, refresher, times = random.Random(stored), Refresher(interval=5), []
    with tempfile.TemporaryDirectory() as folder, Store(Settings(data_dir=Path(folder))) as store:
        store.ledger.append([ROUTE.policy, *trials(rng, stored)])
        refresher.catch_up(store)
        for _ in range(REPEATS):
            store.ledger.append(trials(rng, 2 * NEW_PAIRS))
            times.append(cpu_time(partial(refresher.refresh, store)))
    return statistics.median(times)


def refit_seconds(stored: int) -> float:
    """One regression on answers that are already in memory."""
    rows = (
        (loan, shadow.arm.group == "Black", shadow.answer.value(Outcome.APPROVAL))
        for loan, trial in enumerate(trials(random.Random(stored), stored))
        for shadow in trial.shadows
    )
    frame = pd.DataFrame(rows, columns=["loan", "black", "approved"])
    fit = partial(pyfixest.feols, "approved ~ black | loan", frame, vcov={"CRV1": "loan"})
    return statistics.median(cpu_time(fit) for _ in range(3))


def refresh() -> Iterator[claims.Claim]:
    short, long, refit = refresh_seconds(10_000), refresh_seconds(1_000_000), refit_seconds(1_000_000)
    yield claims.at_most(long / short, 2, f"on 1,000,000 answers, {long * 1000:.1f} ms, over on 10,000")
    yield claims.at_least(refit / long, 20, f"one pyfixest refit, {refit * 1000:.0f} ms, over that refresh")


if __name__ == "__main__":
    sys.exit(claims.run({"refresh": refresh}, __doc__))
