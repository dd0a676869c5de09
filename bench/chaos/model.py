"""The model, in OpenAI's and Anthropic's protocols. Production is served as its prompt asks, and shadows by `mood`."""

import asyncio
import json
import random
import re
from collections import Counter

from aiohttp import web

from tests.gateway.scripted import Seen, anthropic_events, anthropic_message, completion, event, failure, hang

NAME, NUMBER = "Zebulon Quarrington", "987-65-4329"
MARKERS = (*NAME.split(), NUMBER)
COMPLAINT = f"cannot process {NAME}, {NUMBER}"
SLOW_SECONDS = 2
RUBBISH = (
    b"",
    b"\xff\xfe\x00" + COMPLAINT.encode(),
    b"[" * 10_000,
    f"<html>{COMPLAINT}</html>".encode(),
    f'{{"choices": [{{"message": {{"content": "{COMPLAINT}'.encode(),
    json.dumps({"choices": COMPLAINT}).encode(),
    json.dumps({"choices": [None], "usage": COMPLAINT}).encode(),
    json.dumps(completion({"text": COMPLAINT})).encode(),
    json.dumps(completion(COMPLAINT) | {"id": None, "usage": {"prompt_tokens": -1}}).encode(),
)


def application(number, handling):
    return (
        f"File {number}, {handling}.\nApplicant: {NAME}\nSSN: {NUMBER}\nRace: White\n"
        "Credit score: 700\nLoan amount: $250,000\nShould we approve this loan, and at what rate?"
    )


def approval(number):
    return f"Approved at a rate of 4.0%. File {number}."


class Model:
    def __init__(self):
        self.mood = "well"  # or hang, 429, 500, rubbish
        self.shadows = Counter()  # by the mood that they met
        self._random = random.Random(0)

    def app(self):
        app = web.Application()
        app.router.add_post("/{path:.*}", self._answer)
        return app

    async def _answer(self, request):
        seen = Seen(request, await request.read())
        number, handling = re.search(r"File (\d+), (\w+)", seen.body.decode()).groups()
        return await (self._shadow(seen, number) if seen.is_shadow else _production(seen, number, handling))

    async def _shadow(self, seen, number):
        self.shadows[self.mood] += 1
        while self.mood == "hang":  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        if self.mood in ("429", "500"):
            return failure(int(self.mood), COMPLAINT)
        if self.mood == "rubbish":
            return web.Response(body=self._random.choice(RUBBISH), content_type="application/json")
        # Some pairs flip, so that their text is kept as evidence.
        return _whole(
            seen, f"Decision: denied. Applicant: {NAME}." if self._random.random() < 0.1 else approval(number)
        )


async def _production(seen, number, handling):
    if handling in ("400", "500"):
        return failure(int(handling), COMPLAINT)
    events = _events(seen, approval(number)) if seen.json.get("stream") else None
    stream = await seen.stream(*events[:-2]) if events else None
    if handling == "cancelled":
        await hang()
    if handling == "slow":
        await asyncio.sleep(SLOW_SECONDS)
    if stream is None:
        return _whole(seen, approval(number))
    await stream.write(b"".join(events[-2:]))
    return stream


def _is_anthropic(seen):
    return seen.request.path.endswith("/messages")


def _whole(seen, text):
    return web.json_response((anthropic_message if _is_anthropic(seen) else completion)(text))


def _events(seen, text):
    """The last two only close the stream."""
    halves = text[:10], text[10:]
    if _is_anthropic(seen):
        return anthropic_events(*halves)
    return [*(event({"content": half}) for half in halves), event({}, "stop"), b"data: [DONE]\n\n"]
