"""One promise about stopping and starting to each drill."""

import time
from random import Random

from sqlalchemy import select

from bench.chaos import books
from bench.chaos.deployments import Single, is_gone, role_of
from bench.chaos.traffic import MODEL, Traffic, application_id
from bench.claims import Claim
from fairmirror.store.schema import pending
from tests.stack.running import eventually, is_listening

USUAL = {"usual": 1}
TAKEOVER_SECONDS = 30
MOST_LOST_MILLISECONDS = 50


def supervision():
    with Single() as deployment:
        deployment.start()
        with Traffic(deployment.doors) as traffic:
            for role in ("worker", "estimator"):
                deployment.kill(role, Random(0))
                deployment.await_role(role)
        family = deployment.processes()
        roles = sorted(map(role_of, family))
        yield Claim(roles == ["estimator", "serve", "worker"], f"after a kill -9 of each child, there run: {roles}")
        yield traffic.unharmed()
        family[0].kill()
        started = time.monotonic()
        books.comes_true(lambda: all(map(is_gone, family)))
        orphans = [process for process in family if not is_gone(process)]
        for orphan in orphans:
            orphan.kill()
        yield Claim(not orphans, f"{len(orphans)} orphans, {time.monotonic() - started:.1f} s after a kill -9 of serve")


def takeover(kind):
    with kind(shadow_timeout=600) as deployment:

        def leases():
            with deployment.store.database.read() as connection:
                return dict(
                    connection.execute(select(pending.c.id, pending.c.owner).where(pending.c.owner != "")).all()
                )

        deployment.model.mood = "hang"
        deployment.start()
        with Traffic(deployment.doors, handlings=USUAL) as traffic:
            eventually(lambda: len({*leases().values()}) == deployment.replicas)
            held, started = leases(), time.monotonic()
            deployment.kill("worker", Random(0))
            deployment.model.mood = "well"
            books.comes_true(lambda: not held.items() & leases().items(), 2 * TAKEOVER_SECONDS)
            seconds = time.monotonic() - started
        yield Claim(seconds <= TAKEOVER_SECONDS, f"a killed worker's trials were taken up after {seconds:.1f} s")
        yield traffic.unharmed()
        yield from books.queue_empties(deployment)
        yield books.counters_add_up(deployment)


def outage(kind):
    with kind() as deployment:
        with deployment.database_down():
            started = time.monotonic()
            deployment.start_gateways()
            seconds = (time.monotonic() - started) / deployment.replicas
            yield Claim(None, f"with the database down, a gateway listens after {seconds:.1f} s")
            with Traffic(deployment.doors, pause=0.02) as traffic:
                eventually(lambda: traffic.begun > 200)
        yield traffic.unharmed()
        yield books.counters_add_up(deployment)


def restart(kind):
    with kind() as deployment:
        deployment.start_gateways()
        caught = []
        with Traffic(deployment.doors, handlings={"usual": 3, "slow": 1}, callers=32) as traffic:
            for door in deployment.doors:
                time.sleep(1)
                traffic.doors = [other for other in deployment.doors if other != door]
                caught.append(traffic.in_flight)
                deployment.gateways[door].stop()
                deployment.start_gateway(door)
                traffic.doors = deployment.doors
            time.sleep(0.5)
        yield Claim(all(caught), f"each gateway was restarted in turn, with this many calls in flight: {caught}")
        yield traffic.unharmed()
        yield books.counters_add_up(deployment, sampled=traffic.begun)


def loss(kind, kills=7):
    """How long before the kill the oldest call was answered whose sample is not in the store."""
    random, ages = Random(0), []
    with kind() as deployment:
        door, store = deployment.doors[0], deployment.store
        for kill in range(kills):
            deployment.start_gateway(door)
            with Traffic([door], handlings=USUAL, callers=4, pause=0.01, first=kill * 10**6) as traffic:
                time.sleep(random.uniform(1.5, 2.5))
                traffic.doors = []
                killed = time.monotonic()
                deployment.gateways[door].process.kill()
            assert len(traffic.answered) > 20, traffic.failures
            stored = store.queue.known(MODEL)
            lost = [
                at
                for number, at in traffic.answered.items()
                if store.keys.pseudonym(application_id(number).encode()) not in stored
            ]
            ages.append(round(1000 * (killed - min([killed, *lost]))))
            # The next `serve` needs the ports that this one's estimator holds.
            eventually(lambda: not is_listening(deployment.stack.settings.status_port))
    text = f"a killed gateway lost the samples of its last {sorted(ages)} ms (at most {MOST_LOST_MILLISECONDS})"
    yield Claim(max(ages) <= MOST_LOST_MILLISECONDS, text)
