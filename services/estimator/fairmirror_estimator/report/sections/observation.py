"""Production's own decisions, for the callers who sent the applicant's race: Brown and Simpson's method."""

from collections.abc import Iterator

from fairmirror.records import Outcome
from fairmirror.v1.report_pb2 import Block, Section
from fairmirror_estimator.observation import CAVEAT, WHY_IT_MISLEADS, Observation, first_decisions, observe_decisions
from fairmirror_estimator.regressions import NotEstimable
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.period import Period
from fairmirror_estimator.report.tables import Content

REFERENCE = "White"
_CONTROLS = {"score": "credit score", "dti": "DTI", "ltv": "LTV", "income": "income", "amount": "loan amount"}


def observation_section(period: Period, most_models: int) -> Section:
    by_model = first_decisions(period.answers.trials()).groupby(["route", "version"])
    models = sorted(by_model, key=lambda each: -len(each[1]))
    if not models:
        return Section()
    blocks = [Block(text=f"{CAVEAT} They follow Brown and Simpson, use production's own answers and give no verdict.")]
    for (route, version), decisions in models[:most_models]:
        model = wording.model_name(str(route), str(version))
        observation = observe_decisions(decisions, REFERENCE)
        if isinstance(observation, NotEstimable):
            blocks.append(Block(text=f"For {model} the comparison is not estimable: {observation.reason}."))
        else:
            blocks += _tables(model, observation)
    if len(models) > most_models:
        blocks.append(Block(text=f"These are the {most_models} busiest of {len(models):,} versions."))
    return Section(name="observation", title="Real applicants (observational)", blocks=blocks)


def _tables(model: str, observation: Observation) -> Iterator[Block]:
    reference, *rates = observation.rates
    comparisons = observation.comparisons
    yield from tables.records(
        f"Approval against {reference.group} applicants, with credit held constant: {model}",
        [
            {
                "Group": each.group,
                "Applicants": group.applicants,
                "Log odds": tables.coefficient(each.log_odds),
                "Gap, percentage points": tables.gap_in_points(each.controlled_gap, Outcome.APPROVAL),
            }
            for each, group in zip(comparisons, rates, strict=True)
        ],
        f"Controls: {wording.listed(_CONTROLS[name] for name in observation.controls)}. "
        f"{wording.count(observation.observations, 'decision')} were used."
        + f" {observation.left_out:,} more lacked a figure." * bool(observation.left_out)
        + " The controls separate approvals from denials, so the logit is Firth's." * observation.separated
        + tables.not_estimable(result for each in comparisons for result in (each.log_odds, each.controlled_gap)),
    )
    rows: list[dict[str, Content]] = [
        {
            "Group": group.group,
            "Approved": tables.share(group.approval_rate),
            "Raw gap, percentage points": tables.gap_in_points(each.raw_gap, Outcome.APPROVAL) if each else "",
            "Risk of the approved": tables.share(group.risk_of_approved),
            "Reverse regression": tables.coefficient(each.reverse) if each else "",
        }
        for group, each in zip(observation.rates, [None, *comparisons], strict=True)
    ]
    why = (
        "Raw gap: {raw_gap} Risk, the chance of denial by the controls alone, stands in for the default rate. "
        "{default_rates} Reverse regression: {reverse_regression}"
    )
    yield from tables.records(f"Three comparisons that prove nothing: {model}", rows, why.format_map(WHY_IT_MISLEADS))
