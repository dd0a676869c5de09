"""What must be true once the calls have stopped, whatever happened during them."""

import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import httpx
from sqlalchemy import func, select

from bench.chaos.model import MARKERS
from bench.claims import Claim
from fairmirror.records import Skip, Trial
from fairmirror.store.schema import evidence, pending, spend
from tests.stack.running import eventually, metric, tally

REPORT_FORMATS = ("text", "full", "json", "html", "csv")


def comes_true(look, seconds=30):
    with suppress(AssertionError):
        return bool(eventually(look, seconds))
    return False


def fairmirror(deployment, *arguments):
    command = [sys.executable, "-m", "fairmirror_cli", *arguments]
    return subprocess.run(command, env=os.environ | deployment.stack.env(), capture_output=True, text=True, timeout=300)


def page(port, path="/metrics"):
    return httpx.get(f"http://127.0.0.1:{port}{path}", timeout=60, trust_env=False).raise_for_status().text


def gateways_count(deployment, name):
    return round(sum(metric(page(door.http_port), f"fairmirror_gateway_{name}") for door in deployment.doors))


def counters_add_up(deployment, sampled=None):
    """`sampled` is for when gateways have restarted, and their counters with them."""
    ledger = deployment.store.ledger

    def count():
        head, waiting = ledger.head_and_pending()
        records = [entry.record for entry in ledger.entries(through=head.seq)]
        finished = sum(isinstance(record, Trial) for record in records)
        skipped = sum(record.count for record in records if isinstance(record, Skip))
        return sampled or gateways_count(deployment, "sampled_requests_total"), finished, skipped, waiting

    comes_true(lambda: (counts := count())[0] == sum(counts[1:]))
    total, finished, skipped, waiting = count()
    text = f"{total:,} sampled = {finished:,} finished + {skipped:,} skipped + {waiting:,} pending"
    return Claim(0 < total == finished + skipped + waiting, text)


def queue_empties(deployment):
    """However slowly: it is a miss only if a minute passes with no trial ended."""

    def waiting():
        return deployment.store.ledger.head_and_pending()[1]

    while (left := waiting()) and comes_true(lambda: waiting() < left, 60):
        time.sleep(1)
    ends = tally(deployment.store)
    yield Claim(not left, f"the queue empties: {dict(ends.most_common())}")
    yield Claim(not ends["internal_error"] + ends["damaged"], "no trial ends as damaged or in an internal error")

    def exported():
        text = page(deployment.stack.settings.status_port)
        return metric(text, "fairmirror_trials_total"), metric(text, "fairmirror_skips_total")

    agreed = comes_true(lambda: exported() == (ends["finished"], ends.total() - ends["finished"]))
    yield Claim(agreed, "the estimator exports the ledger's counts: {:,.0f} trials, {:,.0f} skips".format(*exported()))


def nothing_counts_twice(deployment):
    records = (entry.record for entry in deployment.store.ledger.entries())
    trials = Counter((each.route, each.version, each.application) for each in records if isinstance(each, Trial))
    twice = trials.total() - len(trials)
    return Claim(bool(trials) and not twice, f"{twice} of {len(trials):,} applications are counted twice")


def shadows_are_paid_for(deployment):
    made = deployment.model.shadows.total()
    with deployment.store.database.read() as connection:
        charged = connection.scalar(select(func.sum(spend.c.calls))) or 0
    return Claim(0 < made <= charged, f"{made:,} shadow calls reached the model, and {charged:,} were charged")


def ledger_verifies(deployment, heads=()):
    done = fairmirror(deployment, "verify", *(f"--head={head}" for head in heads if head.seq))
    said = (done.stdout + done.stderr).partition("\n")[0]
    return Claim(done.returncode == 0, f"verify, citing {len(heads)} earlier heads: {said}")


def nothing_leaks(deployment):
    stack = deployment.stack
    texts = {f"gateway metrics on {door.http_port}": page(door.http_port) for door in deployment.doors}
    texts |= {f"estimator {path}": page(stack.settings.status_port, path) for path in ("/", "/metrics")}
    for form in REPORT_FORMATS:
        done = fairmirror(deployment, "report", "--format", form)
        assert done.returncode == 0 and done.stdout, done.stderr
        texts[f"{form} report"] = done.stdout
    texts["logs"] = stack.logs()
    leaks = [place for place, text in texts.items() if any(marker in text for marker in MARKERS)]
    # By another process, since closing a database file here would drop this one's locks on it.
    search = ["grep", "-rlF", *(f"--regexp={marker}" for marker in MARKERS), deployment.disk]
    leaks += subprocess.run(search, capture_output=True, text=True).stdout.splitlines()
    with deployment.store.database.read() as connection:
        kept = sum(connection.scalar(select(func.count()).select_from(table)) for table in (pending, evidence))
    places = f"logs, metrics, reports or database files, which hold {kept:,} samples and pairs"
    return Claim(kept > 0 and not leaks, f"the marker name and number in {places}: {leaks or 'none'}")


def nothing_crashed(deployment):
    lines = deployment.stack.logs().splitlines()
    crashes = [line for line in lines if '"level":"critical"' in line or not line.startswith("{")]
    return Claim(
        not crashes, f"{len(crashes)} log lines tell of a crash or are not JSON {' '.join(crashes[:3])}".strip()
    )
