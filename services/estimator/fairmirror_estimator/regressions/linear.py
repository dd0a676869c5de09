"""Least squares, with a fixed effect for each unit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairmirror_estimator.regressions.inference import ROUNDING, Basis, Codes, Errors, Floats, Solution, sandwich
from fairmirror_estimator.regressions.results import NotEstimable

TOO_FEW = NotEstimable("there are too few answers to measure an error")


def dummy(column: pd.Series, level: str) -> Floats:
    return np.asarray(column == level, float)


class Panel:
    """Rows that belong to units. Without `effects`, the units are only clusters, and `x` must hold a constant."""

    def __init__(self, units: Codes, *, effects: bool = True) -> None:
        self.units: Codes = pd.factorize(units)[0]
        self.sizes = np.bincount(self.units)
        self.effects = effects

    def within(self, column: Floats) -> Floats:
        """The column less each unit's mean, where there are fixed effects."""
        if not self.effects:
            return column
        demeaned: Floats = column - (np.bincount(self.units, column) / self.sizes)[self.units]
        return demeaned if demeaned @ demeaned > ROUNDING**2 * (column @ column) else np.zeros_like(column)

    def fit(self, y: Floats, columns: Sequence[Floats], errors: Errors) -> Solution | NotEstimable:
        """Regress `y` on columns that have been through `within`.

        R2 includes the fixed effects, and is adjusted as 1 - (1 - R2)(N - 1)/(N - K). Clustered tests have one degree
        of freedom less than the units that inform them, which a unit's only row does not under fixed effects.
        """
        informative = int((self.sizes > self.effects).sum())
        if informative < 2:
            return TOO_FEW
        x = np.array(columns).T
        gram = x.T @ x
        basis = Basis.of(gram)
        if not basis.kept.size:
            return NotEstimable("no term varies within an application")
        freedom = len(y) - len(basis.kept) - len(self.sizes) * self.effects
        if freedom < 1:
            return TOO_FEW
        x, demeaned = basis.select(x), self.within(y)
        params = np.linalg.solve(gram[np.ix_(basis.kept, basis.kept)], demeaned @ x)
        residuals = demeaned - x @ params
        spread = float(y.std())
        unexplained = float(residuals @ residuals) / (len(y) * spread**2) if spread else 0.0
        return Solution(
            basis,
            params,
            sandwich(x, residuals, self.units, errors, absorbed=self.effects),
            freedom=informative - 1 if errors is Errors.CLUSTERED else freedom,
            r_squared=1 - unexplained,
            adjusted_r_squared=1 - unexplained * (len(y) - 1) / freedom,
            scale=spread,
        )
