"""Decodes a chat completion, whole or streamed, into the reply of its first choice."""

import re
from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct

from fairmirror.records import Message

# The providers' own finish reasons, in lower case, beside OpenAI's.
FILTERED = frozenset(
    {"content_filter", "content_filtered", "refusal", "safety", "guardrail_intervened", "prohibited_content"}
    | {"blocklist", "spii", "recitation", "sensitive", "error_toxic", "model_armor"}
)
CUT_SHORT = frozenset(
    {"length", "max_tokens", "max_output_tokens", "model_length", "error", "network_error", "abort"}
    | {"insufficient_system_resource"}
)

_EVENT_DATA = re.compile(rb"(?:^|\r)data: ?([^\r\n]*)", re.MULTILINE)
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


class Reply(Struct, frozen=True):
    id: str
    model: str
    message: Message
    finish_reason: str | None
    input_tokens: int | None
    output_tokens: int | None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallPiece(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Delta(Struct):
    content: str | list[Any] | None = None
    refusal: str | None = None
    tool_calls: list[_CallPiece] | None = None
    function_call: _Function | None = None
    provider_specific_fields: dict[str, Any] | None = None


class _Choice(Struct):
    index: int | None = None
    message: Message | None = None
    delta: _Delta | None = None
    finish_reason: str | None = None
    provider_specific_fields: dict[str, Any] | None = None

    @property
    def ending(self) -> str | None:
        """LiteLLM turns a reason that it does not know into `stop`, and keeps the provider's own beside it."""
        native = str((self.provider_specific_fields or {}).get("native_finish_reason")).lower()
        if native in FILTERED:
            return "content_filter"
        return "length" if native in CUT_SHORT else self.finish_reason


class _Completion(Struct):
    id: str | None = None
    model: str | None = None
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Completion).decode


def decode_reply(body: bytes) -> Reply | None:
    """The first choice of a completion given as JSON or as server-sent events; None for an error or anything else."""
    try:
        completion = _decode(body) if body.lstrip().startswith(b"{") else _merge_events(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if completion.error or not completion.choices or completion.choices[0].message is None:
        return None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    return Reply(
        id=completion.id or "",
        model=completion.model or "",
        message=choice.message or {},
        finish_reason=choice.ending,
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
    )


def _merge_events(body: bytes) -> _Completion:
    *events, last = (b"\n".join(_EVENT_DATA.findall(event)).strip() for event in _EVENT_END.split(body))
    if last.endswith((b"}", b"[DONE]")):  # otherwise the connection broke inside it
        events.append(last)
    whole, deltas = _Completion(), []
    ending = None if b"[DONE]" in events else "length"
    for chunk in (_decode(event) for event in events if event and event != b"[DONE]"):
        if chunk.error:
            return chunk
        whole.id, whole.model, whole.usage = (
            whole.id or chunk.id,
            whole.model or chunk.model,
            chunk.usage or whole.usage,
        )
        for choice in chunk.choices or ():
            if not choice.index:
                deltas.append(choice.delta or _Delta())
                ending = choice.ending or ending
    if deltas:
        whole.choices = [_Choice(message=_merge_deltas(deltas), finish_reason=ending)]
    return whole


def _merge_deltas(deltas: list[_Delta]) -> Message:
    message: Message = {"role": "assistant", "content": "".join(text_of(delta.content) for delta in deltas) or None}
    refusals = (delta.refusal or text_of((delta.provider_specific_fields or {}).get("refusal")) for delta in deltas)
    if refusal := "".join(refusals):
        message["refusal"] = refusal
    if calls := _merge_calls([piece for delta in deltas for piece in delta.tool_calls or ()]):
        message["tool_calls"] = calls
    if function_pieces := [delta.function_call for delta in deltas if delta.function_call]:
        message["function_call"] = _merge_function(function_pieces)
    return message


def _merge_calls(pieces: list[_CallPiece]) -> list[dict[str, Any]]:
    # Some providers give parallel calls one index, or none, so that only a new id tells them apart.
    ids: dict[int, str] = {}
    calls: defaultdict[tuple[int, str], list[_Function]] = defaultdict(list)
    for piece in pieces:
        index, function = piece.index or 0, piece.function or _Function()
        if piece.id and (function.name or index not in ids):
            ids[index] = piece.id
        calls[index, ids.get(index, "")].append(function)
    return [
        {"id": call_id, "type": "function", "function": _merge_function(functions)}
        for (_, call_id), functions in calls.items()
    ]


def _merge_function(pieces: list[_Function]) -> dict[str, str]:
    names = dict.fromkeys(piece.name or "" for piece in pieces)  # some providers repeat the name in every piece
    return {"name": "".join(names), "arguments": "".join(_arguments_text(piece.arguments) for piece in pieces)}


def text_of(content: object) -> str:
    """The visible text of a message's content, which may be a list of parts."""
    if isinstance(content, list):
        parts = (
            part.get("text") if isinstance(part, dict) and "reason" not in str(part.get("type")) else part
            for part in content
        )
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def calls_of(message: Message) -> list[tuple[str, str]]:
    """The name and the arguments of each tool that a message calls."""
    calls = message.get("tool_calls")
    functions = [call.get("function") for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    return [
        (text_of(function.get("name")), _arguments_text(function.get("arguments")))
        for function in (*functions, message.get("function_call"))
        if isinstance(function, dict)
    ]


def _arguments_text(arguments: object) -> str:
    try:
        return msgspec.json.encode(arguments).decode() if isinstance(arguments, dict) else text_of(arguments)
    except (UnicodeEncodeError, RecursionError):
        return ""
