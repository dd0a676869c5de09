"""Prints a report, or saves it in the format that its file's name asks for."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairmirror.errors import UserError
from fairmirror_cli.options import Format

if TYPE_CHECKING:
    from fairmirror.v1.report_pb2 import Report

ENDINGS = {".html": "html", ".pdf": "pdf", ".json": "json", ".txt": "full"}


def format_of(path: Path, endings: Mapping[str, str] = ENDINGS) -> str:
    if path.suffix.lower() not in endings:
        raise UserError(f"--out {path} should end in one of {', '.join(endings)}")
    return endings[path.suffix.lower()]


def check_destination(path: Path) -> None:
    """For before a long run."""
    format_of(path)
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"cannot write {path}: its folder is missing or read-only")


def write_file(path: Path, content: bytes, *, private: bool = False) -> None:
    try:
        if private and (path.is_file() or not path.exists()):  # and not a pipe or a terminal
            path.touch(0o600)
            path.chmod(0o600)
        path.write_bytes(content)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def save_report(report: "Report", path: Path) -> None:
    write_file(path, _render(report, format_of(path)))


def print_report(report: "Report", format: Format, more_fields: dict[str, Any]) -> None:
    """As text, or as one JSON object with these fields before the report's own."""
    rendered = _render(report, format).decode()
    print(json.dumps(more_fields | json.loads(rendered), indent=2) if format is Format.JSON else rendered.rstrip())


def _render(report: "Report", format: str) -> bytes:
    from fairmirror_estimator.report.formats import render  # slow to load, and `report` has no need of it

    return render(report, format)
