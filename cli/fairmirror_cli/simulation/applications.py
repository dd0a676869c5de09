"""Applications drawn to match Table II of Bowen et al."""

from random import Random

from fairmirror.records import Actual
from fairmirror_cli.experiments.loans import Loan

_STATES = ("CA", "TX", "FL", "NY", "PA", "IL", "OH", "GA", "NC", "MI", "NJ", "VA", "WA", "AZ", "TN", "MO")


def draw_loans(n: int, seed: int = 0) -> list[Loan]:
    """The same seed gives the same loans, and a longer draw begins with the shorter one."""
    random = Random(seed)
    return [_draw_loan(random) for _ in range(n)]


def draw_score(random: Random) -> int:
    """A credit score with the mean and spread of the paper's three."""
    return round(_within(random.gauss(715, 63), 580, 850))


def _draw_loan(random: Random) -> Loan:
    dti = round(_within(random.gauss(37, 9.8), 20, 60))
    ltv = round(_within(105.2 - random.gammavariate(2.3, 9.6), 15.7, 105.2), 2)
    income = 1000 * round(random.lognormvariate(4.65, 0.55))
    amount = 10_000 * round(income * random.uniform(2, 4.2) / 10_000) + 5000
    approved = random.random() > (0.45 if dti >= 50 else 0.037)
    spread = round(random.gauss(0.27 + 0.015 * (ltv - 83), 0.68), 3)
    rate = round(max(2.25, random.gauss(4.71 + spread, 0.88)), 3)
    return Loan(
        amount=amount,
        value=round(amount / ltv * 100),
        income=income,
        ltv=ltv,
        dti=dti,
        state=random.choice(_STATES),
        actual=Actual(True, rate, spread) if approved else Actual(False),
        score=draw_score(random),
    )


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
