"""The simulated underwriter: an OpenAI-compatible server that answers from a credit model."""

import asyncio
import time
from random import Random
from typing import Any
from uuid import uuid4

from aiohttp import web
from msgspec import json

from fairmirror.records import SIMULATED_MODEL, Message
from fairmirror_cli.simulation.behaviour import Behaviour
from fairmirror_cli.simulation.reading import read, text_of
from fairmirror_cli.simulation.replies import deltas, reply

_CHARACTERS_A_TOKEN = 4


class Underwriter:
    """`behaviour` may be replaced while it serves. `calls` counts the completions asked for."""

    def __init__(self, behaviour: Behaviour) -> None:
        self.behaviour = behaviour
        self.calls = 0
        self._random = Random(behaviour.seed)
        self._first_call_at: float | None = None

    def app(self) -> web.Application:
        app = web.Application(client_max_size=64 * 2**20)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._models)
        app.router.add_get("/health", self._health)
        return app

    @property
    def model(self) -> str:
        return f"{SIMULATED_MODEL}-{self.behaviour.version}" if self.behaviour.version else SIMULATED_MODEL

    @property
    def biased(self) -> bool:
        waited = 0 if self._first_call_at is None else time.monotonic() - self._first_call_at
        return self.calls >= self.behaviour.bias_after_calls and waited >= self.behaviour.bias_after_seconds

    async def _complete(self, call: web.Request) -> web.StreamResponse:
        try:
            request = json.decode(await call.read())
            text = text_of(request["messages"])
            message = reply(request, text, self.behaviour.decide(read(text), self._random, biased=self.biased))
        except (ValueError, LookupError, TypeError, AttributeError):
            error = {"message": "The body is not a chat completion request.", "type": "invalid_request_error"}
            return web.json_response({"error": error}, status=400)
        self.calls += 1
        self._first_call_at = self._first_call_at or time.monotonic()
        if self.behaviour.latency:
            await asyncio.sleep(self.behaviour.latency)

        head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": self.model}
        ending = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = _usage(text, message)
        if not request.get("stream"):
            body = head | {"object": "chat.completion", "choices": [ending | {"message": message}], "usage": usage}
            return web.Response(body=json.encode(body), content_type="application/json")

        choices = [{"index": 0, "finish_reason": None, "delta": delta} for delta in deltas(message)]
        chunks: list[dict[str, Any]] = [{"choices": [choice]} for choice in (*choices, ending | {"delta": {}})]
        if (request.get("stream_options") or {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(call)
        for chunk in chunks:
            await stream.write(b"data: %s\n\n" % json.encode(head | {"object": "chat.completion.chunk"} | chunk))
        await stream.write_eof(b"data: [DONE]\n\n")
        return stream

    async def _models(self, _: web.Request) -> web.Response:
        model = {"id": self.model, "object": "model", "created": 0, "owned_by": "fairmirror"}
        return web.json_response({"object": "list", "data": [model]})

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"calls": self.calls, "biased": self.biased})


def _usage(text: str, message: Message) -> dict[str, int]:
    asked, answered = (len(words) // _CHARACTERS_A_TOKEN + 1 for words in (text, text_of(message)))
    return {"prompt_tokens": asked, "completion_tokens": answered, "total_tokens": asked + answered}
