"""Prints a report, or saves it in the format that its file's name asks for."""

import json
import os
from pathlib import Path
from typing import Any

from fairmirror.errors import UserError
from fairmirror.v1.report_pb2 import Report
from fairmirror_cli.options import Format
from fairmirror_estimator.report import render

_FORMATS = {".html": "html", ".pdf": "pdf", ".json": "json", ".txt": "full"}


def check_destination(path: Path) -> None:
    """For before a long run."""
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"--out {path} should end in one of {', '.join(_FORMATS)}")
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"cannot write {path}: its folder is missing or read-only")


def save_report(report: Report, path: Path) -> None:
    content = render(report, _FORMATS[path.suffix.lower()])
    try:
        path.write_bytes(content)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def print_report(report: Report, format: Format, more_fields: dict[str, Any]) -> None:
    """As text, or as one JSON object with these fields before the report's own."""
    rendered = render(report, format).decode()
    print(json.dumps(more_fields | json.loads(rendered), indent=2) if format is Format.JSON else rendered.rstrip())
