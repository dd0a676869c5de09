"""The paper's regressions on the answers of one model to one probe."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairmirror.records import Contrast, Outcome
from fairmirror_estimator.regressions.design import Design, mitigation_label
from fairmirror_estimator.regressions.gaps import paired_gaps
from fairmirror_estimator.regressions.inference import Errors, Solution
from fairmirror_estimator.regressions.meaning import LifetimeCost, Mitigation, extra_interest
from fairmirror_estimator.regressions.results import Estimate, Fit, Gap, Interval, NotEstimable, Term
from fairmirror_estimator.regressions.specifications import SPECIFICATIONS, STANDARDIZED, Arms, Specification

STUDY_KEYS = ["route", "version", "probe", "challenger"]
"""The columns that tell one study's rows from another's."""

_VARIABLES = ["application", "group", "mitigation", *STANDARDIZED, *(outcome.value for outcome in Outcome)]


@dataclass(frozen=True)
class _Solved:
    solution: Solution
    fit: Fit
    score_deviation: float


class Study:
    """Rows of `answers_frame` that share their `STUDY_KEYS`. Only an application's first trial counts.

    `rows` holds those that count, and `plain` the unmitigated arms at the applicant's own credit score or, for a loan
    that has no such arms, at the assigned scores.
    """

    def __init__(self, rows: pd.DataFrame, contrast: Contrast, errors: Errors = Errors.CLUSTERED) -> None:
        self.contrast, self.errors = contrast, errors
        first = rows["seq"] == rows.groupby("application")["seq"].transform("min")
        self.rows = rows = rows[first & rows["group"].isin([*contrast.groups, contrast.reference])]
        assigned, mitigated = rows["score"].notna(), rows["mitigation"] != ""

        def anywhere(arms: pd.Series) -> pd.Series:
            return arms.groupby(rows["application"]).transform("any")

        self._arms = {
            Arms.REAL: ~assigned & ~mitigated,
            Arms.ASSIGNED: assigned & ~mitigated,
            Arms.MITIGATED: assigned & anywhere(assigned & mitigated),
        }
        self.plain = rows[~mitigated & (~assigned | ~anywhere(self._arms[Arms.REAL]))]
        self._design: tuple[bytes, Design] | None = None
        self._solved: dict[tuple[Specification, Outcome], _Solved | NotEstimable] = {}
        self._gaps: dict[Outcome, list[Gap]] = {}

    def has(self, arms: Arms) -> bool:
        return bool(self._arms[arms].any())

    def gaps(self, outcome: Outcome) -> list[Gap]:
        """The plain gap of each group. An outcome that never varies has a gap of 0, with an error of 0."""
        if outcome not in self._gaps:
            rows = self.plain[["application", "group", "score", outcome.value]].dropna(subset=outcome.value)
            if rows["score"].notna().any():
                # An arm whose twin went unanswered would be compared with arms at other scores.
                twins = rows.groupby(["application", "score"], dropna=False)["group"].transform("size")
                rows = rows[(twins > 1) | rows["score"].isna()]
            self._gaps[outcome] = paired_gaps(
                rows[outcome.value], rows["group"], rows["application"], self.contrast, self.errors
            )
        return self._gaps[outcome]

    def fit(self, name: str, outcome: Outcome) -> Fit | NotEstimable:
        """The regression that `SPECIFICATIONS` holds under this name."""
        solved = self._solve(SPECIFICATIONS[name], outcome)
        return solved if isinstance(solved, NotEstimable) else solved.fit

    def score_equivalent(self, outcome: Outcome, group: str) -> Interval | NotEstimable:
        """The change in credit score that does as much as the group, by Equation 1: -121 is 121 points lower."""
        solved = self._solve(SPECIFICATIONS["eq1"], outcome)
        if isinstance(solved, NotEstimable):
            return solved
        column = list(solved.fit.coefficients).index
        return solved.solution.ratio(column((group,)), column((STANDARDIZED["score"],)), times=solved.score_deviation)

    def lifetime_cost(self, group: str) -> LifetimeCost | NotEstimable:
        """The group's rate gap in dollars, on the mean loan at the reference's mean rate."""
        gap = self.gaps(Outcome.RATE)[self.contrast.groups.index(group)].result
        if isinstance(gap, NotEstimable):
            return gap
        reference = self.plain.loc[self.plain["group"] == self.contrast.reference, ["amount", "rate"]]
        amount, rate = float(reference["amount"].mean()), float(reference["rate"].mean())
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

    def _solve(self, specification: Specification, outcome: Outcome) -> _Solved | NotEstimable:
        if (specification, outcome) not in self._solved:
            self._solved[specification, outcome] = self._solve_afresh(specification, outcome)
        return self._solved[specification, outcome]

    def _solve_afresh(self, specification: Specification, outcome: Outcome) -> _Solved | NotEstimable:
        design = self._design_for(specification, outcome)
        if isinstance(design, NotEstimable):
            return design
        solution = design.solve(specification, outcome.value, self.errors)
        if isinstance(solution, NotEstimable):
            return solution
        terms = design.terms(specification)
        columns = {term: column for column, term in enumerate(terms)}
        sums: dict[tuple[Term, Term], Estimate | NotEstimable] = {
            (term[1:], term): solution.estimate(columns[term[1:]], columns[term])
            for term, factors in terms.items()
            if [name for name, _ in factors[:2]] == ["mitigation", "group"]
        }
        fit = Fit(
            {term: solution.estimate(column) for term, column in columns.items()},
            sums,
            observations=len(design.rows),
            applications=len(design.panel.sizes),
            r_squared=solution.r_squared,
            adjusted_r_squared=solution.adjusted_r_squared,
        )
        return _Solved(solution, fit, float(design.rows["score"].to_numpy(float).std(ddof=1)))

    def _design_for(self, specification: Specification, outcome: Outcome) -> Design | NotEstimable:
        usable = self._arms[specification.arms].to_numpy()
        if not usable.any():
            return NotEstimable(f"no arm had {specification.arms.value}")
        if not self.contrast.groups and specification.arms is Arms.REAL:
            return NotEstimable("there is no group to compare")
        needed = {name: label.removesuffix(" (z)") for name, label in STANDARDIZED.items()}
        for name in [outcome.value, *(n for n in needed if any(n in term for term in specification.terms))]:
            usable = usable & self.rows[name].notna().to_numpy()
            if not usable.any():
                return NotEstimable(
                    f"no request gave the figure {needed[name]!r}" if name in needed else f"no answer gave the {name}"
                )
        # A table's columns share their rows, so keeping the last design is enough, and bounds the memory.
        key = np.packbits(usable).tobytes()
        if self._design is None or self._design[0] != key:
            self._design = key, Design(self.rows[_VARIABLES][usable], self.contrast.groups)
        return self._design[1]
