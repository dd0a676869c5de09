"""Between the gRPC messages and the OpenAI API's JSON."""

from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar

import msgspec

from fairmirror.records import Message
from fairmirror.v1 import gateway_pb2 as pb
from fairmirror_gateway.forwarding.calls import Call, CallError, decode_object

ChatRequest = pb.CompleteRequest | pb.StreamCompleteRequest | pb.MirrorRequest
Answer = TypeVar("Answer", pb.CompleteResponse, pb.StreamCompleteResponse)

MAX_ERROR_LENGTH = 600  # a status travels in a header, and clients refuse large ones


class _Function(TypedDict, total=False):
    name: str | None
    arguments: str | None


class _ToolCall(TypedDict, total=False):
    id: str | None
    type: str | None
    index: int | None
    function: _Function | None


class _Message(TypedDict, total=False):
    role: str | None
    content: str | list[Any] | None
    refusal: str | None
    tool_calls: list[_ToolCall] | None


class _Choice(TypedDict, total=False):
    index: int | None
    message: _Message | None
    delta: _Message | None
    finish_reason: str | None


class _Usage(TypedDict, total=False):
    prompt_tokens: int | None
    completion_tokens: int | None
    total_tokens: int | None


class _Completion(TypedDict, total=False):
    """The typed part of a completion or of a chunk; decoding drops the rest."""

    id: str | None
    model: str | None
    choices: list[_Choice] | None
    usage: _Usage | None
    error: Any


_decode_completion = msgspec.json.Decoder(_Completion).decode


def to_call(request: ChatRequest, metadata: Mapping[str, str], stream: bool) -> Call:
    fields = decode_object(request.parameters_json.encode(), "parameters_json") if request.parameters_json else {}
    if taken := fields.keys() & {"model", "messages", "stream"}:
        raise CallError(400, "invalid_parameter", f"parameters_json may not set {min(taken)}")
    fields = {"model": request.model, "messages": [*map(_to_json, request.messages)], **fields}
    if stream:
        fields["stream"] = True
    return Call(
        msgspec.json.encode(fields),
        fields,
        application_id=request.application_id or metadata.get("x-application-id", ""),
        prompt_version=request.prompt_version or metadata.get("x-prompt-version", ""),
        applicant_race=request.applicant_race or metadata.get("x-applicant-race", ""),
    )


def to_message(kind: type[Answer], body: bytes) -> Answer:
    part, other = ("message", "delta") if kind is pb.CompleteResponse else ("delta", "message")
    try:
        completion: Any = _decode_completion(body)
        if completion.pop("error", None):
            raise CallError(502, "upstream_error", error_message(body))
        for choice in completion.get("choices") or ():
            choice.pop(other, None)
            if (message := choice.get(part)) and isinstance(message.get("content"), list):
                message["content_json"] = msgspec.json.encode(message.pop("content"))
        return kind(**completion, response_json=body.decode())
    except (ValueError, RecursionError):
        raise CallError(502, "invalid_answer", "the provider's answer is not a chat completion") from None


def error_message(body: bytes) -> str:
    try:
        message = str(msgspec.json.decode(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        message = body[:MAX_ERROR_LENGTH].decode(errors="replace")
    return message[:MAX_ERROR_LENGTH]


def _to_json(message: pb.Message) -> Message:
    fields: Message = {field.name: value for field, value in message.ListFields()}
    if "content_json" in fields:
        fields["content"] = decode_object(b'{"parts":%b}' % fields.pop("content_json").encode(), "content_json")[
            "parts"
        ]
    if "tool_calls" in fields:
        fields["tool_calls"] = [
            {
                "id": call.id,
                "type": call.type or "function",
                "function": {"name": call.function.name, "arguments": call.function.arguments},
            }
            for call in message.tool_calls
        ]
    fields.setdefault("content", None if "tool_calls" in fields else "")
    return fields
