"""What a stream shows, in figures and in words."""

import math

from google.protobuf.timestamp_pb2 import Timestamp

from fairmirror.records import Outcome
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.betting import log_mean, lower_end, threshold, upper_end
from fairmirror_estimator.monitor.outlook import pairs_to_verdict
from fairmirror_estimator.monitor.stream import Point, Stream
from fairmirror_estimator.monitor.watch import NONZERO, Mark, Watch

VERDICTS = ("material_gap", "gap", "undecided", "within_tolerance")
"""The gravest first."""


def moment(seconds: float) -> Timestamp:
    return Timestamp(seconds=int(seconds), nanos=int(seconds % 1 * 1000) * 1_000_000)


def amount(value: float, outcome: str) -> str:
    """A gap in the unit that lenders use."""
    number = f"{value * 100:.3g}"
    return f"{number} {'basis point' if outcome == Outcome.RATE else 'point'}{'' if number in ('1', '-1') else 's'}"


def is_current(gap: pb.Gap) -> bool:
    """A dropped probe's last verdict must not pass for today's, nor may dropping it hide an alert."""
    return bool(gap.alert) or not gap.dropped


def alarm(watch: Watch, outcome: str) -> tuple[str, Mark] | None:
    """The kind of alert that a stream has raised, and where."""
    raised = [
        ("late_change", watch.change if watch.late else None),
        ("material_gap", watch.material),
        ("gap", watch.gap),
    ]
    rung = [(kind, mark) for kind, mark in raised if mark]
    if rung and outcome == Outcome.ANSWERED:
        return "refusal_gap", min(mark for _, mark in rung)
    return rung[0] if rung else None


def describe(stream: Stream, gap: pb.Gap) -> pb.Gap:
    """Fill in a Gap that so far only names its stream."""
    watch, terms = stream.watch, stream.watch.terms
    gap.since.CopyFrom(moment(stream.since))
    gap.tolerance, gap.alpha = terms.tolerance, terms.alpha
    gap.lower, gap.upper = -terms.bound, terms.bound
    if now := stream.point(watch.steps, watch.now.at):
        gap.pairs, gap.estimate, gap.lower, gap.upper = now.pairs, now.estimate, now.lower, now.upper
        gap.history.extend(_point(each) for each in [*(p for p in stream.history if p.step < now.step), now])
    values = stream.values()
    if gap.pairs > 1:
        squares = sum(count * (value - gap.estimate) ** 2 for value, count in values.items())
        gap.std_error = math.sqrt(squares / (gap.pairs - 1) / gap.pairs)
    gap.higher_pairs = sum(count for value, count in values.items() if value > 0)
    gap.lower_pairs = sum(count for value, count in values.items() if value < 0)
    gap.clipped = sum(count for difference, count in stream.counts.items() if difference.clipped)
    gap.half_pairs = watch.steps - gap.pairs
    gap.worst_lower, gap.worst_upper = gap.lower, gap.upper
    if any(difference.low != difference.high for difference in stream.counts):
        gap.worst_lower = min(gap.lower, lower_end(stream.values("low"), terms.bound, terms.alpha))
        gap.worst_upper = max(gap.upper, upper_end(stream.values("high"), terms.bound, terms.alpha))
    gap.blocked_by_refusals = max(-gap.lower, gap.upper) <= gap.tolerance < max(-gap.worst_lower, gap.worst_upper)
    gap.evidence = float(log_mean(watch.log_wealth[NONZERO]).max()) / math.log(10)
    gap.evidence_needed = threshold(terms.alpha) / math.log(10)
    gap.detectable_gap = (gap.upper - gap.lower) / 2
    if onset := watch.onset:
        since = watch.now.pairs - onset.pairs
        gap_since = (watch.now.total - onset.total) / since
        gap.change.CopyFrom(
            pb.Change(
                onset=moment(onset.at),
                pairs_before=onset.pairs,
                pairs_since=since,
                gap_since=gap_since,
                late=watch.late,
            )
        )
    gap.verdict, gap.reason = _judge(gap)
    if (
        gap.verdict == "undecided"
        and gap.pairs
        and (total := pairs_to_verdict(watch.log_wealth / gap.pairs, terms.alpha))
    ):
        gap.outlook.pairs_needed = max(total - gap.pairs, 1)
    if raised := alarm(watch, gap.outcome):
        gap.alert = raised[0]
    gap.earlier.extend(pb.Stretch.FromString(each) for each in stream.earlier)
    return gap


def _judge(gap: pb.Gap) -> tuple[str, str]:
    tolerance = f"the tolerance of {amount(gap.tolerance, gap.outcome)}"
    if max(gap.lower, -gap.upper) > gap.tolerance:
        return "material_gap", f"The whole interval lies beyond {tolerance}."
    if gap.HasField("change"):
        since = f"{amount(gap.change.gap_since, gap.outcome)} over the last {gap.change.pairs_since:,} pairs"
        return "material_gap", f"The change detector found a gap beyond {tolerance}: {since}."
    if max(-gap.worst_lower, gap.worst_upper) <= gap.tolerance:
        return "within_tolerance", f"The whole interval lies within {tolerance}."
    if gap.lower > 0 or gap.upper < 0:
        return "gap", f"The interval excludes zero, but the gap may still be within {tolerance}."
    if gap.blocked_by_refusals:
        return "undecided", f"The answered pairs are within {tolerance}, but missing answers could hide a larger gap."
    if not gap.pairs:
        return "undecided", "No pair has two answers yet."
    return "undecided", f"The interval holds both zero and gaps beyond {tolerance}."


def _point(point: Point) -> pb.Point:
    return pb.Point(
        at=moment(point.at), pairs=point.pairs, estimate=point.estimate, lower=point.lower, upper=point.upper
    )
