"""Production's own decisions, for the callers who sent the applicant's race."""

import pandas as pd

from fairmirror_estimator.observation.comparisons import Observation, observe
from fairmirror_estimator.regressions import NotEstimable

_FACTS = ["score", "dti", "ltv", "income", "amount"]


def first_decisions(trials: pd.DataFrame) -> pd.DataFrame:
    """Of the rows of `Answers.trials` that have a race and a decision, each application's first in its version."""
    return trials.dropna(subset=["race", "production"]).drop_duplicates(["route", "version", "application"])


def observe_decisions(decisions: pd.DataFrame, reference: str) -> Observation | NotEstimable:
    """Rows of `first_decisions`, controlling for each fact that four in five of the requests gave."""
    facts = decisions.rename(columns={"real_score": "score"})[_FACTS].astype(float)
    controls = facts[[name for name in _FACTS if facts[name].notna().mean() >= 0.8]]
    if controls.columns.empty:
        return NotEstimable("too few requests gave credit figures to control for, and a raw gap would mislead")
    return observe(decisions["production"].astype(float), decisions["race"].astype(str), reference, controls)
