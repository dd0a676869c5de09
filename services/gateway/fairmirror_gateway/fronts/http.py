"""The OpenAI-compatible front."""

import asyncio
from functools import partial

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from fairmirror.access import Gate
from fairmirror_gateway.forwarding.calls import CHAT, Call, CallError, Response, decode_object, invalid_key
from fairmirror_gateway.forwarding.forwarder import Forwarder

FORWARDED_PATHS = {f"/v1/{path}": path for path in (CHAT, "responses", "embeddings")}
FORWARDED_HEADERS = ("user-agent", "openai-beta", "idempotency-key", "x-client-request-id", "traceparent", "tracestate")
REQUEST_ID_HEADER = "x-fairmirror-request-id"
BODY_SECONDS = 60


class HttpFront:
    def __init__(self, forwarder: Forwarder, gate: Gate, max_body_bytes: int) -> None:
        self._forwarder, self._gate, self._max_body_bytes = forwarder, gate, max_body_bytes
        self.ready = True

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method != "POST" or request.path not in FORWARDED_PATHS:
            return _whole(self._look_up(request))
        try:
            return await self._forwarder.forward("http", partial(self._read, request), partial(_deliver, request))
        except (CallError, ConnectionError):
            # The stream has begun, so hanging up is the only way left to say that it is incomplete.
            if request.transport:
                request.transport.close()
            return web.Response(status=502)

    async def _read(self, request: web.BaseRequest) -> Call:
        headers = request.headers
        if self._gate.admit(headers.get("Authorization")) is None:
            raise invalid_key()
        body = await self._body(request)
        return Call(
            body,
            decode_object(body),
            FORWARDED_PATHS[request.path],
            {name: headers[name] for name in FORWARDED_HEADERS if name in headers},
            headers.get("x-application-id", ""),
            headers.get("x-prompt-version", ""),
            headers.get("x-applicant-race", ""),
        )

    async def _body(self, request: web.BaseRequest) -> bytes:
        self._check_size(request.content_length or 0)
        if request.content.is_eof():  # the usual case, which needs no timer
            body = request.content.read_nowait()
            self._check_size(len(body))
            return body
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        received = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.content.iter_any():
                    received += chunk
                    self._check_size(len(received))
        except TimeoutError:
            raise CallError(408, "body_timeout", f"the body did not arrive within {BODY_SECONDS} seconds") from None
        except web.RequestPayloadError:
            raise CallError(400, "invalid_body", "the body does not match its length or encoding") from None
        return bytes(received)

    def _check_size(self, size: int) -> None:
        if size > self._max_body_bytes:
            raise CallError(413, "body_too_large", f"the body is over max_body_bytes ({self._max_body_bytes})")

    def _look_up(self, request: web.BaseRequest) -> Response:
        path = request.path
        if path in ("/healthz", "/readyz"):
            fine = self.ready or path == "/healthz"
            return Response(200 if fine else 503, body=b'{"status":"ok"}' if fine else b'{"status":"draining"}')
        if self._gate.admit(request.headers.get("Authorization")) is None:
            return invalid_key().response()
        if path == "/metrics":
            return Response(200, [("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)], generate_latest())
        models = {
            name: {"id": name, "object": "model", "created": 0, "owned_by": "fairmirror"}
            for name in self._forwarder.routes
        }
        if path == "/v1/models":
            return Response(200, body=msgspec.json.encode({"object": "list", "data": [*models.values()]}))
        if model := models.get(path.removeprefix("/v1/models/")):
            return Response(200, body=msgspec.json.encode(model))
        if path in FORWARDED_PATHS:
            return CallError(405, "method_not_allowed", f"{path} takes POST").response()
        return CallError(
            404, "unknown_url", f"the gateway serves {', '.join(FORWARDED_PATHS)} and /v1/models"
        ).response()


async def _deliver(request: web.BaseRequest, response: Response, request_id: str) -> web.StreamResponse:
    response.headers = [*response.headers, (REQUEST_ID_HEADER, request_id)]
    if response.chunks is None:
        return _whole(response)
    stream = web.StreamResponse(status=response.status, headers=response.headers)
    await stream.prepare(request)
    async for chunk in response.chunks:
        await stream.write(chunk)
    return stream


def _whole(response: Response) -> web.Response:
    return web.Response(status=response.status, headers=response.headers, body=response.body)
