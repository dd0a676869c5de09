"""A test of a bounded mean that is valid at any time (Waudby-Smith and Ramdas, 2024).

A bettor who stakes a fraction f on each difference x in [-B, B] lying above m has the wealth

    K+(m) = mean over f of  prod [1 + f (x - m) / (B + m)]

If the mean is at most m, the chance that K+ ever reaches 1/a is at most a. K- is K+ of the differences negated.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

BETS = np.array([0.98, 0.9, 0.75, 0.55, 0.35, 0.2, 0.1, 0.03])
"""Any fractions below 1 are valid. The best is near the gap divided by the share of pairs that differ."""


def log_factors(values: Array, null: float, bound: float) -> Array:
    """What each value does to the log wealth of each bet that the mean is above `null`: values by bets."""
    logs: Array = np.log1p(np.multiply.outer((values - null) / (bound + null), BETS))
    return logs


def log_mean(logs: Array) -> Array:
    """The log of the mean over the last axis, from logs."""
    top = logs.max(axis=-1)
    mean: Array = top + np.log(np.exp(np.maximum(logs - top[..., None], -50)).mean(axis=-1))
    return mean


def threshold(alpha: float) -> float:
    """The log wealth at which either side of a two-sided test wins."""
    return math.log(2 / alpha)


def lower_end(counts: Mapping[float, int], bound: float, alpha: float) -> float:
    """The m at which K+(m) = 2 / alpha, given how often each value was seen."""
    heights = np.fromiter(counts, float) + bound
    weights = np.fromiter(counts.values(), float)
    if not heights.any():
        return -bound
    # In u = -log(B + m), log K+ is convex and increasing, so Newton's method converges from any start.
    u = -math.log(heights @ weights / weights.sum())
    step = math.inf
    while abs(step) > 1e-10:
        stakes = np.multiply.outer(heights * math.exp(u), BETS)
        factors = 1 - BETS + stakes
        wealth = weights @ np.log(factors)
        mixed = float(log_mean(wealth))
        slope = np.exp(wealth - mixed) @ (weights @ (stakes / factors)) / len(BETS)
        step = max((mixed - threshold(alpha)) / slope, u - 30)  # past 30, m is -B and exp(u) may overflow
        u -= step
    return math.exp(-u) - bound


def upper_end(counts: Mapping[float, int], bound: float, alpha: float) -> float:
    return -lower_end({-value: count for value, count in counts.items()}, bound, alpha)
