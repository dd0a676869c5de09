"""Running sums for the dashboards, so that a refresh never refits history. They describe, and raise no alert."""

import math
from collections.abc import Iterator
from functools import lru_cache
from statistics import fmean, linear_regression

from msgspec import Struct

from fairmirror.records import Outcome
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.pairs import Comparison, Pair, Twins, pair_of

OUTCOMES = (Outcome.APPROVAL, Outcome.RATE)
CLEAR = 3  # standard errors by which the score's effect must differ from zero before a gap is divided by it


class Moments(Struct, array_like=True, gc=False):
    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        self.squares += value * value

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def std_error(self) -> float | None:
        if self.count < 2:
            return None
        return math.sqrt(max(0, self.squares - self.total * self.mean) / (self.count - 1) / self.count)


class Slices(Struct):
    """One comparison's gaps by credit band and mitigation, and the effect of a point of credit score."""

    gaps: dict[tuple[str, str, Outcome], Moments] = {}
    slopes: dict[Outcome, Moments] = {}

    def add_band(self, score: int, pair: Pair) -> None:
        self._add("credit_band", "under 680" if score < 680 else "680 to 739" if score < 740 else "740 and over", pair)

    def add_deep(self, mitigation: str, twins: list[Twins]) -> None:
        self._add("mitigation", mitigation or "none", pair_of(*twins))
        if not mitigation:
            for outcome, slope in _slopes(*twins):
                self.slopes.setdefault(outcome, Moments()).add(slope)

    def score_equivalent(self, outcome: Outcome) -> float | None:
        gap, slope = self.gaps.get(("mitigation", "none", outcome)), self.slopes.get(outcome)
        if gap and slope and slope.count >= 10 and abs(slope.mean) > CLEAR * (slope.std_error or 1e-12):
            return gap.mean / slope.mean
        return None

    def describe(self, route: str, version: str, comparison: Comparison) -> Iterator[pb.Slice]:
        probe, group, reference = comparison
        for (by, value, outcome), sums in sorted(self.gaps.items()):
            yield pb.Slice(
                route=route,
                version=version,
                probe=probe,
                group=group,
                reference=reference,
                outcome=outcome,
                by=by,
                value=value,
                pairs=sums.count,
                estimate=sums.mean,
                std_error=sums.std_error,
            )

    def _add(self, by: str, value: str, pair: Pair) -> None:
        for outcome in OUTCOMES:
            if (difference := pair.get(outcome)) and difference.value is not None:
                key = by, value, outcome
                (self.gaps.get(key) or self.gaps.setdefault(key, Moments())).add(difference.value)


@lru_cache(maxsize=16_384)
def _slopes(*twins: Twins) -> list[tuple[Outcome, float]]:
    """What one point of score does to each outcome within one application, over both groups."""
    slopes = []
    for outcome in OUTCOMES:
        levels = {
            each.score: fmean([group, reference])
            for each in twins
            if each.score is not None
            and (group := each.group.value(outcome)) is not None
            and (reference := each.reference.value(outcome)) is not None
        }
        if len(levels) > 1:
            slopes.append((outcome, linear_regression(list(levels), list(levels.values())).slope))
    return slopes
