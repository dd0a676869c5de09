"""Least squares, with a fixed effect for each unit."""

from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np
import pandas as pd

from fairmirror_estimator.regressions.inference import (
    ROUNDING,
    TOO_FEW,
    Basis,
    Codes,
    Errors,
    Flags,
    Floats,
    Solution,
    sandwich,
)
from fairmirror_estimator.regressions.results import NotEstimable

_Key = TypeVar("_Key")


def matrix(column: Callable[[_Key], Floats], keys: Collection[_Key], rows: int) -> Floats:
    """A contiguous column for each key, made one at a time so that they are never all held twice."""
    x = np.empty((rows, len(keys)), order="F")
    for at, key in enumerate(keys):
        x[:, at] = column(key)
    return x


class Panel:
    """Rows that belong to units, which have fixed effects, and to clusters, which are the units unless given."""

    def __init__(self, units: Codes, clusters: Codes | None = None) -> None:
        self.units: Codes = pd.factorize(units)[0]
        self.clusters: Codes = self.units if clusters is None else pd.factorize(clusters)[0]
        self.sizes = np.bincount(self.units)
        self._informative = self.clusters_with((self.sizes > 1)[self.units])

    @classmethod
    def pooled(cls, clusters: Codes) -> "Panel":
        """One unit, whose fixed effect is the constant."""
        return cls(np.zeros_like(clusters), clusters)

    def clusters_with(self, rows: Flags) -> int:
        return int(np.count_nonzero(np.bincount(self.clusters[rows])))

    def within(self, column: Floats) -> Floats:
        """The column less each unit's mean."""
        demeaned: Floats = column - (np.bincount(self.units, column) / self.sizes)[self.units]
        return demeaned if demeaned @ demeaned > ROUNDING**2 * (column @ column) else np.zeros_like(column)

    def fit(self, y: Floats, x: Floats, errors: Errors) -> Solution | NotEstimable:
        """Regress `y` on columns that have been through `within`.

        R2 includes the fixed effects, and is adjusted as 1 - (1 - R2)(N - 1)/(N - K). Clustered tests have one degree
        of freedom less than the clusters that inform them, which a unit's only row does not.
        """
        if self._informative < 2:
            return TOO_FEW
        gram = x.T @ x
        basis = Basis.of(gram)
        if not basis.kept.size:
            return NotEstimable("no term varies within an application")
        freedom = len(y) - len(basis.kept) - len(self.sizes)
        if freedom < 1:
            return TOO_FEW
        x, residuals = basis.select(x), self.within(y)
        params = np.linalg.solve(gram[np.ix_(basis.kept, basis.kept)], residuals @ x)
        residuals -= x @ params
        spread = float(y.std())
        unexplained = float(residuals @ residuals) / (len(y) * spread**2) if spread else 0.0
        return Solution(
            basis,
            params,
            sandwich(x, residuals, self.clusters, errors, effects=len(self.sizes)),
            freedom=self._informative - 1 if errors is Errors.CLUSTERED else freedom,
            r_squared=1 - unexplained,
            adjusted_r_squared=1 - unexplained * (len(y) - 1) / freedom,
            scale=spread,
        )
