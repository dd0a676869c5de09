"""Sends a call to its route's provider, hands the answer to the front, and only then offers it to the mirror."""

import random
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from time import perf_counter
from typing import TypeVar

import structlog

from fairmirror.routes import Route
from fairmirror_gateway import metrics
from fairmirror_gateway.forwarding.calls import CHAT, Call, CallError, Response
from fairmirror_gateway.mirror.sampler import Sampler
from fairmirror_gateway.providers import by_model_name, production_provider

CALLER_LEFT = 499
MAX_KEPT_REPLY = 8 << 20

log = structlog.get_logger()
Delivered = TypeVar("Delivered")


class Forwarder:
    def __init__(self, routes: Sequence[Route], sampler: Sampler) -> None:
        self.routes = by_model_name(routes)
        self._providers = {route.name: production_provider(route) for route in routes}
        self._sampler = sampler

    def route_of(self, call: Call) -> Route:
        model = call.fields.get("model")
        if not isinstance(model, str) or not model:
            raise CallError(400, "missing_model", "the request names no model")
        if model not in self.routes:
            raise CallError(404, "model_not_found", f"no route serves that model; there are: {', '.join(self.routes)}")
        if call.path == CHAT and not (isinstance(messages := call.fields.get("messages"), list) and messages):
            raise CallError(400, "missing_messages", "the request needs a list of messages")
        return self.routes[model]

    async def forward(
        self, front: str, read: Callable[[], Awaitable[Call]], deliver: Callable[[Response, str], Awaitable[Delivered]]
    ) -> Delivered:
        """Takes a call from `read` and gives its answer, or its refusal, to `deliver` with the request's id."""
        started, request_id = perf_counter(), f"{random.getrandbits(64):016x}"
        route, response, status, fault = None, None, CALLER_LEFT, None
        reply = bytearray()
        try:
            try:
                call = await read()
                route = self.route_of(call)
                response = await self._providers[route.name].send(call)
            except CallError as error:
                response, fault = error.response(), error.code
            if response.chunks:
                response.chunks = _copying(response.chunks, reply)
            delivered = await deliver(response, request_id)
            status = response.status
            return delivered
        except CallError as error:
            status, fault = error.status, error.code  # the provider broke off in mid-stream
            raise
        finally:
            # Clients hang up as soon as they see the last event, which may be before the provider does.
            if status == CALLER_LEFT and reply[-16:].rstrip().endswith(b"[DONE]"):
                status = 200
            name, seconds = route.name if route else "", perf_counter() - started
            sampled = route is not None and self._offer(
                route, call, status, response.body or reply if response else b""
            )
            requests, durations = metrics.call_series(name, front, status)
            requests.inc()
            durations.observe(seconds)
            log.info(
                "call",
                request_id=request_id,
                front=front,
                route=name,
                status=status,
                error=fault,
                seconds=seconds,
                sampled=sampled,
            )
            if response and response.close:
                await response.close()

    def mirror(self, call: Call, reply: bytes) -> bool:
        """Offers a call that was answered elsewhere."""
        return self._sampler.offer(self.route_of(call), call, 200, reply)

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.close()

    def _offer(self, route: Route, call: Call, status: int, reply: bytes | bytearray) -> bool:
        if call.path != CHAT:
            metrics.UNAUDITED.labels(route.name, call.path).inc()
            return False
        try:
            return self._sampler.offer(route, call, status, reply)
        except Exception as error:  # whatever ails the audit, the caller gets its answer
            log.error("sampling_failed", route=route.name, error=error)
            return False


async def _copying(chunks: AsyncIterator[bytes], copy: bytearray) -> AsyncIterator[bytes]:
    async for chunk in chunks:
        if len(copy) < MAX_KEPT_REPLY:
            copy += chunk
        yield chunk
