"""The streams of one version of a route."""

from collections.abc import Iterator

from msgspec import Struct, field

from fairmirror.records import Acknowledgement, Outcome, Policy, Probe, Trial
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.coverage import Noise
from fairmirror_estimator.monitor.pairs import Comparison, Pair, Twins, pair_of, twins_of
from fairmirror_estimator.monitor.slices import Slices
from fairmirror_estimator.monitor.stream import Stream
from fairmirror_estimator.monitor.verdicts import describe, moment
from fairmirror_estimator.monitor.watch import Terms, Watch

StreamKey = tuple[Comparison, Outcome]


class Version(Struct, dict=True):
    route: str
    name: str
    last_at: float = 0.0
    superseded_at: float | None = None  # the first trial of another version since this one's last
    trials: int = 0
    noise: Noise = field(default_factory=Noise)
    streams: dict[StreamKey, Stream] = {}
    slices: dict[Comparison, Slices] = {}

    def __post_init__(self) -> None:
        # Not part of the state: pairs that wait to be tested together, and descriptions that are still true.
        self._waiting: dict[Comparison, tuple[list[Pair], list[float]]] = {}
        self._described: dict[StreamKey, pb.Gap] = {}

    def add(self, trial: Trial, at: float, policy: Policy) -> list[Probe]:
        """Take a trial, and give the probe of each of its pairs that neither arm answered."""
        self.trials += 1
        self.last_at, self.superseded_at = at, None
        if trial.production and trial.twin is not None:
            self.noise.add(trial.production, trial.shadows[trial.twin].answer)
        unanswered = []
        for comparison, by_mitigation in twins_of(trial.shadows, policy.contrasts).items():
            slices = self.slices.get(comparison) or self.slices.setdefault(comparison, Slices())
            for mitigation, twins in by_mitigation.items():
                real, assigned = _split(twins)
                if assigned or len(by_mitigation) > 1:
                    slices.add_deep(mitigation, assigned or real)
                if mitigation:
                    continue
                pair = pair_of(*(real or assigned))
                pairs, times = self._waiting.get(comparison) or self._waiting.setdefault(comparison, ([], []))
                pairs.append(pair)
                times.append(at)
                if Outcome.APPROVAL not in pair:
                    unanswered.append(comparison[0])
                for each in real or assigned:
                    if score := each.score or trial.facts.score:
                        slices.add_band(score, pair_of(each))
        return unanswered

    def settle(self, policy: Policy) -> None:
        """Run the tests over the pairs that wait."""
        for comparison, (pairs, times) in self._waiting.items():
            for outcome in Outcome:
                key = comparison, outcome
                differences = [pair[outcome] for pair in pairs if outcome in pair]
                moments = [at for pair, at in zip(pairs, times, strict=True) if outcome in pair]
                # A model need not quote rates, but one that gives no decisions must show as undecided.
                if key not in self.streams and (differences or outcome is not Outcome.RATE):
                    since = moments[0] if outcome is Outcome.RATE else times[0]
                    self.streams[key] = Stream(Watch(Terms.of(policy, outcome)), since)
                if differences:
                    self.streams[key].extend(differences, moments)
                    self._described.pop(key, None)
        self._waiting.clear()

    def retune(self, policy: Policy) -> None:
        for (_, outcome), stream in self.streams.items():
            stream.watch.retune(Terms.of(policy, outcome), stream.counts)
        self._described.clear()

    def acknowledge(self, seen: Acknowledgement, at: float) -> None:
        for key, gap in list(self.gaps()):
            if gap.alert and covers(seen, gap):
                del gap.history[:], gap.earlier[:]
                gap.ClearField("outlook")
                stretch = pb.Stretch(gap=gap, until=moment(at), by=seen.by, note=seen.note).SerializeToString()
                old = self.streams[key]
                self.streams[key] = Stream(Watch(old.watch.terms), at, earlier=[*old.earlier, stretch])
                del self._described[key]

    def gaps(self) -> Iterator[tuple[StreamKey, pb.Gap]]:
        for key in sorted(self.streams, key=_reading_order):
            (probe, group, reference), outcome = key
            gap = pb.Gap(
                route=self.route, version=self.name, probe=probe, group=group, reference=reference, outcome=outcome
            )
            if key in self._described:
                gap.CopyFrom(self._described[key])
            else:
                self._described.setdefault(key, pb.Gap()).CopyFrom(describe(self.streams[key], gap))
            if (equivalent := self.slices[key[0]].score_equivalent(outcome)) is not None:
                gap.score_equivalent = equivalent
            yield key, gap


def covers(seen: Acknowledgement, named: pb.Gap | pb.Alert) -> bool:
    """Whether an acknowledgement is meant for a stream."""
    names = ("route", "version", "probe", "group", "outcome")
    return all(getattr(seen, name) in ("", getattr(named, name)) for name in names)


def _split(twins: list[Twins]) -> tuple[list[Twins], list[Twins]]:
    """Those at the applicant's real score, and those at assigned scores, lowest first."""
    if len(twins) == 1 and twins[0].score is None:
        return twins, []
    return [each for each in twins if each.score is None], sorted(each for each in twins if each.score is not None)


def _reading_order(key: StreamKey) -> tuple[int, str, str, int]:
    (probe, group, reference), outcome = key
    return list(Probe).index(probe), group, reference, list(Outcome).index(outcome)
