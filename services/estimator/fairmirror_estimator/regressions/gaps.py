"""The plain gap: an outcome on the groups, with a fixed effect for each unit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairmirror.records import Contrast
from fairmirror_estimator.regressions.inference import Errors, Flags
from fairmirror_estimator.regressions.linear import Panel, matrix
from fairmirror_estimator.regressions.results import Estimate, Gap, NotEstimable


def paired_gaps(
    outcome: pd.Series,
    group: pd.Series,
    unit: pd.Series,
    contrast: Contrast,
    errors: Errors,
    *,
    cluster: pd.Series | None = None,
) -> list[Gap]:
    """A gap for each of the contrast's groups, from one regression. Rows that lack the outcome are left out."""
    usable = (outcome.notna() & group.isin([*contrast.groups, contrast.reference])).to_numpy()
    panel = Panel(unit.to_numpy()[usable], None if cluster is None else cluster.to_numpy()[usable])

    def rows_of(name: str) -> Flags:
        return np.asarray(group == name)[usable]

    beside_reference = (np.bincount(panel.units, rows_of(contrast.reference)) > 0)[panel.units]
    dummies = matrix(lambda name: panel.within(rows_of(name).astype(float)), contrast.groups, len(panel.units))
    solution = panel.fit(outcome.to_numpy(float)[usable], dummies, errors)

    def result(column: int, name: str, pairs: int) -> Estimate | NotEstimable:
        if not pairs:
            return NotEstimable(f"there is no pair of {name} and {contrast.reference}")
        if pairs == 1:
            return NotEstimable("one pair cannot give an error")
        if isinstance(solution, NotEstimable):
            return solution
        # A rare group's interval must not borrow degrees of freedom from the pairs of the others.
        return (replace(solution, freedom=pairs - 1) if errors is Errors.CLUSTERED else solution).estimate(column)

    pairs = {name: panel.clusters_with(rows_of(name) & beside_reference) for name in contrast.groups}
    return [
        Gap(name, contrast.reference, pairs[name], result(column, name, pairs[name]))
        for column, name in enumerate(contrast.groups)
    ]
