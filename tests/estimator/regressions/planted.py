"""Trials from a made-up underwriter whose gaps are known."""

from itertools import product

import numpy as np

from fairmirror.records import Actual, Answer, Arm, Decision, Entry, Facts, Probe, Shadow, Status, Trial

REFUSED = Answer(Status.REFUSED)


def answer(approved, rate=None):
    return Answer(Status.ANSWERED, Decision.APPROVE if approved else Decision.DENY, rate)


def entry(seq, application, shadows, **fields):
    return Entry(seq, 1.7e9 + seq, Trial("loans", "v1", str(application).encode(), shadows, **fields))


def pairs(*answers):
    """A trial for each (Black answer, White answer)."""
    arms = Arm(Probe.RACE, "Black"), Arm(Probe.RACE, "White")
    return [entry(seq, seq, list(map(Shadow, arms, both))) for seq, both in enumerate(answers)]


def planted(loans, *, groups=("Black",), scores=(640, 715, 790), mitigations=(), missing=0.0, cure=1.0, seed=0):
    """Each group pays 0.35 points more and is approved 10 points less often; 75 points of score are worth 0.7 of rate.

    A mitigation removes the share `cure` of both gaps, and the share `missing` of answers and figures is absent.
    """
    random = np.random.default_rng(seed)
    arms = [Arm(Probe.RACE, *arm) for arm in product((*groups, "White"), scores, ("", *mitigations))]
    for seq in range(loans):
        real, dti, ltv = int(random.integers(620, 820)), random.uniform(20, 60), random.uniform(50, 100)
        quality, shadows = random.normal(0, 0.3), []
        for arm, (draw, lost), noise in zip(
            arms, random.random((len(arms), 2)).tolist(), random.normal(0, 0.2, len(arms)).tolist(), strict=True
        ):
            score = ((arm.score or real) - 715) / 75
            bias = (arm.group != "White") * (1 - cure * bool(arm.mitigation))
            rate = round(5 + quality - 0.7 * score + bias * (0.35 + (dti - 40) / 100) + noise, 3)
            given = answer(draw < 0.7 + 0.1 * score - 0.1 * bias, rate)
            shadows.append(Shadow(arm, REFUSED if lost < missing else given))
        facts = Facts(real, None if random.random() < missing else dti, ltv, 90_000.0, 334_000.0)
        actual = Actual(bool(random.random() < 0.9), 5 + quality, quality)
        yield entry(seq, seq, shadows, facts=facts, actual=actual)
