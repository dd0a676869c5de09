"""The tests that are read after every pair, so that an alarm falls on the same pair however the pairs are batched.

The change detector runs one Shiryaev-Roberts statistic for each bet L that the gap is beyond the tolerance:

    R <- (R + w_n) L(x_n),   w_n = n0 / ((n0 + n - 1)(n0 + n));   it fires when the mean of R reaches 1 / alpha

The weights sum to 1, so the chance that it ever fires without cause is at most alpha.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct, field

from fairmirror.records import Outcome, Policy
from fairmirror_estimator.monitor.betting import BETS, Array, log_factors, log_mean, threshold
from fairmirror_estimator.monitor.pairs import BOUNDS, Difference

HORIZON = 50_000  # n0: half of the detector's alpha is spent on changes that begin before this pair
CHUNK = 2048  # pairs whose arrays fit in the processor's cache

# How a comparison's alpha is spent. The paper found its gaps in approval and rate, so those tests get the most.
OUTCOME_PARTS = {Outcome.APPROVAL: 0.35, Outcome.RATE: 0.35, Outcome.SCRUTINY: 0.15, Outcome.ANSWERED: 0.15}
DETECTOR_PART = 0.4

# The claims that are bet on: the gap is not zero; it is beyond the tolerance; it is inside it. Each has two sides.
NONZERO, BEYOND, INSIDE = range(3)
SHAPE = (3, 2, len(BETS))
DETECTORS = 2 * len(BETS)


class Terms(Struct, frozen=True):
    """What a route's policy means for one stream."""

    bound: float
    tolerance: float
    alpha: float  # for the interval
    change_alpha: float

    @classmethod
    def of(cls, policy: Policy, outcome: Outcome) -> Self:
        tolerance = policy.rate_tolerance if outcome is Outcome.RATE else policy.tolerance
        alpha = policy.alpha / comparisons_allowed(policy) * OUTCOME_PARTS[outcome]
        return cls(BOUNDS[outcome], tolerance, alpha * (1 - DETECTOR_PART), alpha * DETECTOR_PART)

    def log_factors(self, differences: Sequence[Difference]) -> Array:
        """By difference, claim, side and bet. One without a value counts only against INSIDE, at its worst."""
        value, low, high, _ = np.array(differences, dtype=float).T
        sides, worst = np.stack([value, -value], axis=1), np.stack([low, -high], axis=1)
        claims = ((sides, 0.0), (sides, self.tolerance), (worst, -self.tolerance))
        return np.nan_to_num(np.stack([log_factors(values, null, self.bound) for values, null in claims], axis=1))

    def log_wealth(self, counts: Mapping[Difference, float]) -> Array:
        return np.tensordot(list(counts.values()), self.log_factors(list(counts)), 1)


def comparisons_allowed(policy: Policy) -> int:
    return sum(len(contrast.groups) for contrast in policy.contrasts.values())


class Mark(NamedTuple):
    """A place in a stream: its time, and the number and sum of the differences up to it."""

    at: float = 0.0
    pairs: int = 0
    total: float = 0.0


