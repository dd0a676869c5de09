"""One seeded fault after another under steady load, and then the books."""

import time
from collections import Counter
from itertools import cycle, islice
from random import Random

from bench.chaos import books
from bench.chaos.traffic import Traffic
from bench.claims import Claim
from fairmirror.store.queue import LEASE_SECONDS
from tests.stack.running import eventually, tally

ROLES, MOODS = ("worker", "estimator"), ("hang", "429", "500", "rubbish")
FAULTS = (*ROLES, "database", "disk", *MOODS)


def faults(kind, count=100, seed=0, *, thorough=True):
    """A thorough run has an outage that outlasts the leases, and waits for the queue to empty."""
    random = Random(seed)
    plan = random.sample([*islice(cycle(FAULTS), count)], count)
    with kind(small_disk=True, share=0.5) as deployment:
        if not deployment.can_fill_disk:
            yield Claim(None, "no tmpfs could be mounted, so a database outage stands in for each full disk")
            plan = [fault.replace("disk", "database") for fault in plan]
        deployment.start()
        heads, felt = [], Counter()
        with Traffic(deployment.doors) as traffic:
            eventually(lambda: tally(deployment.store)["finished"])  # so that the faults meet a stack at work
            for number, fault in enumerate(plan):
                long = thorough and number == plan.index("database")
                felt[fault] += _inflict(
                    deployment, fault, LEASE_SECONDS + 2 if long else random.uniform(0.3, 1.2), random
                )
                time.sleep(random.uniform(0, 0.4))
                heads.append(deployment.store.ledger.head())
        for role in ROLES:
            deployment.await_role(role)

        met = ", ".join(f"{fault} {felt[fault]} of {plan.count(fault)}" for fault in FAULTS)
        yield Claim(all(felt.values()) if thorough else None, f"{count} faults, and how many were felt: {met}")
        yield traffic.unharmed()
        yield books.counters_add_up(deployment)
        if thorough:
            yield from books.queue_empties(deployment)
        yield books.nothing_counts_twice(deployment)
        yield books.shadows_are_paid_for(deployment)
        yield books.ledger_verifies(deployment, heads)
        yield books.nothing_leaks(deployment)
        yield books.nothing_crashed(deployment)


def _inflict(deployment, fault, seconds, random):
    """Says whether fairmirror was seen to meet the fault. A short lock on SQLite is waited out, and leaves no trace."""
    if fault in ROLES:
        deployment.kill(fault, random)
        return True
    if fault in MOODS:
        model = deployment.model
        deployment.await_role("worker")
        before, model.mood = model.shadows[fault], fault
        felt = books.comes_true(lambda: model.shadows[fault] > before, 3)
        time.sleep(seconds)
        model.mood = "well"
        return felt
    complaints = deployment.stack.logs().count("store_unavailable")
    with deployment.database_down() if fault == "database" else deployment.disk_full():
        time.sleep(seconds)
    return deployment.stack.logs().count("store_unavailable") > complaints
