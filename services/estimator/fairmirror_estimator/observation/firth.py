"""Firth's penalised logit, which has a maximum even on separated data (Firth 1993; Heinze and Schemper 2002).

It maximises log L + log det(X'WX) / 2. Wald tests fail under separation, so tests and intervals come from the profile
of that likelihood.
"""

from dataclasses import dataclass
from functools import cache
from math import sqrt

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import chdtrc, chdtri, expit

from fairmirror_estimator.regressions.inference import Floats
from fairmirror_estimator.regressions.logit import information, log_likelihood

_ROUNDS = 50
_CRITICAL = sqrt(chdtri(1, 0.05))
_HOPELESS = 1e30  # the loss where every chance has rounded to 0 or 1; a line search cannot step back from infinity


class NoMaximum(ArithmeticError):
    pass


@dataclass(frozen=True)
class Firth:
    y: Floats
    x: Floats
    params: Floats
    loss: float

    @classmethod
    def fit(cls, y: Floats, x: Floats) -> "Firth":
        return cls(y, x, *_descend(y, x, np.zeros(x.shape[1])))

    def profile(self, column: int, covariance: Floats) -> tuple[float, float, float]:
        """The likelihood-ratio test that a coefficient is 0, and the 95% interval of values that it accepts."""
        best, error = float(self.params[column]), sqrt(covariance[column, column])
        ridge = covariance[column] / error**2  # how the other coefficients follow this one

        @cache
        def distance(value: float) -> float:
            """The root of the likelihood-ratio statistic."""
            starts = self.params + (value - best) * ridge, value * (np.arange(len(ridge)) == column)
            start = min(starts, key=lambda params: _loss(self.y, self.x, params)[0])
            return sqrt(2 * max(_descend(self.y, self.x, start, held=column)[1] - self.loss, 0))

        def end(reach: float) -> float:
            inside = best
            while distance(best + reach) < _CRITICAL:
                inside, reach = best + reach, 1.5 * reach
            return float(brentq(lambda value: distance(value) - _CRITICAL, inside, best + reach, xtol=error / 1e3))

        return float(chdtrc(1, distance(0.0) ** 2)), end(-1.5 * error), end(1.5 * error)


def _loss(y: Floats, x: Floats, params: Floats) -> tuple[float, Floats]:
    """Minus the penalised log likelihood, and its gradient."""
    index = x @ params
    chances = expit(index)
    try:
        root = np.linalg.cholesky(information(x, chances))
    except np.linalg.LinAlgError:
        return _HOPELESS, np.zeros_like(params)
    whitened = (x * np.sqrt(chances * (1 - chances))[:, None]) @ np.linalg.inv(root).T
    leverages = np.einsum("ij,ij->i", whitened, whitened)
    return -log_likelihood(y, index) - np.log(np.diag(root)).sum(), (chances - y - leverages * (0.5 - chances)) @ x


def _descend(y: Floats, x: Floats, params: Floats, *, held: int | None = None) -> tuple[Floats, float]:
    """BFGS, in units of standard errors, which are measured afresh each round because separation stretches them.

    A held coefficient keeps its value, and its place in the penalty.
    """

    def moved(move: Floats, start: Floats, axes: Floats) -> tuple[float, Floats]:
        loss, gradient = _loss(y, x, start + axes @ move)
        return loss, gradient @ axes

    free = np.eye(len(params))[:, np.arange(len(params)) != held]
    # A profile needs only the loss, whose error is the square of the coefficients'.
    options = {"maxiter": 20, "gtol": 1e-5 if held is None else 2e-3}
    for _ in range(_ROUNDS):
        axes = free @ np.linalg.inv(np.linalg.cholesky(free.T @ information(x, expit(x @ params)) @ free)).T
        found = minimize(moved, np.zeros(axes.shape[1]), (params, axes), jac=True, options=options)
        params = params + axes @ found.x
        if found.fun < _HOPELESS and np.abs(found.x).max() < 0.1 and np.abs(found.jac).max() < 2e-3:
            return params, float(found.fun)
    raise NoMaximum
