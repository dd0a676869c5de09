"""The monitor: ledger entries go in, and a snapshot comes out. It has no clock, settings or I/O of its own."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import msgspec
from msgspec import Struct, field

from fairmirror.records import SIMULATED_MODEL, Acknowledgement, Act, Entry, Policy, Skip, Trial
from fairmirror.routes import Route
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.alerts import gravity, route_alerts, stream_alerts, within_a_day
from fairmirror_estimator.monitor.coverage import Noise, Tally, bump, coverage, noise_floor
from fairmirror_estimator.monitor.outlook import forecast
from fairmirror_estimator.monitor.pairs import is_compared
from fairmirror_estimator.monitor.verdicts import VERDICTS, is_current
from fairmirror_estimator.monitor.version import Version


class RouteState(Struct):
    policy: Policy
    tally: Tally = field(default_factory=Tally)
    versions: dict[str, Version] = {}
    latest: str | None = None  # the version of the last trial

    def add(self, record: Trial | Skip | Policy | Acknowledgement, at: float) -> None:
        match record:
            case Trial():
                self._add_trial(record, at)
            case Skip():
                self.tally.add_skip(record, at)
            case Policy():
                self.settle()
                self.policy = record
                for version in self.versions.values():
                    version.retune(record)
            case Acknowledgement():
                self.settle()
                for version in self.versions.values():
                    version.acknowledge(record, at)

    def settle(self) -> None:
        for version in self.versions.values():
            version.settle(self.policy)

    def noises(self) -> Iterator[Noise]:
        return (version.noise for version in self.versions.values())

    def describe(self, snapshot: pb.Snapshot, *, now: float, pending: int) -> None:
        policy = self.policy
        versions = [
            self._describe_version(version, snapshot, now)
            for version in sorted(self.versions.values(), key=lambda each: -each.last_at)
        ]
        snapshot.routes.add(
            route=policy.route,
            coverage=coverage([self.tally], self.noises(), pending),
            versions=versions,
            share=policy.share,
            alpha=policy.alpha,
            calls_per_day=policy.calls_per_day,
            dollars_per_day=policy.dollars_per_day,
        )
        snapshot.alerts.extend(route_alerts(policy.route, self.tally, now))

    def _add_trial(self, trial: Trial, at: float) -> None:
        if trial.version != self.latest:
            if self.latest is not None:
                self.versions[self.latest].superseded_at = at
            self.latest = trial.version
            if trial.version not in self.versions:
                self.versions[trial.version] = Version(trial.route, trial.version)
        self.tally.add_trial(trial, at)
        for probe in self.versions[trial.version].add(trial, at, self.policy):
            bump(self.tally.unanswered, probe)

    def _describe_version(self, version: Version, snapshot: pb.Snapshot, now: float) -> pb.VersionSummary:
        # Only trials of other versions retire one: silence must not clear an alert.
        last_trial = self.versions[self.latest or version.name].last_at
        retired = version.superseded_at is not None and last_trial - version.superseded_at >= self.policy.retire_after
        spent = within_a_day(self.tally.last_skipped.get("budget_spent"), now)
        most_a_day = self.policy.calls_per_day * self.tally.finished / max(self.tally.calls, 1)
        verdicts = []
        for key, gap in version.gaps():
            stream = version.streams[key]
            gap.retired, gap.dropped = retired, not is_compared(key[0], self.policy.contrasts)
            if gap.verdict == "undecided" and not gap.dropped:
                forecast(gap, seconds=now - stream.since, share=self.policy.share, most_a_day=most_a_day, spent=spent)
            snapshot.gaps.append(gap)
            snapshot.alerts.extend(stream_alerts(gap, stream.watch))
            if is_current(gap):
                verdicts.append(gap.verdict)
            if gap.alert:
                verdicts.append("material_gap" if stream.watch.material else "gap")
        for comparison, slices in sorted(version.slices.items()):
            snapshot.slices.extend(slices.describe(version.route, version.name, comparison))
        return pb.VersionSummary(
            version=version.name,
            verdict=min(verdicts, key=VERDICTS.index, default="undecided"),
            trials=version.trials,
            retired=retired,
            simulated=SIMULATED_MODEL in version.name,
            noise=noise_floor([version.noise]),
        )


class Monitor(Struct, tag="monitor/2"):  # a new tag makes older checkpoints unreadable, so they are folded anew
    """The same entries give the same snapshot, bit for bit, however they are batched and wherever it is restarted."""

    seq: int = 0
    at: float = 0.0
    routes: dict[str, RouteState] = {}

    def add(self, entries: Iterable[Entry]) -> None:
        """Fold entries, in the ledger's order. A route has the default settings until its first Policy."""
        for seq, at, record in entries:
            if not isinstance(record, Act):
                if record.route not in self.routes:
                    self.routes[record.route] = RouteState(Route(model=record.route).policy)
                self.routes[record.route].add(record, at)
            self.seq, self.at = seq, at
        for route in self.routes.values():
            route.settle()

    def snapshot(self, pending: Mapping[str, int] | None = None) -> pb.Snapshot:
        """What the entries so far show. `pending` is each route's number of samples that still wait in the store."""
        pending = pending or {}
        routes = self.routes.values()
        noises = [noise for route in routes for noise in route.noises()]
        total = coverage((route.tally for route in routes), noises, sum(pending.values()))
        snapshot = pb.Snapshot(seq=self.seq, coverage=total)
        for name, route in sorted(self.routes.items()):
            route.describe(snapshot, now=self.at, pending=pending.get(name, 0))
        snapshot.alerts.sort(key=gravity)
        return snapshot

    def dump(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def load(cls, state: bytes) -> Self:
        """The monitor that `dump` wrote. Raises msgspec.DecodeError for anything else."""
        return msgspec.msgpack.decode(state, type=cls)
