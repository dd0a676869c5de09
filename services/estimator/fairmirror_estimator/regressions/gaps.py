"""The plain gap: an outcome on the groups, with a fixed effect for each unit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairmirror.records import Contrast
from fairmirror_estimator.regressions.inference import Errors
from fairmirror_estimator.regressions.linear import Panel, dummy
from fairmirror_estimator.regressions.results import Gap, NotEstimable


def paired_gaps(
    outcome: pd.Series, group: pd.Series, unit: pd.Series, contrast: Contrast, errors: Errors = Errors.CLUSTERED
) -> list[Gap]:
    """A gap for each of the contrast's groups, from one regression. Rows that lack the outcome are left out."""
    usable = (outcome.notna() & group.isin([*contrast.groups, contrast.reference])).to_numpy()
    panel, group = Panel(unit.to_numpy()[usable]), group[usable]
    dummies = [dummy(group, name) for name in contrast.groups]
    has_reference = np.bincount(panel.units, dummy(group, contrast.reference)) > 0
    pairs = [int((has_reference & (np.bincount(panel.units, each) > 0)).sum()) for each in dummies]
    solution = (
        panel.fit(outcome.to_numpy(float)[usable], list(map(panel.within, dummies)), errors)
        if any(pairs)
        else NotEstimable("there are no pairs")
    )

    def gap(column: int, name: str, pairs: int) -> Gap:
        if pairs < 2:
            reason = (
                "one pair cannot give an error" if pairs else f"there is no pair of {name} and {contrast.reference}"
            )
            return Gap(name, contrast.reference, pairs, NotEstimable(reason))
        if isinstance(solution, NotEstimable):
            return Gap(name, contrast.reference, pairs, solution)
        # A rare group's interval must not borrow degrees of freedom from the pairs of the others.
        own = replace(solution, freedom=pairs - 1) if errors is Errors.CLUSTERED else solution
        return Gap(name, contrast.reference, pairs, own.estimate(column))

    return [gap(column, name, pairs[column]) for column, name in enumerate(contrast.groups)]
