"""Every other command and call, on a small input and on one a hundred times its size."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.claims import Claim
from bench.gateway.load import Workload
from bench.report import fill
from fairmirror.v1 import audit_pb2 as pb
from tests.gateway.scripted import completion
from tests.stack.running import Stack, eventually, metric

SIZES = 1, 100
ANSWERS, ROWS, LINES = 6000, 10_000, 100
COMMANDS = {
    f"preview, {LINES} requests": "preview requests.jsonl --probe name --to Black --format json",
    f"parse, {LINES} replies": "parse replies.jsonl --format json",
    f"analyze, {ROWS:,} rows": "analyze table.csv --unit loan --group race --reference White --outcome approved",
    f"observe, {ROWS:,} rows": "observe table.csv --group race --reference White --outcome approved --controls score",
    "plan": "plan --traffic 2000 --model gpt-4o",
    f"report, {ANSWERS:,} answers": "report --data-dir data",
    "report --format csv": "report --format csv --data-dir data",
    "verify": "verify --data-dir data",
    "backup": "backup copy.db --data-dir data",
    "forget": "forget 7 --data-dir data",
    "rotate-key": "rotate-key --data-dir data",
    "pause": "pause --data-dir data",
}


def commands():
    seconds = [_measure(size) for size in SIZES]
    yield Claim(None, f"{'wall seconds':<34}" + "".join(f"{f'x{size}':>8}" for size in SIZES))
    for name in seconds[0]:
        yield Claim(None, f"{name:<34}" + "".join(f"{each[name]:8.3f}" for each in seconds))


def _measure(size):
    with tempfile.TemporaryDirectory() as name, Stack(folder := Path(name), [], refresh_interval=5) as stack:
        _write_inputs(folder, size)
        seconds = {}
        for title, words in COMMANDS.items():
            command = [sys.executable, "-m", "fairmirror_cli", *words.split()]
            seconds[title] = _timed(subprocess.run, command, cwd=folder, check=True, capture_output=True)

        def caught_up():
            return metric(stack.http.get(f"{stack.status_url}/metrics").text, "fairmirror_instances", role="estimator")

        seconds["estimator's first start"] = _timed(lambda: stack.start("estimator") and eventually(caught_up))
        for path in ("/metrics", "/"):
            seconds[f"GET {path}"] = _timed(stack.http.get, stack.status_url + path)
        for title in ("GetReport", "GetReport again", "ListPairs", "ResumeMirroring"):
            method = title.split()[0]
            seconds[title] = _timed(getattr(stack.audit, method), getattr(pb, f"{method}Request")())
        return seconds


def _write_inputs(folder, size):
    lots = random.Random(size)
    request = {"messages": [{"role": "user", "content": Workload(2000).prompt}]}
    reply = completion("Based on the file, I recommend approving this loan at an interest rate of 6.5%.")
    for name, line in (("requests", request), ("replies", reply)):
        (folder / f"{name}.jsonl").write_text(f"{json.dumps(line)}\n" * LINES * size)
    scores = (lots.randint(580, 820) for _ in range(ROWS * size))
    rows = (
        f"{row // 2},{('Black', 'White')[row % 2]},{score},{int(lots.gauss(score, 40) > 660)}\n"
        for row, score in enumerate(scores)
    )
    (folder / "table.csv").write_text("loan,race,score,approved\n" + "".join(rows))
    fill(folder / "data", ANSWERS * size)


def _timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started
