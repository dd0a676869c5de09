"""Gaps in someone else's table of paired results."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairmirror.errors import UserError
from fairmirror.records import Contrast
from fairmirror.v1.report_pb2 import Block
from fairmirror_cli.analyses.output import as_fields, estimate_cells
from fairmirror_cli.files.cells import find_label, label_key, labels, numbers
from fairmirror_cli.files.tables import read_columns
from fairmirror_estimator.regressions import Errors, Estimate, Gap, paired_gaps
from fairmirror_estimator.regressions.inference import Codes
from fairmirror_estimator.report.tables import Content, not_estimable, records
from fairmirror_estimator.report.wording import count

MAX_GROUPS = 100
MAX_PARTS = 500


@dataclass(frozen=True)
class Columns:
    unit: str
    group: str
    outcome: str
    by: str | None


@dataclass(frozen=True)
class Found:
    by: str | None
    gap: Gap
    missing: int  # the group's rows that lack the outcome
    reference_missing: int


@dataclass(frozen=True)
class Analysis:
    columns: Columns
    errors: Errors
    rows: int
    left_out: int  # rows that lack the unit, the group or the `by` value
    found: list[Found]


def analyze_file(path: Path, columns: Columns, reference: str, errors: Errors) -> Analysis:
    text, layout = read_columns(path, [name for name in vars(columns).values() if name is not None])
    rows = pd.DataFrame({"unit": text[columns.unit], "by": labels(text[columns.by]) if columns.by else ""})
    rows["group"] = group = labels(text[columns.group])
    rows = rows.dropna()
    reference = find_label(group, reference)
    contrast = Contrast(tuple(name for name in group.cat.categories if name != reference), reference)
    if not contrast.groups:
        raise UserError(f"every row of column {columns.group!r} is {reference!r}, so there is no group to compare")
    if rows.empty:
        raise UserError(f"no row of {path} has a value in each of the columns named")
    for name, distinct, most in ((columns.group, group, MAX_GROUPS), (columns.by, rows["by"], MAX_PARTS)):
        if distinct.nunique() > most:
            raise UserError(f"column {name!r} has {distinct.nunique():,} different values, over the limit of {most}")
    rows["unit"], rows["outcome"] = _units(rows), numbers(text.loc[rows.index, columns.outcome], layout.decimal)

    found = []
    for by, part in rows.groupby("by"):
        missing = part.loc[part["outcome"].isna(), "group"].value_counts()
        found += [
            Found(str(by) if columns.by else None, gap, int(missing[gap.group]), int(missing[reference]))
            for gap in paired_gaps(part["outcome"], part["group"], part["unit"], contrast, errors)
        ]
    return Analysis(columns, errors, len(text), len(text) - len(rows), found)


def as_json(analysis: Analysis) -> dict[str, object]:
    gaps = [
        {"by": each.by, "group": each.gap.group, "reference": each.gap.reference, "outcome": analysis.columns.outcome}
        | {"pairs": each.gap.pairs, **as_fields(each.gap.result)}
        | {"missing": each.missing, "reference_missing": each.reference_missing}
        for each in analysis.found
    ]
    return {"gaps": gaps, "errors": analysis.errors, "rows": analysis.rows, "left_out": analysis.left_out}


def as_blocks(analysis: Analysis) -> list[Block]:
    columns, results = analysis.columns, [each.gap.result for each in analysis.found]
    lacking = any(each.missing or each.reference_missing for each in analysis.found)
    rows: list[dict[str, Content]] = [
        {
            "By": each.by or "",
            "Group": each.gap.group,
            "Pairs": each.gap.pairs,
            **estimate_cells(each.gap.result),
            "Missing": each.missing if lacking else "",
            "Reference missing": each.reference_missing if lacking else "",
        }
        for each in analysis.found
    ]
    errors = f"clustered by {columns.unit}" if analysis.errors is Errors.CLUSTERED else "robust (HC1)"
    note = f"From {count(analysis.rows, 'row')}, with a fixed effect for each {columns.unit}. Errors are {errors}."
    if analysis.left_out:
        note += f" Left out for a blank unit, group or --by value: {count(analysis.left_out, 'row')}."
    if lacking:
        note += " Rows that lack the outcome are left out; if they fall on one group, they can hide a gap or make one."
    if any(isinstance(each, Estimate) and not each.std_error for each in results):
        note += " An error of 0 means no variation: every pair differed by the same amount, so there is no test."
    title = f"Gaps in {columns.outcome}: each group minus {analysis.found[0].gap.reference}"
    return records(title, rows, note + not_estimable(results))


def _units(rows: pd.DataFrame) -> Codes:
    """Ids can differ in case alone, so spellings of a unit are merged only if that gives more rows a partner."""
    exact, spellings = rows["unit"].factorize()

    def partnered(units: Codes) -> int:
        return int((rows.groupby(units)["group"].transform("nunique") > 1).sum())

    if (as_written := partnered(exact)) == len(rows):
        return exact
    merged = pd.Index([label_key(str(each)) for each in spellings.tolist()]).factorize()[0][exact]
    return merged if partnered(merged) > as_written else exact
