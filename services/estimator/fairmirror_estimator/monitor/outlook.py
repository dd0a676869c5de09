"""How long a verdict takes. Each bet's log wealth grows in proportion to the pairs, so it can be run forward."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from fairmirror.records import DAY
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor.betting import Array, log_mean, threshold
from fairmirror_estimator.monitor.watch import INSIDE, NONZERO

PATIENCE = 7  # days: a suggested share aims to settle the question within this time
MOST_PAIRS = 10**9


def decided(log_wealth: Array, alpha: float) -> NDArray[np.bool_]:
    """Where a wealth, whose last axes are claim, side and bet, gives a verdict."""
    won = log_mean(log_wealth) >= threshold(alpha)
    return np.asarray(won[..., NONZERO, :].any(axis=-1) | won[..., INSIDE, :].all(axis=-1))


def pairs_to_verdict(growth: Array, alpha: float) -> int | None:
    """The pairs at which a verdict comes, if each adds `growth` to the log wealth."""
    pairs = bisect_left(range(MOST_PAIRS), True, key=lambda pairs: bool(decided(pairs * growth, alpha)))
    return pairs if pairs < MOST_PAIRS else None


def forecast(gap: pb.Gap, *, seconds: float, share: float, most_a_day: float, spent: bool) -> None:
    """Turns the pairs that an undecided stream needs into days, from the time that its pairs so far have taken.

    A burst cannot last: the cap on calls allows `most_a_day` trials. `spent` says that a cap has lately been met.
    """
    outlook = gap.outlook
    outlook.limited_by_budget = spent
    if outlook.pairs_needed and seconds > 0 and most_a_day:
        at_this_pace, fewest = outlook.pairs_needed / gap.pairs * seconds / DAY, outlook.pairs_needed / most_a_day
        outlook.days_needed = max(at_this_pace, fewest)
        outlook.limited_by_budget |= fewest >= at_this_pace
        if 0 < share < 1 and not outlook.limited_by_budget:
            outlook.suggested_share = min(1, math.ceil(100 * share * max(2, at_this_pace / PATIENCE)) / 100)
            outlook.days_at_suggested_share = max(at_this_pace * share / outlook.suggested_share, fewest)
