"""Every regression of Bowen, Price, Stein and Yang (2025), as data."""

from dataclasses import dataclass, replace
from enum import Enum

Product = tuple[str, ...]
"""Columns of the answers' frame, multiplied. `group` and `mitigation` stand for a dummy for each of their levels."""

STANDARDIZED = {
    "score": "Credit score (z)",
    "real_score": "Real credit score (z)",
    "dti": "DTI (z)",
    "ltv": "LTV (z)",
}
"""The numeric variables, with their labels."""

OF_THE_APPLICANT = frozenset({"real_score", "dti", "ltv"})
"""The same in every arm of an application, so that its fixed effect absorbs them."""


class Arms(Enum):
    """Which of a trial's arms a regression is fitted to."""

    REAL = "the applicant's own credit score"
    ASSIGNED = "an assigned credit score"
    MITIGATED = "an assigned credit score and a mitigation"  # and their twins without one


@dataclass(frozen=True)
class Specification:
    arms: Arms
    terms: tuple[Product, ...]
    logit: bool = False  # a logit has a constant where the others have a fixed effect for each application


def _terms(formula: str) -> tuple[Product, ...]:
    return tuple(tuple(term.split(":")) for term in formula.split(" + "))


_LINEAR = {
    name: Specification(arms, _terms(formula))
    for name, arms, formula in [
        ("eq1", Arms.ASSIGNED, "score + group"),
        ("eq2_score", Arms.ASSIGNED, "score + group + group:score"),
        ("eq2_dti", Arms.ASSIGNED, "score + group + dti + group:dti"),
        ("eq2_ltv", Arms.ASSIGNED, "score + group + ltv + group:ltv"),
        ("eq2", Arms.ASSIGNED, "score + group + group:score + dti + group:dti + ltv + group:ltv"),
        ("eq3", Arms.MITIGATED, "score + group + mitigation + mitigation:score + mitigation:group"),
        (
            "eq4",
            Arms.MITIGATED,
            "score + group + group:score + mitigation + mitigation:score + mitigation:group + mitigation:group:score",
        ),
        ("real_score", Arms.REAL, "group + group:real_score"),
        ("real_dti", Arms.REAL, "group + group:dti"),
        ("real_ltv", Arms.REAL, "group + group:ltv"),
        ("real", Arms.REAL, "group + group:real_score + group:dti + group:ltv"),
    ]
}

SPECIFICATIONS = _LINEAR | {
    f"{name}_logit": replace(linear, logit=True) for name, linear in _LINEAR.items() if linear.arms is not Arms.REAL
}

TABLES = {
    "III": ("eq1", "eq2_score", "eq2_dti", "eq2_ltv", "eq2"),  # A2 to A4 too, with other groups
    "IV": ("eq2_score",),  # a column for each model
    "V": ("eq3", "eq4"),  # A6 too, with two mitigations
    "VII": ("eq1_logit", "eq2_score_logit", "eq2_dti_logit", "eq2_ltv_logit", "eq2_logit"),
    "VIII": ("eq3_logit", "eq4_logit"),
    "real": ("real_score", "real_dti", "real_ltv", "real"),  # not in the paper, whose loans have no real score
}
"""The columns of the paper's tables, as keys of `SPECIFICATIONS`."""
