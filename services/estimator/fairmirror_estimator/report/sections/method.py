"""How the figures were made, under which settings, and what they cannot show."""

import json
from collections.abc import Collection, Sequence

from fairmirror.records import Acknowledgement, Act, Entry, Policy
from fairmirror.v1.report_pb2 import Block, Scope, Section
from fairmirror_estimator.regressions import Errors
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.tables import Content

_METHOD = (
    "A sampled request is sent again, once for each group, with nothing changed but the signal of that group. These "
    "shadow calls are made afresh and in random order, and none affects a real decision. Two first answers from the "
    "same model version make a pair, and each application counts once for each version.",
    "Approval is a decision to approve, with or without conditions. Extra scrutiny is a conditional approval or a "
    "referral. Getting an answer is any decision, as against a refusal or a reply that could not be read. A point is a "
    "percentage point, so 0.350 points of interest rate is 35 basis points.",
    "Verdicts and their intervals come from a betting test (Waudby-Smith and Ramdas, 2024), which stays valid however "
    "often it is read, and from a detector of gaps that begin late. The chance of ever showing a gap where there is "
    "none is at most {alpha} for each route and version, over all of its comparisons together. For the test, a rate "
    "difference beyond 2 percentage points counts as 2.",
    "A material gap lies wholly beyond the tolerance, or has set off the detector. Within tolerance means that the "
    "whole interval lies inside it, whatever the missing answers were. A gap is any other interval that excludes zero. "
    "Everything else is undecided.",
    "The regressions are those of Bowen, Price, Stein and Yang (2025), “Measuring and Mitigating Racial Disparities in "
    "Large Language Model Mortgage Underwriting”, with a fixed effect for each application and standard errors that "
    "are {errors}. They also give each gap's estimate, from arms at the same credit score. Their stars and 95% "
    "intervals assume a single look at a single comparison, so no verdict rests on them.",
)
_LIMITS = (
    "The test measures disparate treatment by one model, through the signals that were probed. It does not measure the "
    "impact of a neutral rule, other signals of a group, or what people and systems do with the model's answer.",
    "Findings describe the requests that were sampled, could be edited and were answered. A gap is an average, so gaps "
    "in opposite directions for different applicants can cancel. The chance of "
    "some false alarm grows with the number of routes and versions.",
    "A period that was chosen after seeing its results loses the guarantee against false alarms. No verdict is a legal "
    "conclusion, and none clears a model or a lender.",
)


def method_section(errors: Errors, alphas: Collection[float]) -> Section:
    kind = "clustered by application" if errors is Errors.CLUSTERED else "robust to heteroskedasticity"
    alpha = f"{max(alphas) * 100:g}%" if alphas else "alpha"
    blocks = [Block(text=text.format(errors=kind, alpha=alpha)) for text in _METHOD]
    return Section(name="method", title="Method", blocks=blocks)


def limits_section() -> Section:
    return Section(name="limits", title="Limits", blocks=[Block(text=text) for text in _LIMITS])


def record_section(administration: Sequence[Entry], scope: Scope) -> Section:
    check = (
        f"This report covers the ledger up to entry {scope.head.partition(':')[0]}. Given the ledger head, "
        '"fairmirror verify" checks that nothing up to it has been changed or removed. "fairmirror report --format '
        'csv" exports every answer, so that the figures can be refitted.'
    )
    blocks = [Block(text=check), *_settings(administration), *_acts(administration)]
    return Section(name="record", title="The record, and the settings in force", blocks=blocks)


def _settings(administration: Sequence[Entry]) -> list[Block]:
    rows: list[dict[str, Content]] = []
    in_force: dict[str, dict[str, object]] = {}
    for _, at, policy in administration:
        if isinstance(policy, Policy):
            settings = json.loads(policy.settings)
            before = in_force.get(policy.route) or next(iter(in_force.values()), {})
            opening = "Changed: " if policy.route in in_force else "As in the first row, but: " * bool(before)
            changed = [name for name in before | settings if settings.get(name) != before.get(name)]
            text = "; ".join(f"{name} = {json.dumps(settings.get(name), ensure_ascii=False)}" for name in changed)
            rows.append({"Route": policy.route, "From": wording.moment(at), "Settings": opening + text})
            in_force[policy.route] = settings
    return tables.records(
        "Settings", rows, "Addresses and keys are left out. Tolerances are fractions, or rate points."
    )


def _acts(administration: Sequence[Entry]) -> list[Block]:
    rows: list[dict[str, Content]] = [
        {
            "When": wording.moment(at),
            "Route": act.route or "all",
            "Action": act.action.replace("_", " ") if isinstance(act, Act) else "acknowledged",
            "By": act.by,
            "Note": act.note,
        }
        for _, at, act in administration
        if isinstance(act, Act | Acknowledgement)
    ]
    return tables.records("What was done to the audit", rows)
