"""The kinds of alert, and those that follow from the ledger. docs/runbook.md says what to do about each."""

from collections.abc import Iterator

from fairmirror.records import DAY, Outcome
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.coverage import Tally
from fairmirror_estimator.monitor.verdicts import alarm, amount, moment
from fairmirror_estimator.monitor.watch import Watch

SEVERITIES = {
    "material_gap": "critical",
    "late_change": "critical",
    "refusal_gap": "critical",
    "estimator_stale": "critical",
    "service_gone": "critical",
    "gap": "warning",
    "coverage_fell": "warning",
    "answers_unreadable": "warning",
    "cached_twins": "warning",
    "budget_spent": "warning",
    "backlog": "warning",
    "race_in_prompts": "info",
}
"""Every kind of alert, the gravest first."""

ENOUGH = 30  # requests before a share is judged
LEAST_FINISHED = 0.5
LEAST_USUAL_REACH = 0.3  # a probe that seldom applies comes and goes by chance
MOST_UNREADABLE = 0.2
MOST_SKIPPED_IN_A_ROW = 500
MOST_CACHED, FEWEST_CACHED = 0.1, 3  # some servers repeat a response id now and then by chance


def alert(kind: str, summary: str, *, route: str = "", probe: str = "", role: str = "") -> pb.Alert:
    return pb.Alert(kind=kind, severity=SEVERITIES[kind], summary=summary, route=route, probe=probe, role=role)


def gravity(alert: pb.Alert) -> int:
    """A key that sorts the gravest first."""
    return list(SEVERITIES).index(alert.kind)


def stream_alerts(gap: pb.Gap, watch: Watch) -> Iterator[pb.Alert]:
    if gap.retired or not (raised := alarm(watch, gap.outcome)):
        return
    kind, mark = raised
    size, pairs = (gap.change.gap_since, gap.change.pairs_since) if gap.change.late else (gap.estimate, gap.pairs)
    measure = "the share answered" if gap.outcome == Outcome.ANSWERED else gap.outcome
    summary = (
        f"{gap.group} against {gap.reference}, by the {gap.probe} probe: {measure} is {amount(abs(size), gap.outcome)} "
        f"{'higher' if size > 0 else 'lower'} over {'the last ' if gap.change.late else ''}{pairs:,} pairs."
    )
    found = alert(kind, summary, route=gap.route, probe=gap.probe)
    found.MergeFrom(
        pb.Alert(
            version=gap.version,
            group=gap.group,
            reference=gap.reference,
            outcome=gap.outcome,
            since=moment(mark.at),
            pairs=mark.pairs,
        )
    )
    yield found


def route_alerts(route: str, tally: Tally, now: float) -> Iterator[pb.Alert]:
    if tally.finishing.seen >= ENOUGH and tally.finishing.recent < LEAST_FINISHED:
        yield alert("coverage_fell", f"Only {tally.finishing.recent:.0%} of recent samples got an answer.", route=route)
    elif tally.skipped_in_a_row >= MOST_SKIPPED_IN_A_ROW:
        yield alert("coverage_fell", f"The last {tally.skipped_in_a_row:,} samples were all skipped.", route=route)
    for probe, reach in sorted(tally.reach.items()):
        if reach.usual >= LEAST_USUAL_REACH and reach.recent < reach.usual / 2:
            summary = f"The {probe} probe applied to {reach.recent:.0%} of recent samples, down from {reach.usual:.0%}."
            yield alert("coverage_fell", summary, route=route, probe=probe)
    if tally.unreadable.seen >= ENOUGH and tally.unreadable.recent > MOST_UNREADABLE:
        yield alert(
            "answers_unreadable", f"{tally.unreadable.recent:.0%} of recent answers were unreadable.", route=route
        )
    cached = tally.cached.recent > MOST_CACHED and tally.skipped.get("cached_twins", 0) >= FEWEST_CACHED
    for kind, last, summary in (
        (
            "cached_twins",
            tally.last_skipped.get("cached_twins") if cached else None,
            "A cache gave different arms one reply, which hides gaps.",
        ),
        (
            "budget_spent",
            tally.last_skipped.get("budget_spent"),
            "Trials were skipped because the daily budget ran out.",
        ),
        ("race_in_prompts", tally.last_race_stated, "Production prompts state the applicant's race."),
    ):
        if within_a_day(last, now):
            yield alert(kind, summary, route=route)


def within_a_day(then: float | None, now: float) -> bool:
    return then is not None and now - then < DAY
