"""Reads JSON objects from a file: one object, an array of them, or JSON Lines."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairmirror.errors import UserError

MAX_MEGABYTES = 512

_BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff\x1a\x1e]*")


def read_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line on which it starts. The path `-` is standard input."""
    name = "standard input" if str(path) == "-" else str(path)
    text = _read_text(path, name).rstrip()
    at = len(text) - len(text.lstrip())
    if text.startswith("[", at) and text.endswith("]"):
        text, at = text[:-1], at + 1
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while (gap := _BETWEEN_OBJECTS.match(text, at)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise UserError(f"{name}, {where}: this is not JSON ({error.msg.removesuffix(' at')})") from None
        except (RecursionError, ValueError):
            raise UserError(f"{name}, line {line}: the JSON is nested too deeply, or a number is too long") from None
        if not isinstance(value, dict):
            raise UserError(f"{name}, line {line}: expected a JSON object, in braces")
        yield line, value
    if not at:
        raise UserError(f"{name} is empty: expected a JSON object, an array of them, or JSON Lines")


def request_in(logged: dict[str, Any]) -> dict[str, Any]:
    """A log's line is a chat request, or holds one under `request` or, as in OpenAI's batch files, `body`."""
    return next((logged[key] for key in ("request", "body") if isinstance(logged.get(key), dict)), logged)


def _read_text(path: Path, name: str) -> str:
    limit = MAX_MEGABYTES * 2**20
    too_large = UserError(f"{name} is larger than {MAX_MEGABYTES} MB: split it into smaller files")
    try:
        if str(path) != "-" and path.stat().st_size > limit:
            raise too_large
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > limit:
        raise too_large
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}, line {line}: JSON must be Unicode text, so save the file as UTF-8") from None
