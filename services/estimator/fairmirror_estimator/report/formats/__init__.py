"""A report as terminal text, JSON, a web page or a PDF."""

import hashlib
from collections.abc import Callable
from functools import partial
from threading import Lock

from cachetools import LRUCache, cached
from google.protobuf.json_format import MessageToJson

from fairmirror.errors import UserError
from fairmirror.v1.report_pb2 import Report
from fairmirror_estimator.report.formats.html import as_html
from fairmirror_estimator.report.formats.pdf import print_to_pdf
from fairmirror_estimator.report.formats.text import as_text

FORMATS: dict[str, Callable[[Report], bytes]] = {
    "text": partial(as_text, full=False),
    "full": partial(as_text, full=True),
    "json": lambda report: (
        MessageToJson(report, preserving_proto_field_name=True, always_print_fields_with_no_presence=True) + "\n"
    ).encode(),
    "html": lambda report: as_html(report).encode(),
    "pdf": lambda report: print_to_pdf(as_html(report)),
}


def _fingerprint(report: Report, format: str) -> tuple[bytes, str]:
    return hashlib.sha256(report.SerializeToString(deterministic=True)).digest(), format


@cached(LRUCache(maxsize=32 * 2**20, getsizeof=len), key=_fingerprint, lock=Lock())
def render(report: Report, format: str) -> bytes:
    """The report in one of FORMATS. `text` is the findings alone, and `full` is everything but the figures."""
    if format not in FORMATS:
        raise UserError(f"a report has no format {format!r}: use {', '.join(FORMATS)}")
    return FORMATS[format](report)