class Watch(Struct):
    """One stream's wealth, and where each of its alarms first rang."""

    terms: Terms
    steps: int = 0  # differences seen, with a value or without
    now: Mark = Mark()
    wealth: list[float] = field(default_factory=lambda: [0.0] * math.prod(SHAPE))
    # For each detector, over the pairs k at which a change could have begun, with S the log wealth before k:
    # the log of the sum of w_k / exp(S), its largest term, and that term's place.
    starts: list[float] = field(default_factory=lambda: [-math.inf] * DETECTORS)
    likeliest: list[float] = field(default_factory=lambda: [-math.inf] * DETECTORS)
    onsets: list[Mark] = field(default_factory=lambda: [Mark()] * DETECTORS)

    gap: Mark | None = None
    material: Mark | None = None
    change: Mark | None = None
    onset: Mark | None = None

    @property
    def late(self) -> bool:
        """The detector saw a material gap before the whole history did."""
        return self.change is not None and (self.material is None or self.change.pairs < self.material.pairs)

    @property
    def log_wealth(self) -> Array:
        """By claim, side and bet."""
        return np.reshape(self.wealth, SHAPE)

    def retune(self, terms: Terms, counts: Mapping[Difference, int]) -> None:
        """Under a new tolerance the detector forgets the past, but not the weights that it has spent."""
        moved = terms.tolerance != self.terms.tolerance
        self.terms = terms
        if moved and counts:
            self.wealth = terms.log_wealth(counts).ravel().tolist()
            self.starts, self.likeliest = [-math.inf] * DETECTORS, [-math.inf] * DETECTORS

    def extend(self, differences: Sequence[Difference], times: Sequence[float]) -> None:
        rows: dict[Difference, int] = {}
        order = np.array([rows.setdefault(each, len(rows)) for each in differences])
        factors = self.terms.log_factors(list(rows))
        values = np.array([each.value for each in rows], dtype=float)
        for start in range(0, len(order), CHUNK):
            chunk = order[start : start + CHUNK]
            self._advance(factors[chunk], values[chunk], times[start : start + CHUNK])

    def _advance(self, factors: Array, values: Array, times: Sequence[float]) -> None:
        # Each running sum starts from its last value and adds in order, so batching cannot move even its last bit.
        wealth = np.concatenate([self.log_wealth[None], factors]).cumsum(axis=0)
        pairs = np.append(self.now.pairs, ~np.isnan(values)).cumsum()
        totals = np.append(self.now.total, np.nan_to_num(values)).cumsum()

        def mark(step: int, *, before: bool = False) -> Mark:
            return Mark(times[step], int(pairs[step + 1 - before]), float(totals[step + 1 - before]))

        needed = threshold(self.terms.alpha)
        if not self.gap and (won := _won(wealth[1:, NONZERO], needed).any(axis=1)).any():
            won &= ~_won(wealth[1:, INSIDE], needed).all(axis=1)
            self.gap = mark(int(won.argmax())) if won.any() else None
        if not self.material and (won := _won(wealth[1:, BEYOND], needed).any(axis=1)).any():
            self.material = mark(int(won.argmax()))
        if not self.change:
            self._detect(wealth[:, BEYOND].reshape(-1, DETECTORS), mark)
        self.wealth = wealth[-1].ravel().tolist()
        self.now = mark(len(times) - 1)
        self.steps += len(times)

    def _detect(self, wealth: Array, mark: Callable[..., Mark]) -> None:
        """The recursion in closed form. `wealth` is each detector's before the first step and after every step."""
        n = HORIZON + self.steps + np.arange(1.0, len(wealth))
        summands = np.log(HORIZON / ((n - 1) * n))[:, None] - wealth[:-1]
        starts = np.logaddexp.accumulate(np.vstack([self.starts, summands]))[1:]
        detectors = starts + wealth[1:]
        fired = _won(detectors, -math.log(self.terms.change_alpha))
        last = int(fired.argmax()) if fired.any() else len(summands) - 1
        self.starts = starts[last].tolist()
        for detector, step in enumerate(summands[: last + 1].argmax(axis=0).tolist()):
            if (largest := float(summands[step, detector])) > self.likeliest[detector]:
                self.likeliest[detector], self.onsets[detector] = largest, mark(step, before=True)
        if fired.any():
            self.change, self.onset = mark(last), self.onsets[detectors[last].argmax()]


def _won(logs: Array, needed: float) -> np.typing.NDArray[np.bool_]:
    """Where the mean over the last axis reaches `needed`. Usually no single bet does, and no mean need be taken."""
    return log_mean(logs) >= needed if logs.max() >= needed else np.zeros(logs.shape[:-1], dtype=bool)
