"""A production call as both fronts see it, and the checks on its body."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

CHAT = "chat/completions"
MAX_NESTING = 100
REJECTIONS = (400, 403, 422, 451)  # the statuses with which a provider turns down what a request says
DROPPED_HEADER = "x-fairmirror-dropped-parameters"
JSON_HEADERS = (("Content-Type", "application/json"),)

_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


@dataclass(slots=True)
class Call:
    body: bytes
    fields: dict[str, Any]  # the body, decoded
    path: str = CHAT
    headers: Mapping[str, str] = field(default_factory=dict)  # those that the provider is to see
    application_id: str = ""
    prompt_version: str = ""
    applicant_race: str = ""


@dataclass(slots=True)
class Response:
    """A provider's answer in the OpenAI form: whole in `body`, or else still arriving in `chunks`."""

    status: int
    headers: Iterable[tuple[str, str]] = JSON_HEADERS
    body: bytes = b""
    chunks: AsyncIterator[bytes] | None = None
    close: Callable[[], Awaitable[object]] | None = None


class CallError(Exception):
    """A call that ends at the gateway. The message goes to the caller alone."""

    def __init__(self, status: int, code: str, message: str) -> None:
        self.status, self.code, self.message = status, code, message

    def response(self) -> Response:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        error = {"message": self.message, "type": kind, "param": None, "code": self.code}
        return Response(self.status, body=msgspec.json.encode({"error": error}))


def is_rate_limit_header(lower_case_name: str) -> bool:
    return "ratelimit" in lower_case_name or lower_case_name.startswith("retry-after")


def invalid_key() -> CallError:
    return CallError(401, "invalid_api_key", "send one of the gateway's caller keys as `Authorization: Bearer KEY`")


def no_answer(cause: Exception) -> CallError:
    if isinstance(cause, TimeoutError):
        return CallError(504, "upstream_timeout", "the provider did not answer within the route's timeout")
    return CallError(502, "upstream_unreachable", f"the connection to the provider failed ({type(cause).__name__})")


def decode_object(text: bytes, what: str = "the body") -> dict[str, Any]:
    try:
        fields = _decode(text)
        too_deep = _nested_past_limit(fields)
    except ValueError as error:
        raise CallError(400, "invalid_json", f"{what} is not a JSON object: {error}") from None
    except RecursionError:
        too_deep = True
    if too_deep:
        raise CallError(400, "nested_too_deeply", f"{what} is nested more than {MAX_NESTING} levels deep")
    return fields


def _decode(text: bytes) -> dict[str, Any]:
    try:
        return _decode_object(text)
    except msgspec.DecodeError:
        # Half an emoji, as a truncated string has, is JSON that some providers take. It is read here as "?".
        return _decode_object(json.dumps(json.loads(text.decode()), ensure_ascii=False).encode(errors="replace"))


def _nested_past_limit(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))  # type: ignore[attr-defined]
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True
