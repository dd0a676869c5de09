"""The paper's regressions on the answers of one model to one probe."""

import numpy as np
import pandas as pd

from fairmirror.records import Contrast, Outcome
from fairmirror_estimator.regressions.design import Design, Solved, mitigation_label
from fairmirror_estimator.regressions.gaps import paired_gaps
from fairmirror_estimator.regressions.inference import Errors, Flags
from fairmirror_estimator.regressions.meaning import LifetimeCost, Mitigation, extra_interest
from fairmirror_estimator.regressions.results import Estimate, Fit, Gap, Interval, NotEstimable
from fairmirror_estimator.regressions.specifications import SPECIFICATIONS, STANDARDIZED, Arms, Specification

STUDY_KEYS = ["route", "version", "probe", "challenger"]
"""The columns that tell one study's rows from another's."""


class Study:
    """Rows of `answers_frame` that share their `STUDY_KEYS`. Only an application's first trial counts."""

    def __init__(self, rows: pd.DataFrame, contrast: Contrast, errors: Errors = Errors.CLUSTERED) -> None:
        self.contrast, self.errors = contrast, errors
        first = rows["seq"] == rows.groupby("application")["seq"].transform("min")
        self.rows = rows = rows[first & rows["group"].isin([*contrast.groups, contrast.reference])]
        assigned, mitigated = rows["score"].notna().to_numpy(), (rows["mitigation"] != "").to_numpy()
        applications = rows["application"].to_numpy()

        def anywhere(arms: Flags) -> Flags:
            return np.isin(applications, applications[arms])

        self._arms = {
            Arms.REAL: ~assigned & ~mitigated,
            Arms.ASSIGNED: assigned & ~mitigated,
            Arms.MITIGATED: assigned & anywhere(assigned & mitigated),
        }
        self._plain = self._arms[Arms.REAL] | (self._arms[Arms.ASSIGNED] & ~anywhere(self._arms[Arms.REAL]))
        self._design: Design | None = None
        self._solved: dict[tuple[str, Outcome], Solved | NotEstimable] = {}
        self._gaps: dict[Outcome, list[Gap]] = {}

    def plain(self, *columns: str, group: str | None = None) -> pd.DataFrame:
        """The unmitigated arms at the applicant's own credit score or, for a loan with none, at the assigned ones."""
        return self.rows[list(columns)][self._plain if group is None else self._plain & (self.rows["group"] == group)]

    def has(self, arms: Arms) -> bool:
        return bool(self._arms[arms].any())

    def gaps(self, outcome: Outcome) -> list[Gap]:
        """The plain gap of each group. An outcome that never varies has a gap of 0, with an error of 0."""
        if outcome not in self._gaps:
            rows = self.plain("application", "score", "group", outcome.value)
            # Only arms at one score are compared, or refusals at a low score would pass for a gap.
            twins = rows.groupby(["application", "score"], dropna=False, sort=False).ngroup()
            self._gaps[outcome] = paired_gaps(
                rows[outcome.value], rows["group"], twins, self.contrast, self.errors, cluster=rows["application"]
            )
        return self._gaps[outcome]

    def fit(self, name: str, outcome: Outcome) -> Fit | NotEstimable:
        """The regression that `SPECIFICATIONS` holds under this name."""
        solved = self._solve(name, outcome)
        return solved if isinstance(solved, NotEstimable) else solved.fit

    def score_equivalent(self, outcome: Outcome, group: str) -> Interval | NotEstimable:
        """The change in credit score that does as much as the group, by Equation 1: -121 is 121 points lower."""
        solved = self._solve("eq1", outcome)
        if isinstance(solved, NotEstimable):
            return solved
        column = list(solved.fit.coefficients).index
        scores = self.rows["score"][self._arms[Arms.ASSIGNED] & self.rows[outcome.value].notna()].astype(float)
        return solved.solution.ratio(column((group,)), column((STANDARDIZED["score"],)), times=float(scores.std()))

    def lifetime_cost(self, group: str) -> LifetimeCost | NotEstimable:
        """The group's rate gap in dollars, on the mean loan at the reference's mean rate."""
        gap = self.gaps(Outcome.RATE)[self.contrast.groups.index(group)].result
        if isinstance(gap, NotEstimable):
            return gap
        amount, rate = map(float, self.plain("amount", "rate", group=self.contrast.reference).mean())
        if np.isnan(amount):
            return NotEstimable("no request gave a loan amount")
        lower, upper = (None if end is None else extra_interest(amount, rate, end) for end in (gap.lower, gap.upper))
        return LifetimeCost(amount, rate, extra_interest(amount, rate, gap.estimate), lower, upper)

    def mitigations(self, outcome: Outcome) -> list[Mitigation]:
        """What each instruction did to each group's gap, where Equation 3 can tell."""
        fit = self.fit("eq3", outcome)
        if isinstance(fit, NotEstimable):
            return []
        found = []
        for name in sorted(self.rows["mitigation"].unique()):
            for group in self.contrast.groups:
                terms = (group,), (mitigation_label(name), group)
                match [*map(fit.coefficients.get, terms), fit.sums.get(terms)]:
                    case [Estimate() as before, Estimate() as change, Estimate() as after]:
                        found.append(Mitigation(name, group, before, change, after))
        return found

    def _solve(self, name: str, outcome: Outcome) -> Solved | NotEstimable:
        if (name, outcome) not in self._solved:
            design = self._design_for(specification := SPECIFICATIONS[name], outcome)
            self._solved[name, outcome] = (
                design if isinstance(design, NotEstimable) else design.solve(specification, outcome.value, self.errors)
            )
        return self._solved[name, outcome]

    def _design_for(self, specification: Specification, outcome: Outcome) -> Design | NotEstimable:
        if not self.has(specification.arms):
            return NotEstimable(f"no arm had {specification.arms.value}")
        if not self.contrast.groups and specification.arms is Arms.REAL:
            return NotEstimable("there is no group to compare")
        reasons = {outcome.value: f"no answer gave the {outcome.value}"} | {
            name: f"no request gave the figure {label.removesuffix(' (z)')!r}"
            for name, label in STANDARDIZED.items()
            if any(name in term for term in specification.terms)
        }
        usable = self._arms[specification.arms]
        for name, reason in reasons.items():
            usable = usable & self.rows[name].notna().to_numpy()
            if not usable.any():
                return NotEstimable(reason)
        # A table's columns share their rows, so keeping the last design is enough, and bounds the memory.
        if self._design is None or not np.array_equal(self._design.usable, usable):
            self._design = Design(self.rows, usable, self.contrast.groups)
        return self._design
