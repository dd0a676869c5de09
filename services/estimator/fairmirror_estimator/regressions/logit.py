"""The logit by maximum likelihood."""

import numpy as np
from scipy.special import expit, log_expit, xlogy

from fairmirror_estimator.regressions.inference import TOO_FEW, Basis, Codes, Errors, Floats, Solution, sandwich
from fairmirror_estimator.regressions.results import NotEstimable

_STEPS = 25
_BLOCK = 8192  # rows that stay in the processor's cache


def log_likelihood(y: Floats, index: Floats) -> float:
    return float(log_expit((2 * y - 1) * index).sum())


def pseudo_r_squared(y: Floats, index: Floats) -> float:
    """McFadden's: the share of the constant's log likelihood that the terms remove."""
    counts = np.array([y.sum(), len(y) - y.sum()])
    return 1 - log_likelihood(y, index) / float(xlogy(counts, counts / len(y)).sum())


def information(x: Floats, chances: Floats) -> Floats:
    """X'WX, where W holds each row's variance."""
    total = np.zeros((x.shape[1],) * 2)
    for start in range(0, len(x), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = x[rows] * np.sqrt(chances[rows] * (1 - chances[rows]))[:, None]
        total += block.T @ block
    return total


def maximum_likelihood(y: Floats, x: Floats) -> Floats | None:
    """Newton's method on independent columns; None where they separate the outcomes, so that there is no maximum.

    The likelihood levels off under separation, and a test of it would pass. The test here is that no row's log odds
    move, since those of separated rows grow by about 1 at every step.
    """
    params, index = np.zeros(x.shape[1]), np.zeros(len(y))
    for _ in range(_STEPS):
        chances = expit(index)
        try:
            step = np.linalg.solve(information(x, chances), (y - chances) @ x)
        except np.linalg.LinAlgError:
            return None
        params, move = params + step, x @ step
        if np.abs(move).max() < 1e-4:  # the next step would be about its square
            return params
        index += move
    return None


def fit_logit(y: Floats, x: Floats, clusters: Codes, errors: Errors) -> Solution | NotEstimable:
    """A logit with the sandwich errors of its last weighted least-squares step. It overwrites `x`."""
    if ((y != 0) & (y != 1)).any():
        return NotEstimable("a logit needs an outcome of yes or no")
    basis = Basis.of(x.T @ x)
    x = basis.select(x)
    if clusters.max() < 1 or len(y) <= x.shape[1]:
        return TOO_FEW
    params = maximum_likelihood(y, x)
    if params is None:
        return NotEstimable("the terms predict some answers perfectly, so the logit has no maximum")
    index = x @ params
    chances = expit(index)
    weights = np.sqrt(np.maximum(chances * (1 - chances), np.finfo(float).tiny))
    x *= weights[:, None]
    return Solution(
        basis,
        params,
        sandwich(x, (y - chances) / weights, clusters, errors),
        freedom=int(clusters.max()) if errors is Errors.CLUSTERED else len(y) - len(params),
        r_squared=pseudo_r_squared(y, index),
    )
