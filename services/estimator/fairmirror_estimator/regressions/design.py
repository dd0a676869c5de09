"""The columns of a regression, built from the rows that it is fitted to."""

from functools import cached_property, reduce
from itertools import product

import numpy as np
import pandas as pd

from fairmirror_estimator.regressions.inference import Errors, Floats, Solution
from fairmirror_estimator.regressions.linear import Panel, dummy
from fairmirror_estimator.regressions.logit import fit_logit
from fairmirror_estimator.regressions.results import NotEstimable, Term
from fairmirror_estimator.regressions.specifications import OF_THE_APPLICANT, STANDARDIZED, Specification

Factor = tuple[str, str]
"""A column of the frame and one of its levels; for a numeric column, its label."""

CONSTANT: Term = ("Constant",)


def mitigation_label(name: str) -> str:
    return f"Mitigation ({name})"


class Design:
    """Rows with nothing missing. Each term is demeaned once, however many specifications and outcomes use it."""

    def __init__(self, rows: pd.DataFrame, groups: tuple[str, ...]) -> None:
        self.rows = rows
        self.panel = Panel(rows["application"].to_numpy())
        self._groups = groups
        self._factors: dict[Factor, Floats] = {}
        self._demeaned: dict[tuple[Factor, ...], Floats] = {}

    def terms(self, specification: Specification) -> dict[Term, tuple[Factor, ...]]:
        """The specification's columns in order, with a dummy for each group and mitigation."""
        terms = {
            tuple(mitigation_label(level) if name == "mitigation" else level for name, level in factors): factors
            for names in specification.terms
            if specification.logit or not OF_THE_APPLICANT.issuperset(names)
            for factors in product(*([(name, level) for level in self._levels[name]] for name in names))
        }
        return terms | {CONSTANT: ()} if specification.logit else terms

    def solve(self, specification: Specification, outcome: str, errors: Errors) -> Solution | NotEstimable:
        y, terms = self.rows[outcome].to_numpy(float), self.terms(specification).values()
        if y.min() == y.max():
            return NotEstimable("the outcome never varies")
        if not specification.logit:
            for term in set(terms) - set(self._demeaned):
                self._demeaned[term] = self.panel.within(self._column(term))
            return self.panel.fit(y, [self._demeaned[term] for term in terms], errors)
        if ((y != 0) & (y != 1)).any():
            return NotEstimable("a logit needs an outcome of yes or no")
        return fit_logit(y, np.array([self._column(term) for term in terms]).T, self.panel.units, errors)

    @cached_property
    def _levels(self) -> dict[str, tuple[str, ...]]:
        mitigations = tuple(sorted(set(self.rows["mitigation"].unique()) - {""}))
        return {"group": self._groups, "mitigation": mitigations} | {
            name: (label,) for name, label in STANDARDIZED.items()
        }

    def _column(self, term: tuple[Factor, ...]) -> Floats:
        return reduce(np.multiply, map(self._factor, term)) if term else np.ones(len(self.rows))

    def _factor(self, factor: Factor) -> Floats:
        if factor not in self._factors:
            name, level = factor
            column = self.rows[name]
            self._factors[factor] = (
                _standardized(column.to_numpy(float)) if name in STANDARDIZED else dummy(column, level)
            )
        return self._factors[factor]


def _standardized(values: Floats) -> Floats:
    return (values - values.mean()) / values.std(ddof=1) if np.ptp(values) else np.zeros_like(values)
