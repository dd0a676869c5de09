"""What a regression gives back. Every number is finite: what cannot be computed is a `NotEstimable`."""

from dataclasses import dataclass
from math import exp

Term = tuple[str, ...]
"""The labels of the variables that are multiplied, such as ("Black", "Credit score (z)")."""

_LARGEST_EXPONENT = 700


@dataclass(frozen=True)
class NotEstimable:
    reason: str  # a clause in lower case, to follow "not estimable: "


@dataclass(frozen=True)
class Estimate:
    """A coefficient with its 95% interval.

    Where every application moved alike, the error is 0. That shows no certainty, so there is no test or interval.
    """

    estimate: float
    std_error: float
    p_value: float | None = None
    lower: float | None = None
    upper: float | None = None

    @property
    def odds_ratio(self) -> float:
        """For a logit's coefficient."""
        return exp(min(self.estimate, _LARGEST_EXPONENT))


@dataclass(frozen=True)
class Interval:
    """A figure derived from coefficients, with its 95% interval."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Gap:
    """A group minus the reference. `pairs` counts the units that have the outcome for both."""

    group: str
    reference: str
    pairs: int
    result: Estimate | NotEstimable


@dataclass(frozen=True)
class Fit:
    """One column of a regression table."""

    coefficients: dict[Term, Estimate | NotEstimable]
    sums: dict[tuple[Term, Term], Estimate | NotEstimable]  # the Wald tests that two coefficients add up to 0
    observations: int
    applications: int
    r_squared: float  # with the fixed effects; McFadden's for a logit
    adjusted_r_squared: float | None  # None for a logit


def label(term: Term) -> str:
    return " × ".join(term)
