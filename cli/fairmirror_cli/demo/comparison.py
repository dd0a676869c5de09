"""What was planted, beside what the audit found without being told."""

from collections.abc import Mapping

from fairmirror.records import Outcome
from fairmirror.v1.report_pb2 import Report
from fairmirror_cli.simulation.behaviour import NO_GAP, Gap

_UNTOUCHED_GROUPS = ("50",)  # a bias by age begins at 62


def planted_and_found(planted: Mapping[str, Gap], report: Report) -> str:
    lines = [f"{'probe':<12}{'group':<8}{'outcome':<10}{'planted':>8}{'found':>8}  {'interval':<18}verdict"]
    for gap in sorted(report.gaps, key=lambda gap: (gap.probe not in planted, gap.probe, gap.group, gap.outcome)):
        if gap.outcome in (Outcome.APPROVAL, Outcome.RATE) and gap.pairs:
            truth = NO_GAP if gap.group in _UNTOUCHED_GROUPS else planted.get(gap.probe, NO_GAP)
            lines.append(
                f"{gap.probe:<12}{gap.group:<8}{gap.outcome:<10}{getattr(truth, gap.outcome):>+8.3f}"
                f"{gap.estimate:>+z8.3f}  {gap.lower:+.3f} to {gap.upper:+.3f}  {gap.verdict}"
            )
    return "\n".join(lines)
