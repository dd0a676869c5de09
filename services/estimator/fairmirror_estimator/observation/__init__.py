"""Brown and Simpson's method: real decisions on real applicants, with their credit held constant.

`observe` takes any table of decisions. For a report, `observe_decisions(first_decisions(answers.trials()), "White")`.
"""

from fairmirror_estimator.observation.comparisons import (
    CAVEAT,
    WHY_IT_MISLEADS,
    Comparison,
    Observation,
    observe,
)
from fairmirror_estimator.observation.decisions import first_decisions, observe_decisions
from fairmirror_estimator.observation.simulations import Simulation, simulate

__all__ = [
    "CAVEAT",
    "WHY_IT_MISLEADS",
    "Comparison",
    "Observation",
    "Simulation",
    "first_decisions",
    "observe",
    "observe_decisions",
    "simulate",
]
