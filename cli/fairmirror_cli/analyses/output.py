"""Prints results, in the report's tables or as JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields

from fairmirror.v1.report_pb2 import Block, Cell
from fairmirror_estimator.regressions import Estimate, NotEstimable
from fairmirror_estimator.report.formats.text import blocks_as_text
from fairmirror_estimator.report.tables import number, p_value


def print_blocks(blocks: Iterable[Block]) -> None:
    print(blocks_as_text(blocks))


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def as_fields(result: Estimate | NotEstimable) -> dict[str, float | str | None]:
    """The same keys either way: the figures are null where there is a reason."""
    return dict.fromkeys(field.name for field in fields(Estimate)) | {"reason": ""} | asdict(result)


def estimate_cells(result: Estimate | NotEstimable) -> dict[str, Cell | str]:
    """Four decimals, or three digits where a user's units make the figures small."""
    if isinstance(result, NotEstimable):
        return {"Estimate": "n/e", "Std. error": "", "95% interval": "", "p": ""}
    style = ".2e" if 0 < result.std_error < 0.0005 else "z.4f"
    cells: dict[str, Cell | str] = {
        "Estimate": number(result.estimate, style),
        "Std. error": number(result.std_error, style),
    }
    if result.p_value is None or result.lower is None or result.upper is None:
        return cells
    return cells | {
        "95% interval": f"{result.lower:{style}} to {result.upper:{style}}",
        "p": p_value(result.p_value),
    }
