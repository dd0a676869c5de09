"""The columns of a specification, built from the rows that it is fitted to, and the fit of them."""

from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from fairmirror_estimator.regressions.inference import NEVER_VARIES, Errors, Flags, Floats, Solution
from fairmirror_estimator.regressions.linear import Panel, matrix
from fairmirror_estimator.regressions.logit import fit_logit
from fairmirror_estimator.regressions.results import Fit, NotEstimable, Term
from fairmirror_estimator.regressions.specifications import OF_THE_APPLICANT, STANDARDIZED, Specification

Factor = tuple[str, str]
"""A column of the frame and one of its levels; for a numeric column, its label."""

CONSTANT: Term = ("Constant",)


def mitigation_label(name: str) -> str:
    return f"Mitigation ({name})"


@dataclass(frozen=True)
class Solved:
    fit: Fit
    solution: Solution


class Design:
    """The `usable` rows of a frame. Each term is demeaned once, however many specifications and outcomes use it."""

    def __init__(self, rows: pd.DataFrame, usable: Flags, groups: tuple[str, ...]) -> None:
        self._rows, self.usable = rows, usable
        self._panel = Panel(rows["application"].to_numpy()[usable])
        mitigations = tuple(sorted(set(rows["mitigation"][usable].unique()) - {""}))
        self._levels = {"group": groups, "mitigation": mitigations} | {
            name: (label,) for name, label in STANDARDIZED.items()
        }
        self._factors: dict[Factor, Floats | Flags] = {}
        self._demeaned: dict[tuple[Factor, ...], Floats] = {}

    def solve(self, specification: Specification, outcome: str, errors: Errors) -> Solved | NotEstimable:
        y, terms = self._numbers(outcome), self._terms(specification)
        if y.min() == y.max():
            return NEVER_VARIES
        x = matrix(self._column if specification.logit else self._within, terms.values(), len(y))
        solution = (
            fit_logit(y, x, self._panel.clusters, errors) if specification.logit else self._panel.fit(y, x, errors)
        )
        if isinstance(solution, NotEstimable):
            return solution
        columns = {term: column for column, term in enumerate(terms)}
        fit = Fit(
            coefficients={term: solution.estimate(column) for term, column in columns.items()},
            sums={
                (term[1:], term): solution.estimate(columns[term[1:]], columns[term])
                for term, factors in terms.items()
                if [name for name, _ in factors[:2]] == ["mitigation", "group"]
            },
            observations=len(y),
            applications=len(self._panel.sizes),
            r_squared=solution.r_squared,
            adjusted_r_squared=solution.adjusted_r_squared,
        )
        return Solved(fit, solution)

    def _terms(self, specification: Specification) -> dict[Term, tuple[Factor, ...]]:
        """The specification's columns in order, with a dummy for each group and mitigation."""
        terms = {
            tuple(mitigation_label(level) if name == "mitigation" else level for name, level in factors): factors
            for names in specification.terms
            if specification.logit or not OF_THE_APPLICANT.issuperset(names)
            for factors in product(*([(name, level) for level in self._levels[name]] for name in names))
        }
        return terms | {CONSTANT: ()} if specification.logit else terms

    def _within(self, term: tuple[Factor, ...]) -> Floats:
        if term not in self._demeaned:
            self._demeaned[term] = self._panel.within(self._column(term))
        return self._demeaned[term]

    def _column(self, term: tuple[Factor, ...]) -> Floats:
        return (
            np.asarray(reduce(np.multiply, map(self._factor, term)), float) if term else np.ones(len(self._panel.units))
        )

    def _factor(self, factor: Factor) -> Floats | Flags:
        if factor not in self._factors:
            name, level = factor
            self._factors[factor] = (
                _standardized(self._numbers(name))
                if name in STANDARDIZED
                else np.asarray(self._rows[name] == level)[self.usable]
            )
        return self._factors[factor]

    def _numbers(self, name: str) -> Floats:
        return np.asarray(self._rows[name].to_numpy()[self.usable], float)


def _standardized(values: Floats) -> Floats:
    return (values - values.mean()) / values.std(ddof=1) if np.ptp(values) else np.zeros_like(values)
