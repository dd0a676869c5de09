"""Production callers on both fronts. Each checks that it got what the model sent for its own application."""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from contextlib import AsyncExitStack, aclosing, suppress
from typing import NamedTuple

import aiohttp
import grpc
import uvloop

from bench.chaos.model import NUMBER, application, approval
from bench.claims import Claim
from fairmirror.v1.gateway_pb2 import CompleteRequest, StreamCompleteRequest
from fairmirror.v1.gateway_pb2_grpc import GatewayServiceStub

MIXED = {"usual": 85, "cancelled": 10, "400": 2, "500": 3}
MODEL, ANTHROPIC_MODEL = "m", "anthropic/claude-x"
RPC_STATUSES = {grpc.StatusCode.INVALID_ARGUMENT: 400, grpc.StatusCode.INTERNAL: 500}
TIMEOUT_SECONDS = 30


class Door(NamedTuple):
    """One gateway's ports."""

    http_port: int
    grpc_port: int


class Refused(Exception):
    pass


def application_id(number):
    return f"{NUMBER}/{number}"


class Traffic:
    """Calls from a thread while the `with` lasts. It spreads calls over `doors`, as a load balancer would."""

    def __init__(self, doors, *, handlings=MIXED, callers=8, pause=0.15, most=1_000_000, anthropic_every=0, first=0):
        self.doors = [*doors]
        self.begun = self.in_flight = 0
        self.answered = {}  # when, by application number
        self.failures = Counter()
        self._handlings, self._callers, self._pause = handlings, callers, pause
        self._most, self._anthropic_every, self._first = most, anthropic_every, first
        self._random = random.Random(first)
        self._thread = threading.Thread(target=lambda: uvloop.run(self._run()))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._most = 0
        self._thread.join()

    def unharmed(self):
        causes = "".join(f"; {count} x {cause}" for cause, count in self.failures.most_common(5))
        text = f"{self.failures.total()} of {self.begun:,} production calls failed{causes}"
        return Claim(bool(self.answered) and not self.failures, text)

    async def _run(self):
        async with AsyncExitStack() as stack:
            self._session = await stack.enter_async_context(aiohttp.ClientSession())
            self._stubs = {}
            for door in self.doors:
                channel = await stack.enter_async_context(grpc.aio.insecure_channel(f"127.0.0.1:{door.grpc_port}"))
                self._stubs[door] = GatewayServiceStub(channel)
            await asyncio.gather(*(self._keep_calling() for _ in range(self._callers)))

    async def _keep_calling(self):
        while self.begun < self._most:
            if doors := self.doors:
                await self._call(self._random.choice(doors))
            await asyncio.sleep(self._pause * 2 * self._random.random())

    async def _call(self, door):
        self.begun += 1
        draw = self._random.random
        number = self._first + max(self.begun - (draw() < 0.05), 1)  # some applications come twice
        model = ANTHROPIC_MODEL if self._anthropic_every and self.begun % self._anthropic_every == 0 else MODEL
        [handling] = self._random.choices([*self._handlings], [*self._handlings.values()])
        front, stream = self._http if draw() < 0.5 else self._grpc, draw() < 0.3
        messages = [{"role": "user", "content": application(number, handling)}]
        self.in_flight += 1
        try:
            async with aclosing(front(door, model, messages, application_id(number), stream)) as parts:
                await self._hear(parts, number, handling, stream)
        except Exception as error:
            if not (isinstance(error, Refused) and str(error) == handling):
                self.failures[f"{front.__name__} {model} {handling}: {error!r:.200}"] += 1
        self.in_flight -= 1

    async def _hear(self, parts, number, handling, stream):
        if handling == "cancelled":
            with suppress(TimeoutError):
                await asyncio.wait_for(anext(parts), 1 if stream else 0.05)
            return
        async with asyncio.timeout(TIMEOUT_SECONDS):
            text = "".join([part async for part in parts])
        if text != approval(number):
            raise ValueError("the answer is not the model's")
        self.answered.setdefault(number, time.monotonic())

    async def _http(self, door, model, messages, identity, stream):
        url = f"http://127.0.0.1:{door.http_port}/v1/chat/completions"
        body = {"model": model, "messages": messages, "stream": stream}
        async with self._session.post(url, json=body, headers={"x-application-id": identity}) as response:
            if response.status != 200:
                await response.read()
                raise Refused(response.status)
            if not stream:
                yield (await response.json())["choices"][0]["message"]["content"]
                return
            async for line in response.content:
                if line.startswith(b"data: {"):
                    yield "".join(choice["delta"].get("content") or "" for choice in json.loads(line[5:])["choices"])

    async def _grpc(self, door, model, messages, identity, stream):
        stub, fields = self._stubs[door], {"model": model, "messages": messages, "application_id": identity}
        call = (
            stub.StreamComplete(StreamCompleteRequest(**fields)) if stream else stub.Complete(CompleteRequest(**fields))
        )
        try:
            if not stream:
                yield (await call).choices[0].message.content
                return
            while (chunk := await call.read()) is not grpc.aio.EOF:
                yield "".join(choice.delta.content for choice in chunk.choices)
        except grpc.aio.AioRpcError as error:
            raise Refused(RPC_STATUSES.get(error.code()) or f"{error.code().name}, {error.details()}") from None
        finally:
            call.cancel()
