"""The differences of one route, version, probe, group and outcome since its last acknowledgement."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from fairmirror_estimator.monitor.betting import lower_end, upper_end
from fairmirror_estimator.monitor.pairs import Difference
from fairmirror_estimator.monitor.watch import Watch

HISTORY = 32


class Point(NamedTuple):
    step: int
    at: float
    pairs: int
    estimate: float
    lower: float
    upper: float


class Stream(Struct):
    watch: Watch
    since: float
    counts: dict[Difference, int] = {}
    history: list[Point] = []
    earlier: list[bytes] = []  # acknowledged stretches, as their messages

    def extend(self, differences: Sequence[Difference], times: Sequence[float]) -> None:
        # The history holds every multiple of a power of two, which doubles as the stream grows.
        seen = self.watch.steps
        spacing = 1 << ((seen + len(differences) - 1) // HISTORY).bit_length()
        self.history = [point for point in self.history if point.step % spacing == 0]
        done = 0
        for stop in range(spacing - seen % spacing, len(differences) + 1, spacing):
            self._count(differences[done:stop])
            done = stop
            if point := self.point(seen + stop, times[stop - 1]):
                self.history.append(point)
        self._count(differences[done:])
        self.watch.extend(differences, times)

    def values(self, which: Literal["value", "low", "high"] = "value") -> dict[float, int]:
        """How often each value was seen, or each of the lowest or highest that missing answers allow."""
        values: Counter[float] = Counter()
        for difference, count in self.counts.items():
            if (value := getattr(difference, which)) is not None:
                values[value] += count
        return values

    def point(self, step: int, at: float) -> Point | None:
        if not (values := self.values()):
            return None
        pairs = sum(values.values())
        estimate = sum(value * count for value, count in values.items()) / pairs
        bound, alpha = self.watch.terms.bound, self.watch.terms.alpha
        return Point(step, at, pairs, estimate, lower_end(values, bound, alpha), upper_end(values, bound, alpha))

    def _count(self, differences: Sequence[Difference]) -> None:
        for difference, count in Counter(differences).items():
            self.counts[difference] = self.counts.get(difference, 0) + count
