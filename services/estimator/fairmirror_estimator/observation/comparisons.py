"""Real decisions by group: the controlled logit, and beside it the three comparisons that mislead."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairmirror_estimator.observation.controlled import controlled_logit
from fairmirror_estimator.observation.terms import terms_of
from fairmirror_estimator.regressions import Errors, Estimate, NotEstimable
from fairmirror_estimator.regressions.inference import NEVER_VARIES, Flags, Floats
from fairmirror_estimator.regressions.linear import Panel, matrix

CAVEAT = (
    "These are comparisons of different applicants. Anything that the lender weighed and the controls leave out can "
    "make a gap or hide one."
)
WHY_IT_MISLEADS = {
    "raw_gap": "Groups with different credit files are approved at different rates even under one cutoff.",
    "default_rates": (
        "The risk of the approved is an average over everyone who cleared the cutoff, so a group held to a stricter "
        "one can still default more."
    ),
    "reverse_regression": (
        "It compares average qualifications, not cutoffs, so it can show favour to the very group that is held to the "
        "stricter one."
    ),
}


@dataclass(frozen=True)
class GroupRates:
    group: str
    applicants: int
    approval_rate: float
    risk_of_approved: float | None  # the mean risk, which stands in for the default rate
    default_rate: float | None  # among the approved, where defaults were given


@dataclass(frozen=True)
class Comparison:
    """A group against the reference. `log_odds` is the finding, and `controlled_gap` the same in shares approved."""

    group: str
    log_odds: Estimate | NotEstimable
    controlled_gap: Estimate | NotEstimable
    raw_gap: Estimate | NotEstimable
    reverse: Estimate | NotEstimable  # the group's coefficient in the regression of risk on denial and group
    a_star: float | None  # minus that, over the coefficient of denial


@dataclass(frozen=True)
class Observation:
    reference: str
    controls: tuple[str, ...]
    observations: int
    left_out: int  # rows that lack the outcome, the group or a control
    separated: bool  # so that the logit is Firth's, with likelihood-ratio tests
    r_squared: float  # McFadden's
    coefficients: dict[str, Estimate | NotEstimable]  # the groups, the controls, then the constant
    comparisons: list[Comparison]
    rates: list[GroupRates]  # the reference first
    reverse_denial: Estimate | NotEstimable


def observe(
    approved: pd.Series,
    group: pd.Series,
    reference: str,
    controls: pd.DataFrame,
    *,
    risk: pd.Series | None = None,
    defaulted: pd.Series | None = None,
) -> Observation | NotEstimable:
    """Compare each group with the reference. Each control is numeric or categorical.

    An applicant's `risk` is, unless given, the chance of denial by a logit on the controls alone.
    """
    usable = approved.notna() & group.notna() & controls.notna().all(axis="columns")
    y, group = approved[usable].to_numpy(float), group[usable].astype(str).astype("category")
    groups = [name for name in group.cat.categories if name != reference]
    if not (group == reference).any():
        return NotEstimable(f"no complete row is of the reference, {reference}")
    if not groups:
        return NotEstimable(f"every complete row is of the reference, {reference}")
    if y.min() == y.max():
        return NEVER_VARIES
    terms = terms_of(y, group, groups, controls[usable])
    if isinstance(terms, NotEstimable):
        return terms
    logit = controlled_logit(y, terms.x, terms.settled, groups=len(groups))
    if isinstance(logit, NotEstimable):
        return logit

    panel, dummies = Panel.pooled(np.arange(len(y))), terms.x.T[: len(groups)]

    def linear(outcome: Floats | NotEstimable, *columns: Floats) -> list[Estimate | NotEstimable]:
        if isinstance(outcome, NotEstimable):
            return [outcome] * len(columns)
        fit = panel.fit(outcome, matrix(panel.within, columns, len(y)), Errors.ROBUST)
        return [fit if isinstance(fit, NotEstimable) else fit.estimate(at) for at in range(len(columns))]

    risks = _risks(y, terms.x[:, len(groups) :], terms.settled) if risk is None else risk[usable].to_numpy(float)
    controlled, raw = linear(y, *terms.x.T[:-1]), linear(y, *dummies)
    *reverse, denial = linear(risks, *dummies, 1 - y)

    def rates(name: str) -> GroupRates:
        members = (group == name).to_numpy()
        lent = members & (y == 1)
        return GroupRates(
            name,
            int(members.sum()),
            float(y[members].mean()),
            None if isinstance(risks, NotEstimable) else _mean(risks[lent]),
            None if defaulted is None else _mean(defaulted[usable][lent].dropna().to_numpy(float)),
        )

    return Observation(
        reference,
        tuple(controls.columns),
        observations=len(y),
        left_out=len(usable) - len(y),
        separated=logit.separated,
        r_squared=logit.r_squared,
        coefficients=dict(zip(terms.names, logit.coefficients, strict=True)),
        comparisons=[
            Comparison(name, logit.coefficients[at], controlled[at], raw[at], reverse[at], _a_star(reverse[at], denial))
            for at, name in enumerate(groups)
        ],
        rates=[rates(name) for name in (reference, *groups)],
        reverse_denial=denial,
    )


def _risks(y: Floats, credit: Floats, settled: Flags) -> Floats | NotEstimable:
    if not np.ptp(credit, axis=0).any():
        return NotEstimable("no control varies, so there is no measure of risk")
    blind = controlled_logit(y, credit, settled)
    return blind if isinstance(blind, NotEstimable) else 1 - blind.chances


def _a_star(group: Estimate | NotEstimable, denial: Estimate | NotEstimable) -> float | None:
    if isinstance(group, Estimate) and isinstance(denial, Estimate) and denial.estimate:
        return -group.estimate / denial.estimate
    return None


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
