"""From coefficients to standard errors, tests and intervals, for linear models and logits alike."""

from dataclasses import dataclass
from enum import StrEnum
from math import sqrt
from typing import Any

import numpy as np
from linearmodels.panel.covariance import DriscollKraay, HeteroskedasticCovariance
from numpy.typing import NDArray
from scipy.linalg import qr
from scipy.special import stdtr, stdtrit

from fairmirror_estimator.regressions.results import Estimate, Interval, NotEstimable

Floats = NDArray[np.floating[Any]]
Codes = NDArray[np.intp]
Flags = NDArray[np.bool_]

ROUNDING = 1e-10
"""A figure this small, relative to those it was computed from, is zero."""

ENTANGLED = NotEstimable("the term never varies, or varies only together with other terms")
NEVER_VARIES = NotEstimable("the outcome never varies")
TOO_FEW = NotEstimable("there are too few answers to measure an error")


class Errors(StrEnum):
    CLUSTERED = "clustered"
    ROBUST = "robust"


@dataclass(frozen=True)
class Basis:
    """A largest set of independent columns, and the combinations of all the columns that come to nothing.

    Dropping a collinear column changes the meaning of those it was collinear with. So they are kept for the fit, but
    none of them is reported.
    """

    kept: Codes
    null_space: Floats  # of the columns scaled to a length of 1, so that their units do not matter
    norms: Floats

    @classmethod
    def of(cls, gram: Floats) -> "Basis":
        norms = np.sqrt(np.diag(gram))
        norms[norms == 0] = 1
        correlations = gram / np.outer(norms, norms)
        values, vectors = np.linalg.eigh(correlations)
        null = values < ROUNDING
        *_, pivots = qr(correlations, pivoting=True)
        return cls(np.sort(pivots[: (~null).sum()]), vectors[:, null], norms)

    def select(self, x: Floats) -> Floats:
        return x[:, self.kept] if self.null_space.size else x

    def identifies(self, *columns: int) -> bool:
        """Whether the data determine the sum of these columns' coefficients."""
        weights = 1 / self.norms[list(columns)]
        return bool((np.abs(weights @ self.null_space[list(columns)]) < sqrt(ROUNDING) * weights.max()).all())


def sandwich(x: Floats, residuals: Floats, clusters: Codes, errors: Errors, *, effects: int = 0) -> Floats:
    """(X'X)^-1 S (X'X)^-1, for N rows in G clusters numbered from 0, after this many fixed `effects` were absorbed.

    Robust errors are HC1: S sums the rows' squared scores, times N / (N - K), with the fixed effects counted in K.
    Clustered errors are CRV1: S sums the clusters' squared scores, times G / (G - 1) * (N - 1) / (N - K), with any
    fixed effects counted as one.
    """
    rows, count = len(x), int(clusters.max()) + 1
    periods: Any = clusters.astype(float)  # linearmodels counts them, which NumPy does much faster for floats
    model = np.asarray(residuals[:, None], float), np.asarray(x, float), np.zeros((x.shape[1], 1)), clusters, periods
    if errors is Errors.ROBUST:
        return HeteroskedasticCovariance(*model, debiased=True, extra_df=effects).cov
    # With no lags and clusters for periods this is the clustered estimator, whose own class loops over them in Python.
    clustered = DriscollKraay(*model, debiased=True, extra_df=min(effects, 1), bandwidth=0).cov
    return clustered * (count / (count - 1) * (rows - 1) / rows)


@dataclass(frozen=True)
class Solution:
    """A fitted model. `params` and `covariance` cover the columns that the basis kept."""

    basis: Basis
    params: Floats
    covariance: Floats
    freedom: float  # of the t distribution
    r_squared: float
    adjusted_r_squared: float | None = None
    scale: float = 1  # of the outcome

    def estimate(self, *columns: int) -> Estimate | NotEstimable:
        """One coefficient, or the sum of several. The t test of a sum is the Wald test that it is 0."""
        if not self.basis.identifies(*columns):
            return ENTANGLED
        summed = np.isin(self.basis.kept, columns)
        value = self._rounded(self.params[summed].sum())
        error = self._rounded(sqrt(max(self.covariance[np.ix_(summed, summed)].sum(), 0)))
        if not error:
            return Estimate(value, error)
        p_value, margin = 2 * float(stdtr(self.freedom, -abs(value) / error)), self._critical * error
        return Estimate(value, error, p_value, value - margin, value + margin)

    def ratio(self, top: int, bottom: int, *, times: float = 1) -> Interval | NotEstimable:
        """The ratio of two coefficients a and b, with Fieller's interval: every r for which a - r b could be 0."""
        if not (self.basis.identifies(top) and self.basis.identifies(bottom)):
            return ENTANGLED
        pair = np.searchsorted(self.basis.kept, [top, bottom])
        a, b = map(self._rounded, self.params[pair])
        (aa, ab), (_, bb) = np.outer([a, b], [a, b]) - self._critical**2 * self.covariance[np.ix_(pair, pair)]
        if bb <= 0:
            return NotEstimable("the credit score has no clear effect to compare with")
        if not self._rounded(sqrt(max(self.covariance[pair[0], pair[0]], 0))):
            return NotEstimable("every pair differs alike, so there is no error to build an interval on")
        root = sqrt(max(ab**2 - aa * bb, 0))
        return Interval(a / b * times, float((ab - root) / bb * times), float((ab + root) / bb * times))

    @property
    def _critical(self) -> float:
        return float(stdtrit(self.freedom, 0.975))

    def _rounded(self, value: float) -> float:
        return float(value) if abs(value) > ROUNDING * self.scale else 0.0
