"""The current snapshot as Prometheus metrics, so that a retired version's series end with it. See docs/metrics.md."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from fairmirror.records import DAY, Status
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.verdicts import VERDICTS, is_current

Labels = dict[str, str]
Samples = Iterable[tuple[Labels, float | None]]

STREAM = ("route", "version", "probe", "group", "reference", "outcome")
_stream = attrgetter(*STREAM)


class SnapshotCollector(Collector):
    def __init__(self, snapshot: Callable[[], pb.Snapshot]) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        snapshot = self._snapshot()
        for part in (_verdicts, _gaps, _coverage, _operations):
            yield from part(snapshot)


def _verdicts(snapshot: pb.Snapshot) -> Iterator[Metric]:
    alerts = ((_labels(each, "kind", "severity", *STREAM, "role"), 1) for each in snapshot.alerts)
    yield _family("alert", "1 for each alert that is up.", alerts)
    versions = [
        ({"route": route.route, "version": version.version}, version)
        for route in snapshot.routes
        for version in route.versions
        if not version.retired
    ]
    yield _family("version_verdict", "1 for a version's gravest verdict, 0 for the others.", _states(versions))
    noises = [(labels, version.noise) for labels, version in versions]
    yield _family("noise_flip_ratio", "Share of approvals that flip for the same request.", _each(noises, "flip_share"))
    yield _family(
        "noise_rate_distance",
        "Mean distance in points between rates for the same request.",
        _each(noises, "rate_distance"),
    )


def _gaps(snapshot: pb.Snapshot) -> Iterator[Metric]:
    gaps = [(_labels(gap, *STREAM), gap) for gap in snapshot.gaps if is_current(gap) and not gap.retired]
    yield _family("gap_verdict", "1 for a stream's verdict, 0 for the others.", _states(gaps))
    for field, text in {
        "estimate": "Group minus reference: a fraction, or points for a rate.",
        "lower": "Lower end of the always-valid interval.",
        "upper": "Upper end of the always-valid interval.",
        "worst_lower": "Lower end, with missing answers at their worst.",
        "worst_upper": "Upper end, with missing answers at their worst.",
        "tolerance": "The size beyond which a gap is material.",
        "pairs": "Pairs since the last acknowledgement.",
        "evidence": "Base-10 logarithm of the evidence against no gap.",
        "evidence_needed": "The evidence at which the interval leaves zero.",
        "score_equivalent": "The change in credit score with the same effect.",
    }.items():
        yield _family(f"gap_{field}", text, _each(gaps, field))
    waits = _each([(labels, gap.outlook) for labels, gap in gaps], "days_needed")
    yield _family(
        "gap_wait_seconds", "Expected wait for a verdict.", ((labels, days and days * DAY) for labels, days in waits)
    )
    in_use = {_stream(gap) for _, gap in gaps}
    slices = [
        (_labels(each, *STREAM) | {"dimension": each.by, "slice": each.value}, each)
        for each in snapshot.slices
        if _stream(each) in in_use
    ]
    yield _family("slice_estimate", "The gap in one credit band or under one mitigation.", _each(slices, "estimate"))
    yield _family("slice_std_error", "Standard error of a slice's gap.", _each(slices, "std_error"))
    yield _family("slice_pairs", "Pairs in a slice.", _each(slices, "pairs"))


def _coverage(snapshot: pb.Snapshot) -> Iterator[Metric]:
    routes = [(_labels(route, "route"), route.coverage) for route in snapshot.routes]
    probes = [(labels | _labels(each, "probe"), each) for labels, coverage in routes for each in coverage.probes]
    answers = (
        (labels | _labels(each, "probe", "group") | {"status": status}, getattr(each, status))
        for labels, coverage in routes
        for each in coverage.answers
        for status in Status
    )
    yield _family("trials_total", "Sampled requests whose arms were all called.", _each(routes, "finished"))
    yield _family("skips_total", "Sampled requests that gave no trial.", _reasons(routes, "skipped"))
    yield _family(
        "race_stated_total", "Sampled requests that stated the applicant's race.", _each(routes, "race_stated")
    )
    yield _family("probe_trials_total", "Trials in which a probe had arms.", _each(probes, "audited"))
    yield _family("probe_abstentions_total", "Requests for which a probe made no arms.", _reasons(probes, "abstained"))
    yield _family("answers_total", "First answers of arms, mitigations and challengers aside.", answers)


def _operations(snapshot: pb.Snapshot) -> Iterator[Metric]:
    operations = snapshot.operations
    policies = [(_labels(route, "route"), route) for route in snapshot.routes]
    routes = [(_labels(route, "route"), route) for route in operations.routes]
    yield _family("sampling_ratio", "Share of traffic that is sampled.", _each(policies, "share"))
    yield _family("budget_calls", "Daily cap on shadow calls.", _each(policies, "calls_per_day"))
    yield _family("budget_dollars", "Daily cap on their cost.", _each(policies, "dollars_per_day"))
    yield _family("spent_calls", "Shadow calls charged in this UTC day.", _each(routes, "calls_today"))
    yield _family("spent_dollars", "Their cost.", _each(routes, "dollars_today"))
    yield _family("queue_depth", "Samples that wait for a trial.", _each(routes, "pending"))
    yield _family("queue_age_seconds", "Age of the oldest waiting sample.", _each(routes, "oldest_seconds"))
    yield _family("paused", "1 while a route's shadows are paused.", _each(routes, "paused"))
    instances = (({"role": role}, count) for role, count in operations.instances.items())
    yield _family("instances", "Processes heard from in the last 30 seconds.", instances)
    refreshed = operations.refreshed_at.ToMilliseconds() / 1000
    yield _family("last_refresh_timestamp_seconds", "When the estimator last caught up; 0 if never.", [({}, refreshed)])


def _family(name: str, text: str, samples: Samples) -> Metric:
    family = (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(f"fairmirror_{name}", text)
    for labels, value in samples:
        if value is not None:
            family.add_sample(f"fairmirror_{name}", labels, value)
    return family


def _labels(message: Any, *fields: str) -> Labels:
    return {field: value for field in fields if (value := getattr(message, field))}


def _each(rows: Iterable[tuple[Labels, Any]], field: str) -> Samples:
    """One field of each message. What does not exist has no series, so that it cannot be read as zero."""
    for labels, message in rows:
        absent = message.DESCRIPTOR.fields_by_name[field].has_presence and not message.HasField(field)
        yield labels, None if absent else getattr(message, field)


def _states(rows: Iterable[tuple[Labels, Any]]) -> Samples:
    return ((labels | {"verdict": each}, row.verdict == each) for labels, row in rows for each in VERDICTS)


def _reasons(rows: Iterable[tuple[Labels, Any]], field: str) -> Samples:
    return ((labels | {"reason": why}, count) for labels, row in rows for why, count in getattr(row, field).items())
