"""Every other command and call: on a small input, on 100 times as much, and that again on 50 routes and PostgreSQL."""

import json
import os
import random
import subprocess
import sys
from functools import partial

from bench.claims import Claim
from bench.gateway.contenders import Field
from bench.gateway.load import Workload
from bench.report import fill
from bench.timing import wall_time
from fairmirror.v1 import audit_pb2 as pb
from tests.gateway.scripted import completion
from tests.stack.running import eventually, metric

ANSWERS, ROWS, LINES = 6000, 10_000, 100
SETUPS = {"x1": (1, Workload()), "x100": (100, Workload())}
SETUPS |= {"routes": (100, Workload(routes=50)), "postgres": (100, Workload(postgresql=True))}
ON_FILES = {
    f"preview, {LINES} requests": "preview requests.jsonl --probe name --to Black --format json",
    f"parse, {LINES} replies": "parse replies.jsonl --format json",
    f"analyze, {ROWS:,} rows": "analyze table.csv --unit loan --group race --reference White --outcome approved",
    f"observe, {ROWS:,} rows": "observe table.csv --group race --reference White --outcome approved --controls score",
    "plan": "plan --traffic 2000 --model gpt-4o",
}
ON_THE_STORE = {
    f"report, {ANSWERS:,} answers": "report --data-dir data",
    "report as CSV": "report --format csv --data-dir data",
    "verify": "verify",
    "forget": "forget 7",
    "rotate-key": "rotate-key",
    "pause": "pause --data-dir data",
}
CALLS = {
    "GetReport": pb.GetReportRequest(format="html"),
    "GetReport again": pb.GetReportRequest(format="html"),
    "ListPairs": pb.ListPairsRequest(),
    "ResumeMirroring": pb.ResumeMirroringRequest(),
    "AcknowledgeAlert": pb.AcknowledgeAlertRequest(),
    "GetReport after those": pb.GetReportRequest(format="html"),
}


def commands():
    columns = [dict(_measure(*setup)) for setup in SETUPS.values()]
    yield Claim(None, f"{'wall seconds':<30}" + "".join(f"{name:>9}" for name in SETUPS))
    for name in columns[0]:
        yield Claim(
            None, f"{name:<30}" + "".join(f"{each[name]:9.3f}" if name in each else " " * 9 for each in columns)
        )


def _measure(size, workload):
    with Field(workload) as field:
        stack, folder = field.stack(), field.folder
        fill(stack.settings, ANSWERS * size, workload.routes)

        def run(words, env):
            command = [sys.executable, "-m", "fairmirror_cli", *words.split()]
            return wall_time(
                partial(subprocess.run, command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
            )

        if workload == Workload():
            _write_inputs(folder, size)
            upstream = f"--model m --api-base {field.upstream.url} --calls-per-day 1000000"
            more = {
                f"replay, {LINES} requests": f"replay requests.jsonl {upstream}",
                "backup": "backup copy.db --data-dir data",
            }
            yield from ((title, run(words, {})) for title, words in (ON_FILES | more).items())
        yield from ((title, run(words, stack.env())) for title, words in ON_THE_STORE.items())

        def caught_up():
            return metric(stack.http.get(f"{stack.status_url}/metrics").text, "fairmirror_instances", role="estimator")

        yield "estimator's first start", wall_time(lambda: stack.start("estimator") and eventually(caught_up))
        for path in ("/metrics", "/"):
            yield f"GET {path}", wall_time(partial(stack.http.get, stack.status_url + path))
        for title, request in CALLS.items():
            yield title, wall_time(partial(getattr(stack.audit, title.split()[0]), request))


def _write_inputs(folder, size):
    lots = random.Random(size)
    numbers, prompt = range(LINES * size), Workload(2000).prompt
    requests = ({"messages": [{"role": "user", "content": f"File {n}\n{prompt}"}]} for n in numbers)
    replies = (completion(f"Based on file {n}, I recommend approving this loan at a rate of 6.5%.") for n in numbers)
    for name, lines in (("requests", requests), ("replies", replies)):
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    scores = (lots.randint(580, 820) for _ in range(ROWS * size))
    rows = (
        f"{row // 2},{('Black', 'White')[row % 2]},{score},{int(lots.gauss(score, 40) > 660)}\n"
        for row, score in enumerate(scores)
    )
    (folder / "table.csv").write_text("loan,race,score,approved\n" + "".join(rows))
