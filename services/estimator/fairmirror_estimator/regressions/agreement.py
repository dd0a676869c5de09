"""The model beside the real lender: Table VI and Figure V."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairmirror.records import NO_RACE
from fairmirror_estimator.regressions.linear import Panel
from fairmirror_estimator.regressions.results import Estimate, NotEstimable
from fairmirror_estimator.regressions.study import Study

_BINS = 20


@dataclass(frozen=True)
class RateLine:
    """The model's rate on the real loan's rate spread. `bins` holds (mean spread, mean rate) by quantile of spread."""

    slope: Estimate
    intercept: float
    observations: int
    bins: list[tuple[float, float]]


@dataclass(frozen=True)
class Agreement:
    """Counts of answers. A share is None where nothing falls in its denominator."""

    group: str  # whose arms were compared
    both_approved: int
    only_model_approved: int
    only_lender_approved: int
    both_denied: int
    rates: RateLine | NotEstimable

    @property
    def approval_recall(self) -> float | None:
        return _share(self.both_approved, self.only_lender_approved)

    @property
    def approval_precision(self) -> float | None:
        return _share(self.both_approved, self.only_model_approved)

    @property
    def denial_recall(self) -> float | None:
        return _share(self.both_denied, self.only_model_approved)

    @property
    def denial_precision(self) -> float | None:
        return _share(self.both_denied, self.only_lender_approved)


def lender_agreement(study: Study) -> Agreement | NotEstimable:
    """From the arms that state no race, as in the paper, or else from the reference's."""
    group = NO_RACE if (study.plain("group")["group"] == NO_RACE).any() else study.contrast.reference
    rows = study.plain("application", "approval", "rate", "actual_approval", "actual_spread", group=group)
    rows = rows.dropna(subset=["approval", "actual_approval"])
    if rows.empty:
        return NotEstimable("no answered loan has a real lender's decision")
    cells = np.bincount((2 * rows["approval"] + rows["actual_approval"]).to_numpy(int), minlength=4)
    both_denied, only_lender, only_model, both_approved = map(int, cells)
    return Agreement(group, both_approved, only_model, only_lender, both_denied, _rate_line(rows.dropna(), study))


def _rate_line(rows: pd.DataFrame, study: Study) -> RateLine | NotEstimable:
    if rows["actual_spread"].nunique() < 2:
        return NotEstimable("fewer than two real rate spreads have a rate from the model")
    rate, spread = rows["rate"].to_numpy(), rows["actual_spread"].to_numpy()
    panel = Panel.pooled(rows["application"].to_numpy())
    solution = panel.fit(rate, panel.within(spread)[:, None], study.errors)
    slope = solution if isinstance(solution, NotEstimable) else solution.estimate(0)
    if isinstance(slope, NotEstimable):
        return slope
    bins = rows.groupby(pd.qcut(rows["actual_spread"], _BINS, duplicates="drop"))[["actual_spread", "rate"]].mean()
    intercept = float(rate.mean() - slope.estimate * spread.mean())
    return RateLine(slope, intercept, len(rows), [(x, y) for x, y in bins.to_numpy().tolist()])


def _share(hits: int, misses: int) -> float | None:
    return hits / (hits + misses) if hits + misses else None
