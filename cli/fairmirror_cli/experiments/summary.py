"""A plan in words and as JSON."""

from dataclasses import asdict
from typing import Any

from fairmirror_cli.experiments.designs import Experiment
from fairmirror_cli.experiments.plan import Plan
from fairmirror_cli.files.hmda_sample import Population


def plan_fields(experiment: Experiment, population: Population, plan: Plan) -> dict[str, Any]:
    return {
        "experiment": experiment.name,
        "sample": asdict(population),
        "loans": len(plan.series[0].samples),
        "loans_left_out": plan.left_out,
        "calls": plan.calls,
        "dollars": plan.dollars,
        "routes": [{"route": each.route.name, "calls": each.calls, "dollars": each.dollars} for each in plan.series],
    }


def plan_text(experiment: Experiment, population: Population, plan: Plan) -> str:
    first = plan.series[0]
    lines = [
        f"{population.eligible:,} of the file's {population.rows:,} applications are eligible: "
        f"{population.approval_rate:.1%} approved, mean DTI {population.mean_dti:.1f}, "
        f"mean LTV {population.mean_ltv:.1f}."
    ]
    if population.skipped_filters:
        lines.append(f"Not filtered on, for want of the column: {', '.join(population.skipped_filters)}.")
    lines.append(f"Experiment {experiment.name}: {experiment.about}, on {len(first.samples):,} loans.")
    for each in plan.series:
        cost = "at a price that is not known" if each.dollars is None else f"about ${each.dollars:,.2f}"
        lines.append(f"  {each.route.name}: {each.calls:,} calls, {cost}")
    if plan.left_out:
        lines.append(f"Another {plan.left_out:,} loans are left out, as the probe cannot vary them.")
    if first.route.attempts > 1:
        lines.append(f"Asking again for readable answers can make that up to {first.route.attempts} times as much.")
    return "\n".join(lines)
