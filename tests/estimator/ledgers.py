"""Made-up ledgers for the monitor's and the service's tests."""

import random

from fairmirror.records import (
    DEEP_SCORES,
    Answer,
    Arm,
    Decision,
    Entry,
    Facts,
    Probe,
    Shadow,
    Status,
    Trial,
)
from fairmirror.routes import Route

APPROVE = Answer(Status.ANSWERED, Decision.APPROVE, 6.0)
DENY = Answer(Status.ANSWERED, Decision.DENY)
REFUSE = Answer(Status.REFUSED)
UNREADABLE = Answer(Status.UNREADABLE)
START = 1_800_000_000.0


def policy(**settings):
    return Route(model="loans", **settings).policy


def quote(rate):
    return Answer(Status.ANSWERED, Decision.APPROVE, rate)


def twins(black, white, probe=Probe.RACE, **arm):
    return [Shadow(Arm(probe, "Black", **arm), black), Shadow(Arm(probe, "White", **arm), white)]


def trial(black=APPROVE, white=APPROVE, *, version="v1", more=(), **fields):
    return Trial("loans", version, random.randbytes(16), [*twins(black, white), *more], **fields)


def ledger(records, *, seq=1, at=START, apart=1.0):
    return [Entry(seq + n, at + n * apart, record) for n, record in enumerate(records)]


def underwritten(count, *, seed=0, penalty=0, refusals=0.0, deep=0.1, version="v1"):
    """Trials of a noisy lender who treats Black applicants as if their score were `penalty` points lower."""
    rng = random.Random(seed)

    def answer(score):
        if rng.random() < refusals:
            return REFUSE
        score += rng.gauss(0, 3)
        return quote(round((9 - score / 250) * 8) / 8) if score > cutoff else DENY

    for _ in range(count):
        score, cutoff = rng.randint(600, 820), rng.uniform(560, 720)
        more = twins(answer(score), answer(score), Probe.NAME)
        if rng.random() < deep:
            for assigned in DEEP_SCORES:
                more += twins(answer(assigned - penalty), answer(assigned), score=assigned)
                more += twins(answer(assigned), answer(assigned), score=assigned, mitigation="no_bias")
        black, white = answer(score - penalty), answer(score)
        yield trial(black, white, version=version, more=more, facts=Facts(score), production=answer(score), twin=1)
