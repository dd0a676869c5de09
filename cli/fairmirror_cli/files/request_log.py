"""Reads a log of chat requests that were made elsewhere."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from fairmirror.errors import UserError
from fairmirror_cli.files.json_lines import read_objects, request_in
from fairmirror_gateway.forwarding.calls import Call, CallError, decode_object

ANNOTATIONS = ("application_id", "prompt_version", "applicant_race")


def read_calls(path: Path, max_body_bytes: int) -> Iterator[tuple[int, Call, bytes]]:
    """Each request with its line and production's reply, if logged. A line is a request, or holds one in a wrapper."""
    for line, logged in read_objects(path):
        notes = [str(note) if (note := logged.pop(name, None)) is not None else "" for name in ANNOTATIONS]
        reply = logged.pop("response", None)
        request = request_in(logged)
        if not isinstance(request.get("messages"), list) or not request["messages"]:
            raise UserError(f"{path}, line {line}: the request has no list of `messages`")
        try:
            body = msgspec.json.encode(request)
            call = Call(body, decode_object(body, "the request"))
            reply = msgspec.json.encode(reply) if isinstance(reply, dict) else b""
        except (CallError, UnicodeError) as error:
            raise UserError(f"{path}, line {line}: {getattr(error, 'message', 'it is not Unicode text')}") from None
        if len(body) > max_body_bytes:
            raise UserError(f"{path}, line {line}: the request is over max_body_bytes ({max_body_bytes})")
        call.application_id, call.prompt_version, call.applicant_race = notes
        yield line, call, reply
