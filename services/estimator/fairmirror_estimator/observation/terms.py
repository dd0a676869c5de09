"""The columns of the logit, from a table of decisions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairmirror_estimator.regressions import NotEstimable
from fairmirror_estimator.regressions.inference import Flags, Floats
from fairmirror_estimator.regressions.linear import matrix

MAX_TERMS = 300


@dataclass(frozen=True)
class Terms:
    names: list[str]  # the groups, the controls, then the constant
    x: Floats
    settled: Flags  # the rows in a category whose outcome never varies


def terms_of(y: Floats, group: pd.Series, groups: list[str], controls: pd.DataFrame) -> Terms | NotEstimable:
    """A categorical control gets a dummy for each level but the first whose outcome varies."""
    settled = np.zeros(len(y), bool)
    levels = {str(group.name): groups}
    for name, column in controls.select_dtypes("category").items():
        constant = pd.Series(y, column.index).groupby(column).nunique() == 1
        settled |= column.isin(constant.index[constant]).to_numpy()
        levels[str(name)] = constant.drop(constant.idxmin()).index.tolist()

    count = sum(map(len, levels.values())) + sum(name not in levels for name in controls) + 1
    if count > MAX_TERMS:
        widest = max(levels, key=lambda name: len(levels[name]))
        return NotEstimable(f"the model would have {count} terms, over the limit of {MAX_TERMS}, most from {widest!r}")
    if count >= len(y):
        return NotEstimable(f"{len(y)} complete rows are too few for {count} terms")

    columns: dict[str, pd.Series] = {}
    for name, column in [(group.name, group), *controls.items(), ("(constant)", pd.Series(np.ones(len(y))))]:
        if name in levels:
            columns |= {f"{name}={level}": column == level for level in levels[str(name)]}
        else:
            columns[str(name)] = column
    return Terms(list(columns), matrix(lambda name: columns[name].to_numpy(float), columns, len(y)), settled)
