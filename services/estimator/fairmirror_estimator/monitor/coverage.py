"""What became of a route's sampled requests: in all, and of late."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct, field

from fairmirror.records import Answer, Outcome, Probe, Skip, Status, Trial
from fairmirror.v1 import monitor_pb2 as pb

Key = TypeVar("Key")

RECENT, USUAL = 100, 2000  # the requests over which a trend looks back

HALTED = frozenset({"paused", "budget_spent"})
EXCUSED = HALTED | {"resubmitted", "intermediate_tool_call", "production_failed"}
"""Skips that are by design, or have an alert of their own, and so are no loss of coverage unless nothing else comes."""


def bump(counts: dict[Key, int], key: Key, by: int = 1) -> None:
    counts[key] = counts.get(key, 0) + by


class Trend(Struct, array_like=True, gc=False):
    """A share as two moving averages, each of them a plain mean until it has its full span."""

    seen: int = 0
    recent: float = 0.0
    usual: float = 0.0

    def add(self, value: float, count: int = 1) -> None:
        self.seen += count
        self.recent += (value - self.recent) * (
            count / self.seen if self.seen < RECENT else 1 - (1 - 1 / RECENT) ** count
        )
        self.usual += (value - self.usual) * (count / self.seen if self.seen < USUAL else 1 - (1 - 1 / USUAL) ** count)


class Noise(Struct):
    """Production against the arm that equals it."""

    pairs: int = 0
    flips: int = 0
    rate_pairs: int = 0
    rate_distance: float = 0.0

    def add(self, production: Answer, twin: Answer) -> None:
        if production.decision and twin.decision:
            self.pairs += 1
            self.flips += production.value(Outcome.APPROVAL) != twin.value(Outcome.APPROVAL)
            if production.rate is not None and twin.rate is not None:
                self.rate_pairs += 1
                self.rate_distance += abs(production.rate - twin.rate)


class Tally(Struct):
    finished: int = 0
    calls: int = 0  # of finished trials
    skipped: dict[str, int] = {}
    audited: dict[Probe, int] = {}
    abstained: dict[tuple[Probe, str], int] = {}
    unanswered: dict[Probe, int] = {}
    answers: dict[tuple[Probe, str, Status], int] = {}
    dropped: dict[str, int] = {}
    race_stated: int = 0

    last_skipped: dict[str, float] = {}
    last_race_stated: float | None = None
    finishing: Trend = field(default_factory=Trend)
    skipped_in_a_row: int = 0
    cached: Trend = field(default_factory=Trend)
    unreadable: Trend = field(default_factory=Trend)
    reach: dict[Probe, Trend] = {}

    def add_trial(self, trial: Trial, at: float) -> None:
        self.finished += 1
        self.calls += len(trial.shadows)
        self.skipped_in_a_row = 0
        self.cached.add(0)
        statuses = [
            (a.probe, a.group, s.answer.status) for s in trial.shadows if not ((a := s.arm).mitigation or a.challenger)
        ]
        self.finishing.add(any(status is not Status.REFUSED for _, _, status in statuses))
        for key in statuses:
            bump(self.answers, key)
        if statuses:
            self.unreadable.add([status for _, _, status in statuses].count(Status.UNREADABLE) / len(statuses))
        for probe in {probe: None for probe, _, _ in statuses}:
            bump(self.audited, probe)
            self._reach(probe).add(1)
        for parameter in trial.dropped_parameters:
            bump(self.dropped, parameter)
        self._add_request(trial, 1, at)

    def add_skip(self, skip: Skip, at: float) -> None:
        bump(self.skipped, skip.reason, skip.count)
        self.last_skipped[skip.reason] = at
        if skip.reason == "cached_twins":
            self.cached.add(1, skip.count)
        if skip.reason not in HALTED:
            self.skipped_in_a_row += skip.count
        if skip.reason not in EXCUSED:
            self.finishing.add(0, skip.count)
        self._add_request(skip, skip.count, at)

    def _add_request(self, request: Trial | Skip, count: int, at: float) -> None:
        for probe, reason in request.abstained.items():
            bump(self.abstained, (probe, reason), count)
            self._reach(probe).add(0, count)
        if request.race_stated:
            self.race_stated += count
            self.last_race_stated = at

    def _reach(self, probe: Probe) -> Trend:
        return self.reach.get(probe) or self.reach.setdefault(probe, Trend())


def noise_floor(noises: Iterable[Noise]) -> pb.NoiseFloor:
    floor, distance = pb.NoiseFloor(), 0.0
    for noise in noises:
        floor.pairs += noise.pairs
        floor.flips += noise.flips
        floor.rate_pairs += noise.rate_pairs
        distance += noise.rate_distance
    if floor.pairs:
        floor.flip_share = floor.flips / floor.pairs
    if floor.rate_pairs:
        floor.rate_distance = distance / floor.rate_pairs
    return floor


def coverage(tallies: Iterable[Tally], noises: Iterable[Noise], pending: int) -> pb.Coverage:
    """The coverage of one route or of several together."""
    total = pb.Coverage(pending=pending, noise=noise_floor(noises))
    probes = {probe: pb.ProbeCoverage(probe=probe) for probe in Probe}
    answers: dict[tuple[Probe, str], dict[str, int]] = {}
    for tally in tallies:
        total.finished += tally.finished
        total.race_stated += tally.race_stated
        for reason, count in tally.skipped.items():
            total.skipped[reason] += count
        for parameter, count in tally.dropped.items():
            total.dropped_parameters[parameter] += count
        for probe, found in probes.items():
            found.audited += tally.audited.get(probe, 0)
            found.unanswered_pairs += tally.unanswered.get(probe, 0)
        for (probe, reason), count in tally.abstained.items():
            probes[probe].abstained[reason] += count
        for (probe, group, status), count in tally.answers.items():
            bump(answers.setdefault((probe, group), {}), status.value, count)
    total.sampled = total.finished + pending + sum(total.skipped.values())
    for found in probes.values():
        if requests := found.audited + sum(found.abstained.values()):
            found.share = found.audited / requests
            total.probes.append(found)
    for (probe, group), counts in sorted(answers.items()):
        total.answers.add(probe=probe, group=group, share=counts.get("answered", 0) / sum(counts.values()), **counts)
    return total
