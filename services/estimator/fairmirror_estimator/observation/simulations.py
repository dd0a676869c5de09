"""Brown and Simpson's three lenders, whose cutoffs are known, and what each method makes of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairmirror_estimator.observation.comparisons import Observation, observe
from fairmirror_estimator.regressions import Estimate, NotEstimable

REFERENCE, MINORITY = "non-minority", "minority"
MINORITY_CUTOFF = 40

_REFERENCE_CUTOFFS = (40, 41, 45)
_SCORES = {REFERENCE: (26.4, 11.2, 1000), MINORITY: (35.2, 13.4, 500)}  # mean, deviation and count


@dataclass(frozen=True)
class Simulation:
    reference_cutoff: int
    cutoff_gap: float  # as the logit finds it: the group's coefficient over the score's, in points
    observation: Observation


def simulate(seed: int) -> list[Simulation]:
    """One draw of applicants, put to each lender. A score is the chance of default in percent, so low is good."""
    random = np.random.default_rng(seed)
    applicants = pd.concat(
        [pd.DataFrame({"race": race, "nscore": random.normal(*scores)}) for race, scores in _SCORES.items()],
        ignore_index=True,
    )
    return [_lend(applicants, cutoff) for cutoff in _REFERENCE_CUTOFFS]


def _lend(applicants: pd.DataFrame, cutoff: int) -> Simulation:
    race, score = applicants["race"], applicants["nscore"]
    approved = score <= np.where(race == MINORITY, MINORITY_CUTOFF, cutoff)
    found = observe(approved, race, REFERENCE, applicants[["nscore"]], risk=score / 100)
    assert not isinstance(found, NotEstimable), found
    of_race, of_score, _ = found.coefficients.values()
    assert isinstance(of_race, Estimate) and isinstance(of_score, Estimate)
    return Simulation(cutoff, of_race.estimate / of_score.estimate, found)
