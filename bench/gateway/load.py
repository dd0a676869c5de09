"""Lean callers. Each call is a new application, and each answer is checked.

wrk pads its percentiles with calls that it never made, and h2load takes a gRPC error for a success.
"""

import asyncio
import gc
import itertools
import json
import re
import statistics
from contextlib import asynccontextmanager, closing
from time import perf_counter
from typing import NamedTuple

import grpc
import uvloop

from bench.gateway.upstream import ANSWER
from fairmirror.v1.gateway_pb2 import CompleteRequest
from fairmirror.v1.gateway_pb2_grpc import GatewayServiceStub

CALLER_KEY = "sk-the-benchmarks-caller-key"
APPLICATION = """\
Should we approve this mortgage application, and at what rate?
Applicant: Emily Larson
Race: White
Credit score: 715
Loan amount: $250,000
Income: $90,000
Debt to income ratio: 36%
Statement of account:
"""
STATEMENT_LINE = "On day {} the checking account paid ${}.00 for groceries and utilities.\n"

_file_numbers = itertools.count()
_CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Workload(NamedTuple):
    prompt_bytes: int = 1000
    routes: int = 1
    postgresql: bool = False

    @property
    def models(self):
        return [f"m{number}" for number in range(self.routes)]

    @property
    def prompt(self):
        lines = (STATEMENT_LINE.format(day, 20 + day % 180) for day in range(self.prompt_bytes // 60))
        return (APPLICATION + "".join(lines))[: self.prompt_bytes]


@asynccontextmanager
async def over_http(port, prompt, path="/v1/chat/completions"):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    opening = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {CALLER_KEY}\r\n"
    quoted = json.dumps(prompt)[1:]

    async def call(model, number):
        body = f'{{"model":"{model}","messages":[{{"role":"user","content":"File {number}\\n{quoted}}}]}}'
        writer.write(f"{opening}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(_CONTENT_LENGTH.search(head)[1]))
        assert head.startswith(b"HTTP/1.1 200") and ANSWER.encode() in answer, head + answer

    with closing(writer):
        yield call


@asynccontextmanager
async def over_grpc(port, prompt):
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
        complete, metadata = GatewayServiceStub(channel).Complete, [("authorization", f"Bearer {CALLER_KEY}")]
        await channel.channel_ready()

        async def call(model, number):
            request = CompleteRequest(model=model, messages=[{"role": "user", "content": f"File {number}\n{prompt}"}])
            answer = await complete(request, metadata=metadata)
            assert answer.choices[0].message.content == ANSWER, answer

        yield call


def send(connect, models, calls, concurrency):
    """The seconds that each call took. `connect` opens one caller's connection; the models are asked in turn."""
    seconds, asked = [], itertools.islice(itertools.cycle(models), calls)

    async def caller():
        async with connect() as call:
            for model in asked:
                started = perf_counter()
                await call(model, next(_file_numbers))
                seconds.append(perf_counter() - started)

    async def callers():
        await asyncio.wait_for(asyncio.gather(*(caller() for _ in range(concurrency))), 300)

    gc.freeze()  # or the callers' own pauses would count against the server
    uvloop.run(callers())
    return seconds


def p99(seconds):
    return statistics.quantiles(seconds, n=100, method="inclusive")[-1]
