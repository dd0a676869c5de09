"""Brown and Simpson's method on a table of real decisions."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from fairmirror.errors import UserError
from fairmirror.v1.report_pb2 import Block, Cell
from fairmirror_cli.analyses.output import as_fields, estimate_cells
from fairmirror_cli.files.cells import find_label, labels, numbers, numbers_or_labels
from fairmirror_cli.files.tables import read_columns
from fairmirror_estimator.observation import CAVEAT, WHY_IT_MISLEADS, Observation, observe
from fairmirror_estimator.regressions import Estimate, NotEstimable
from fairmirror_estimator.report.tables import Content, coefficient, not_estimable, number, records, share, table
from fairmirror_estimator.report.wording import count, sentence

FIRTH = (
    "The terms predict some decisions perfectly, so the ordinary logit has no maximum. This is Firth's penalised "
    "logit, with likelihood-ratio tests and intervals for the groups."
)


def observe_file(
    path: Path,
    *,
    group: str,
    reference: str,
    outcome: str,
    controls: list[str],
    factors: list[str],
    default: str | None,
) -> Observation | NotEstimable:
    credit = list(dict.fromkeys(controls + factors))
    text, layout = read_columns(path, [group, outcome, *credit, *filter(None, [default])])
    for name in credit:
        if layout.position(name) in (layout.position(group), layout.position(outcome)):
            raise UserError(f"column {name!r} is the group or the outcome, so it cannot be a control too")
        if text[name].isna().all():
            raise UserError(f"column {name!r} is blank in every row: leave it out of the controls")

    def yes_or_no(name: str) -> pd.Series:
        column = numbers(text[name], layout.decimal)
        if not (odd := column[column.notna() & ~column.isin([0, 1])]).empty:
            raise UserError(f"column {name!r} must hold 1 and 0, or yes and no, but has {odd.iloc[0]:g}: recode it")
        return column

    groups = labels(text[group])
    columns = {n: labels(text[n]) if n in factors else numbers_or_labels(text[n], layout.decimal) for n in credit}
    return observe(
        yes_or_no(outcome),
        groups,
        find_label(groups, reference),
        pd.DataFrame(columns, index=text.index),
        defaulted=yes_or_no(default) if default else None,
    )


def as_json(found: Observation | NotEstimable) -> dict[str, object]:
    if isinstance(found, NotEstimable):
        return {"coefficients": [], "reason": found.reason}
    return {
        "coefficients": [{"term": term, **as_fields(result)} for term, result in found.coefficients.items()],
        "reason": "",
        "method": "firth" if found.separated else "logit",
        "reference": found.reference,
        "observations": found.observations,
        "left_out": found.left_out,
        "pseudo_r_squared": found.r_squared,
        "comparisons": [
            {name: as_fields(v) if isinstance(v, Estimate | NotEstimable) else v for name, v in vars(each).items()}
            for each in found.comparisons
        ],
        "reverse_denial": as_fields(found.reverse_denial),
        "rates": list(map(asdict, found.rates)),
        "caveat": CAVEAT,
        "why_it_misleads": WHY_IT_MISLEADS,
    }


def as_blocks(found: Observation | NotEstimable, outcome: str) -> list[Block]:
    if isinstance(found, NotEstimable):
        return [Block(text=f"Not estimable. {sentence(found.reason)}")]
    terms: list[dict[str, Content]] = [
        {"Term": term, **estimate_cells(result), "Odds ratio": _odds(result)}
        for term, result in found.coefficients.items()
    ]
    notes = [
        f"From {count(found.observations, 'row')}; {found.left_out:,} left out for a missing value.",
        FIRTH if found.separated else "",
        CAVEAT if found.controls else "With no --controls this is the raw gap, which shows nothing about treatment.",
        not_estimable(found.coefficients.values()),
    ]
    rates: list[dict[str, Content]] = [
        {
            "Group": each.group,
            "Applicants": each.applicants,
            "Approved": share(each.approval_rate),
            "Mean risk of the approved": share(each.risk_of_approved),
            "Defaulted": "" if each.default_rate is None else share(each.default_rate),
        }
        for each in found.rates
    ]
    gaps = [
        (
            c.group,
            coefficient(c.controlled_gap),
            coefficient(c.raw_gap),
            coefficient(c.reverse),
            number(c.a_star, ".3f"),
        )
        for c in found.comparisons
    ]
    return [
        *records(f"The finding: a logit of {outcome}, each group against {found.reference}", terms, " ".join(notes)),
        *records(
            f"Diagnostics, reading {outcome} = 1 as approval",
            rates,
            "Risk is the chance of denial by a logit on the controls alone.",
        ),
        table(
            "",
            ["Group", "Gap with controls", "Raw gap", "Reverse regression", "a*"],
            gaps,
            "Least squares, with robust errors. The gap with controls is the finding again, in shares approved. "
            "a* is minus the reverse regression's coefficient on the group over that on the decision."
            + not_estimable(each.reverse for each in found.comparisons),
        ),
        *warnings(),
    ]


def _odds(result: Estimate | NotEstimable) -> Cell | str:
    return number(result.odds_ratio, ".3g") if isinstance(result, Estimate) else ""


def warnings() -> list[Block]:
    return [Block(text=f"Why not the {name.replace('_', ' ')}? {why}") for name, why in WHY_IT_MISLEADS.items()]
