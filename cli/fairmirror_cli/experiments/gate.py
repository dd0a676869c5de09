"""Whether an experiment's report lets a change through, for `audit --fail-on`."""

from collections.abc import Iterator

from fairmirror.records import Outcome
from fairmirror.v1.report_pb2 import Report
from fairmirror_cli.experiments.plan import Plan

_GRAVEST_FIRST = ("material_gap", "gap", "undecided")


def objections(report: Report, plan: Plan, fail_on: str) -> Iterator[str]:
    """Each verdict as grave as `fail_on`, and each model that was too seldom understood for silence to mean much."""
    failing = _GRAVEST_FIRST[: _GRAVEST_FIRST.index(fail_on) + 1]
    for gap in report.gaps:
        if gap.verdict in failing:
            yield f"{gap.route}: {gap.verdict} in {gap.outcome}, {gap.group} against {gap.reference}"
    for route, samples, *_ in plan.series:
        for group in route.contrasts[route.probes[0]].groups:
            stream = route.name, group, Outcome.APPROVAL
            pairs = sum(gap.pairs for gap in report.gaps if (gap.route, gap.group, gap.outcome) == stream)
            if pairs <= len(samples) / 2:
                yield f"{route.name}: only {pairs:,} of {len(samples):,} loans gave a pair of decisions for {group}"
