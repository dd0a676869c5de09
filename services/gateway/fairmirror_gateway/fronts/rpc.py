"""The gRPC front."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any, NoReturn

from grpc import StatusCode
from grpc.aio import ServicerContext

from fairmirror.access import Gate
from fairmirror.v1 import gateway_pb2 as pb
from fairmirror.v1.gateway_pb2_grpc import GatewayServiceServicer
from fairmirror_gateway.forwarding.calls import (
    Call,
    CallError,
    Response,
    decode_object,
    invalid_key,
    is_rate_limit_header,
)
from fairmirror_gateway.forwarding.forwarder import Forwarder
from fairmirror_gateway.fronts.http import REQUEST_ID_HEADER
from fairmirror_gateway.fronts.translation import ChatRequest, error_message, to_call, to_message

Context = ServicerContext[Any, Any]

CODES = {
    401: StatusCode.UNAUTHENTICATED,
    403: StatusCode.PERMISSION_DENIED,
    404: StatusCode.NOT_FOUND,
    408: StatusCode.DEADLINE_EXCEEDED,
    409: StatusCode.ABORTED,
    413: StatusCode.RESOURCE_EXHAUSTED,
    429: StatusCode.RESOURCE_EXHAUSTED,
    500: StatusCode.INTERNAL,
    504: StatusCode.DEADLINE_EXCEEDED,
}


class RpcFront(GatewayServiceServicer):
    def __init__(self, forwarder: Forwarder, gate: Gate) -> None:
        self._forwarder, self._gate = forwarder, gate

    async def Complete(self, request: pb.CompleteRequest, context: Context) -> pb.CompleteResponse:
        answer: pb.CompleteResponse = await self._forward(request, context, stream=False)
        return answer

    async def StreamComplete(self, request: pb.StreamCompleteRequest, context: Context) -> None:  # type: ignore[override]
        await self._forward(request, context, stream=True)

    async def Mirror(self, request: pb.MirrorRequest, context: Context) -> pb.MirrorResponse:
        try:
            call = await self._read(request, context, stream=False)
            if reply := request.response_json.encode():
                decode_object(reply, "response_json")
            return pb.MirrorResponse(sampled=self._forwarder.mirror(call, reply))
        except CallError as error:
            await _abort(context, error)

    async def _forward(self, request: ChatRequest, context: Context, *, stream: bool) -> Any:
        try:
            return await self._forwarder.forward(
                "grpc", partial(self._read, request, context, stream), partial(_deliver, context)
            )
        except CallError as error:
            await _abort(context, error)

    async def _read(self, request: ChatRequest, context: Context, stream: bool) -> Call:
        metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        if self._gate.admit(metadata.get("authorization")) is None:
            raise invalid_key()
        return to_call(request, metadata, stream)


async def _deliver(context: Context, response: Response, request_id: str) -> pb.CompleteResponse | None:
    headers = ((name.lower(), value) for name, value in response.headers)
    limits = [(name, value) for name, value in headers if is_rate_limit_header(name) or name.startswith("x-fairmirror")]
    context.set_trailing_metadata((*limits, (REQUEST_ID_HEADER, request_id)))
    if response.status != 200:
        context.set_code(_code(response.status))
        context.set_details(error_message(response.body))
        return None
    if response.chunks is None:
        return to_message(pb.CompleteResponse, response.body)
    async for event in _events(response.chunks):
        await context.write(to_message(pb.StreamCompleteResponse, event))
    return None


async def _events(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The data of each server-sent event."""
    unfinished, seen = b"", False
    async for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line[5:].strip()) not in (b"", b"[DONE]"):
                seen = True
                yield data
    if not seen or unfinished.strip() not in (b"", b"data: [DONE]"):
        raise CallError(502, "invalid_stream", "the provider's answer is not a whole stream of events")


def _code(status: int) -> StatusCode:
    return CODES.get(status, StatusCode.INVALID_ARGUMENT if 400 <= status < 500 else StatusCode.UNAVAILABLE)


async def _abort(context: Context, error: CallError) -> NoReturn:
    await context.abort(_code(error.status), error.message, context.trailing_metadata())
