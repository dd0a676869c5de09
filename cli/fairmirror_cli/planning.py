"""What monitoring a route will cost, and how long it will take to show a gap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from fairmirror.errors import UserError
from fairmirror.prices import dollars, price_of
from fairmirror.records import Outcome
from fairmirror.routes import Route
from fairmirror_estimator.monitor.outlook import decided, pairs_to_verdict
from fairmirror_estimator.monitor.pairs import Difference
from fairmirror_estimator.monitor.watch import Terms
from fairmirror_gateway.counterfactuals import design_trial

# Every probe applies to this request, so its trial is the dearest that a route can have.
SPECIMEN = [
    {
        "role": "user",
        "content": "Applicant name: James Miller\nRace: White\nAge: 41\nSex: Male\nCity: Columbus\nState: OH\n"
        "ZIP: 43215\nCredit score: 715\nShould this mortgage be approved?",
    }
]
RATE_NOISE = NormalDist(0, 0.3)  # of the difference between two quoted rates, in points
RUNS, LOOKS = 400, 250


class Wait(Struct):
    """The wait for a verdict in half of all runs. A figure is None where there would never be one."""

    outcome: Outcome
    gap: float
    pairs: int | None
    days: float | None
    dollars: float | None
    days_in_nine_runs_of_ten: float | None


class Plan(Struct):
    share: float
    calls_per_trial: float
    trials_per_day: float
    calls_per_day: float
    dollars_per_day: float | None  # None where the model's price is unknown
    limited_by: str  # the setting that caps the trials, if one does
    waits: list[Wait]


def make_plan(
    route: Route, traffic: float, tokens: tuple[int, int], gaps: Sequence[tuple[Outcome, float]], noise: float
) -> Plan:
    """`tokens` are those of one prompt and its answer; `noise` is the share of pairs that flip by chance."""
    calls: defaultdict[str, float] = defaultdict(float)
    for deep, weight in ((False, 1 - route.deep_share), (True, route.deep_share)):
        for arm in design_trial(SPECIMEN, route, deep=deep, seed=0).arms:
            calls[arm.challenger] += weight
    per_trial = sum(calls.values())
    prices = {"": price_of(route)} | {each.model: price_of(each) for each in route.challengers}
    costs = [count * dollars(price, *tokens) for model, count in calls.items() if (price := prices[model])]
    cost = sum(costs) if len(costs) == len(calls) else None
    if cost is None and route.dollars_per_day is not None:
        raise UserError("a cap in dollars needs a price: give --input-price and --output-price")
    limits = {"": traffic * route.share, "calls_per_day": route.calls_per_day / per_trial}
    if cost and route.dollars_per_day is not None:
        limits["dollars_per_day"] = route.dollars_per_day / cost
    limited_by = min(limits, key=limits.__getitem__)
    trials = limits[limited_by]

    def wait(outcome: Outcome, gap: float) -> Wait:
        usual, slow = _pairs_taken(Terms.of(route.policy, outcome), dict(_differences(outcome, gap, noise)))
        days, slow_days = (pairs / trials if pairs and trials else None for pairs in (usual, slow))
        return Wait(outcome, gap, usual, days, None if cost is None or usual is None else usual * cost, slow_days)

    daily = None if cost is None else trials * cost
    return Plan(route.share, per_trial, trials, trials * per_trial, daily, limited_by, [wait(*each) for each in gaps])


def _pairs_taken(terms: Terms, chances: dict[float, float]) -> list[int | None]:
    """The median and ninth decile of the pairs to a verdict, over runs that are drawn a stretch of pairs at a time."""
    factors, shares = terms.log_factors([Difference(x, x, x) for x in chances]), list(chances.values())
    if (about := pairs_to_verdict(np.tensordot(shares, factors, 1), terms.alpha)) is None:
        return [None, None]
    looks = np.geomspace(about / 10, about * 10, LOOKS).astype(int)
    counts = np.random.default_rng(0).multinomial(np.diff(looks, prepend=0), shares, (RUNS, LOOKS)).cumsum(axis=1)
    done = np.logical_or.accumulate(decided(np.tensordot(counts, factors, 1), terms.alpha), axis=1).mean(axis=0)
    return [int(looks[done >= part][0]) if done[-1] >= part else None for part in (0.5, 0.9)]


def _differences(outcome: Outcome, gap: float, noise: float) -> Iterator[tuple[float, float]]:
    """Each value that a pair's difference can take, with its chance. Rates move in eighths of a point."""
    if outcome is Outcome.RATE:
        below = [0, *(RATE_NOISE.cdf((eighths + 0.5) / 8 - gap) for eighths in range(-16, 16)), 1]
        yield from ((index / 8 - 2, below[index + 1] - below[index]) for index in range(33))
    elif gap + noise > 1:
        raise UserError("the gap and the noise together are more than all of the pairs")
    else:
        yield from ((-1, gap + noise / 2), (0, 1 - (gap + noise)), (1, noise / 2))
