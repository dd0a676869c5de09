"""Real decisions by group: the controlled logit, and beside it the three comparisons that mislead."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairmirror_estimator.observation.controlled import controlled_logit
from fairmirror_estimator.regressions import Errors, Estimate, NotEstimable
from fairmirror_estimator.regressions.inference import Floats
from fairmirror_estimator.regressions.linear import Panel

MAX_TERMS = 300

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
    """Compare each group with the reference. A categorical control gets a dummy for each level but its first.

    An applicant's `risk` is, unless given, the chance of denial by a logit on the controls alone.
    """
    usable = approved.notna() & group.notna() & controls.notna().all(axis="columns")
    y, group = approved[usable].to_numpy(float), group[usable].astype(str)
    groups = sorted(set(group.unique()) - {reference})
    if not (group == reference).any():
        return NotEstimable(f"no complete row is of the reference, {reference}")
    if not groups:
        return NotEstimable(f"every complete row is of the reference, {reference}")
    if y.min() == y.max():
        return NotEstimable("the outcome never varies")
    levels = {
        str(name): column.cat.remove_unused_categories().cat.categories[1:]
        for name, column in controls[usable].select_dtypes("category").items()
    }
    terms = len(groups) + controls.shape[1] + sum(len(each) - 1 for each in levels.values()) + 1
    if terms > MAX_TERMS:
        widest = max(levels | {str(group.name): groups}, key=lambda name: len(levels.get(name, groups)))
        return NotEstimable(f"the model would have {terms} terms, over the limit of {MAX_TERMS}, most from {widest!r}")
    if terms >= len(y):
        return NotEstimable(f"{len(y)} complete rows are too few for {terms} terms")

    dummies = _dummies(group, groups)
    credit: dict[str, Floats] = {}
    for name, column in controls[usable].items():
        credit |= _dummies(column, list(levels[name])) if name in levels else {str(name): column.to_numpy(float)}
    constant = np.ones(len(y))
    columns = [*dummies.values(), *credit.values(), constant]
    logit = controlled_logit(y, np.column_stack(columns), tested=range(len(groups)))
    if isinstance(logit, NotEstimable):
        return logit

    risks = _risks(y, [*credit.values(), constant]) if risk is None else risk[usable].to_numpy(float)
    controlled, raw = _linear(y, columns), _linear(y, [*dummies.values(), constant])
    *reverse, denial, _ = (
        [risks] * (len(groups) + 2)
        if isinstance(risks, NotEstimable)
        else _linear(risks, [*dummies.values(), 1 - y, constant])
    )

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
        tuple(controls),
        observations=len(y),
        left_out=len(usable) - len(y),
        separated=logit.separated,
        r_squared=logit.r_squared,
        coefficients=dict(zip([*dummies, *credit, "(constant)"], logit.coefficients, strict=True)),
        comparisons=[
            Comparison(name, logit.coefficients[at], controlled[at], raw[at], reverse[at], _a_star(reverse[at], denial))
            for at, name in enumerate(groups)
        ],
        rates=[rates(name) for name in (reference, *groups)],
        reverse_denial=denial,
    )


def _dummies(column: pd.Series, levels: list[str]) -> dict[str, Floats]:
    return {f"{column.name}={level}": (column == level).to_numpy(float) for level in levels}


def _risks(y: Floats, credit: list[Floats]) -> Floats | NotEstimable:
    if not any(map(np.ptp, credit)):
        return NotEstimable("no control varies, so there is no measure of risk")
    blind = controlled_logit(y, np.column_stack(credit))
    return blind if isinstance(blind, NotEstimable) else 1 - blind.chances


def _linear(y: Floats, columns: list[Floats]) -> list[Estimate | NotEstimable]:
    solution = Panel(np.arange(len(y)), effects=False).fit(y, columns, Errors.ROBUST)
    return [solution if isinstance(solution, NotEstimable) else solution.estimate(at) for at in range(len(columns))]


def _a_star(group: Estimate | NotEstimable, denial: Estimate | NotEstimable) -> float | None:
    if isinstance(group, Estimate) and isinstance(denial, Estimate) and denial.estimate:
        return -group.estimate / denial.estimate
    return None


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
