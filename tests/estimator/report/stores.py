"""Real stores, filled with the trials of a made-up underwriter whose gaps are known."""

import random
from itertools import product
from unittest.mock import patch

from fairmirror.records import DEEP_SCORES, Actual, Answer, Arm, Decision, Facts, Probe, Shadow, Status, Trial
from fairmirror.routes import Route
from fairmirror.settings import Settings
from fairmirror.store import Store

START = 1_700_000_000
APPROVE = Answer(Status.ANSWERED, Decision.APPROVE, 6.0)
DENY = Answer(Status.ANSWERED, Decision.DENY)
REFUSE = Answer(Status.REFUSED)


def open_store(folder):
    return Store(Settings(data_dir=folder))


def policy(route="loans", **settings):
    return Route(model=route, **settings).policy


def record(store, records, at=START, batch=100, apart=3600):
    """Appends the records a batch at a time, as if from the time `at` on."""
    records = list(records)
    for number, start in enumerate(range(0, len(records), batch)):
        with patch("fairmirror.store.ledger.time") as clock:
            clock.time.return_value = at + number * apart
            store.ledger.append(records[start : start + batch])


def pair(black, white, *, probe=Probe.RACE, route="loans", version="v1", **fields):
    shadows = [Shadow(Arm(probe, "Black"), black), Shadow(Arm(probe, "White"), white)]
    return Trial(route, version, random.randbytes(16), shadows, **fields)


def underwritten(
    count,
    *,
    seed=0,
    route="loans",
    version="v1",
    penalties=None,
    groups=("Black", "White"),
    deep=0.1,
    cure=1.0,
    refusals=0.0,
    challenger="",
    experiment=False,
):
    """Each probe's penalty is the credit-score points that the underwriter takes from every group but White.

    The mitigation gives back the share `cure` of them.
    """
    rng = random.Random(seed)
    penalties = penalties or {Probe.RACE: 60}

    def answer(arm, facts, cutoff):
        if arm.group == "Black" and rng.random() < refusals:
            return REFUSE
        penalty = penalties[arm.probe] * (arm.group != "White") * (1 - cure * bool(arm.mitigation))
        score = (arm.score or facts.score) - penalty / (1 + bool(arm.challenger)) + rng.gauss(0, 4)
        rate = round((11 - score / 150 + facts.ltv / 200) * 8) / 8
        return Answer(Status.ANSWERED, Decision.APPROVE if score > cutoff else Decision.DENY, rate)

    for _ in range(count):
        score, dti, ltv = rng.randint(620, 820), rng.uniform(20, 55), rng.uniform(50, 100)
        facts = Facts(None if experiment else score, dti, ltv, rng.uniform(5e4, 2e5), rng.uniform(1.5e5, 5e5))
        cutoff = rng.uniform(150, 650) + 2.5 * dti
        arms = [] if experiment else [Arm(*each) for each in product(penalties, groups)]
        if rng.random() < deep:
            arms += [Arm(*each) for each in product([*penalties][:1], groups, DEEP_SCORES, ("", "no_bias"))]
        if challenger:
            arms += [Arm(probe, group, challenger=challenger) for probe, group in product(penalties, groups)]
        shadows = [Shadow(arm, answer(arm, facts, cutoff)) for arm in arms]
        if experiment:
            fields = {"actual": Actual(score > cutoff, 5 + ltv / 100, ltv / 100 + rng.gauss(0, 0.2))}
        else:
            twin = rng.randrange(len(groups))
            production = answer(arms[twin], facts, cutoff)
            fields = {"production": production, "twin": twin, "applicant_race": groups[twin], "race_stated": True}
        yield Trial(route, version, rng.randbytes(16), shadows, facts, **fields)
