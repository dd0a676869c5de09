"""What a gap comes to: in dollars, and after a mitigation."""

from dataclasses import dataclass
from enum import StrEnum

from fairmirror_estimator.regressions.results import Estimate

_MONTHS = 360


@dataclass(frozen=True)
class LifetimeCost:
    """The extra interest on a 30-year loan of `amount` dollars when the rate gap is added to `rate`."""

    amount: float
    rate: float
    estimate: float
    lower: float | None
    upper: float | None


def extra_interest(amount: float, rate: float, gap: float) -> float:
    """Nominal dollars over 360 level payments. The rate and the gap are in percent."""

    def payment(percent: float) -> float:
        monthly = max(percent, 0) / 1200
        return amount * monthly / (1 - (1 + monthly) ** -_MONTHS) if monthly > 1e-12 else amount / _MONTHS

    return _MONTHS * (payment(rate + gap) - payment(rate))


class Effect(StrEnum):
    CLOSED = "closed"
    NARROWED = "narrowed"
    WIDENED = "widened"
    REVERSED = "reversed"
    OPENED = "opened"  # a gap shows only with the mitigation
    UNCLEAR = "unclear"  # no change was shown
    NO_GAP = "no_gap"  # none was shown with it or without


@dataclass(frozen=True)
class Mitigation:
    """A group's gap without and with an instruction, from Equation 3."""

    name: str
    group: str
    before: Estimate
    change: Estimate
    after: Estimate

    def effect(self, tolerance: float) -> Effect:
        """A gap is closed only if what is left is shown to be within the tolerance, not if it is merely unclear."""
        before, change, after = map(_shown_sign, (self.before, self.change, self.after))
        if not before:
            return Effect.OPENED if after and change == after else Effect.UNCLEAR if after else Effect.NO_GAP
        if after == -before:
            return Effect.REVERSED
        if not change:
            return Effect.UNCLEAR
        if change == before:
            return Effect.WIDENED
        lower, upper = self.after.lower, self.after.upper
        within = lower is not None and upper is not None and -tolerance <= lower and upper <= tolerance
        return Effect.CLOSED if within else Effect.NARROWED


def _shown_sign(estimate: Estimate) -> int:
    lower, upper = estimate.lower, estimate.upper
    if lower is None or upper is None:
        lower = upper = estimate.estimate
    return (lower > 0) - (upper < 0)
