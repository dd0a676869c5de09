"""A thousand slow streams at once, through the gateway and straight to the model."""

import asyncio
import gc
import json
import resource
import time
import uuid
from statistics import median

import aiohttp
import uvloop
from aiohttp import web

from bench.claims import Claim, at_most
from bench.gateway.contenders import Field
from bench.gateway.fronts import ROUNDS
from bench.gateway.load import CALLER_KEY, Workload, p99
from bench.gateway.processes import cpu_seconds
from fairmirror_gateway.providers.direct import KEEP_ALIVE_SECONDS
from tests.gateway.scripted import Seen, event
from tests.stack.running import serving

STREAMS, CHUNKS = 1000, 4
FIRST_CHUNK_SECONDS, BETWEEN_CHUNKS_SECONDS = 0.5, 1
ARRIVAL_SECONDS = 2  # less than a stream lasts, so that all are open together


def streams():
    resource.setrlimit(resource.RLIMIT_NOFILE, (4 * STREAMS, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    model, workload = web.Application(), Workload()
    model.router.add_post("/v1/chat/completions", _drip)
    with serving(model) as direct, Field(workload) as field:
        stack = field.stack(direct)
        gateway = field.fairmirror(stack)[0].process
        before = cpu_seconds(gateway)
        urls = direct, f"{stack.url}/v1"
        rounds = [[uvloop.run(_open_all(url, workload)) for url in urls] for _ in range(ROUNDS)]
        cpu = 1000 * (cpu_seconds(gateway) - before) / (ROUNDS * STREAMS)
    yield Claim(None, f"the gateway spends {cpu:.2f} CPU ms on a stream")
    yield Claim(
        None, f"{STREAMS:,} streams open within {ARRIVAL_SECONDS} s; the model starts after {FIRST_CHUNK_SECONDS} s"
    )
    for name, figure in (("median", median), ("p99", p99)):
        theirs, ours = (median(figure(each[side][0]) for each in rounds) for side in (0, 1))
        yield at_most(
            ours / theirs, 1.1, f"first chunk, {name}, {1000 * ours:.0f} ms over {1000 * theirs:.0f} ms direct"
        )
    held = max(max(each[1][1]) for each in rounds)
    yield Claim(held < BETWEEN_CHUNKS_SECONDS, f"no chunk waited for the next: the slowest took {1000 * held:.0f} ms")


async def _drip(request):
    """Each chunk says when it was sent."""
    stream = await Seen(request, await request.read()).stream()
    for number in range(CHUNKS):
        await asyncio.sleep(BETWEEN_CHUNKS_SECONDS if number else FIRST_CHUNK_SECONDS)
        await stream.write(event({"content": str(time.monotonic())}))
    await stream.write(event({}, "stop") + b"data: [DONE]\n\n")
    return stream


async def _open_all(url, workload):
    """The seconds to each stream's first chunk, and the seconds that its slowest chunk was on its way."""
    prompt = workload.prompt
    # Direct callers close their connections between rounds, so the gateway gets the time to close its own.
    await asyncio.sleep(2 * KEEP_ALIVE_SECONDS + 1)
    gc.collect()
    gc.disable()  # the pauses of the callers and the model would hide the gateway's

    async def listen(delay):
        await asyncio.sleep(delay)
        messages = [{"role": "user", "content": f"File {uuid.uuid4()}\n{prompt}"}]
        body, started = {"model": workload.models[0], "stream": True, "messages": messages}, time.monotonic()
        async with session.post(f"{url}/chat/completions", json=body, raise_for_status=True) as response:
            chunks = [(time.monotonic(), line) async for line in response.content if b'"content"' in line]
        assert len(chunks) == CHUNKS
        lags = [at - float(json.loads(line[5:])["choices"][0]["delta"]["content"]) for at, line in chunks]
        return chunks[0][0] - started, max(lags)

    headers = {"Authorization": f"Bearer {CALLER_KEY}"}
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), headers=headers) as session:
        heard = await asyncio.gather(*(listen(ARRIVAL_SECONDS * number / STREAMS) for number in range(STREAMS)))
    gc.enable()
    return [*zip(*heard, strict=True)]
