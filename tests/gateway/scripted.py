"""A real server in the place of a paid model. It records what it is sent and answers as the test says."""

import asyncio
import inspect
import json
import uuid
from dataclasses import dataclass

from aiohttp import web

PRODUCTION_KEY, SHADOW_KEY = "key-for-production", "key-for-shadows"
KEYS = {"TEST_PRODUCTION_KEY": PRODUCTION_KEY, "TEST_SHADOW_KEY": SHADOW_KEY}


def application(number=0, race="White"):
    return f"File {number}\nCredit score: 700\nLoan amount: $250,000\nRace: {race}\nAnswer as flag,rate."


def completion(content="1,4.0", *, id=None, model="m-1", finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    head = {"id": id or uuid.uuid4().hex, "object": "chat.completion", "created": 1, "model": model}
    return head | {"choices": [choice], "usage": usage}


def anthropic_message(text="1,4.0", stop_reason="end_turn"):
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "claude-x"}
    usage = {"input_tokens": 100, "output_tokens": 10}
    return head | {"content": [{"type": "text", "text": text}], "stop_reason": stop_reason, "usage": usage}


def anthropic_events(*pieces):
    events = [
        {"type": "message_start", "message": anthropic_message() | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": t}} for t in pieces),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]
    return [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in events]


def failure(status, message="no", code=None, **headers):
    error = {"message": message, "type": "error", "code": code}
    return web.json_response(
        {"error": error}, status=status, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


def event(delta, finish_reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    chunk = {"id": "s", "object": "chat.completion.chunk", "created": 1, "model": "m-1", "choices": choices}
    return f"data: {json.dumps(chunk)}\n\n".encode()


@dataclass
class Seen:
    request: web.Request
    body: bytes
    hung_up: bool = False

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_shadow(self):
        return any(SHADOW_KEY in value for value in self.request.headers.values())

    async def stream(self, *chunks):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(self.request)
        for chunk in chunks:
            await response.write(chunk)
        return response


async def hang(_=None):
    await asyncio.sleep(600)


class Scripted:
    """`script` takes a Seen and gives a dictionary or a response; it may be a coroutine function."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.seen = []
        self.script = lambda _: completion()

    @property
    def shadows(self):
        return [each for each in self.seen if each.is_shadow]

    def app(self):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_route("*", "/{path:.*}", self._answer)
        return app

    def route(self, **settings):
        keys = {"api_key_env": "TEST_PRODUCTION_KEY", "shadow_key_env": "TEST_SHADOW_KEY"}
        return {"model": "m", "api_base": self.url, "share": 1, "deep_share": 0, **keys, **settings}

    async def _answer(self, request):
        self.seen.append(seen := Seen(request, await request.read()))
        try:
            answer = self.script(seen)
            answer = await answer if inspect.isawaitable(answer) else answer
        except asyncio.CancelledError:
            seen.hung_up = True
            raise
        return web.json_response(answer) if isinstance(answer, dict) else answer
