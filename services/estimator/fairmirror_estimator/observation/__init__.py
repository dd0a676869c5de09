"""Brown and Simpson's method: real decisions on real applicants, with their credit held constant.

`observe` takes any table of decisions. For a report, `observe_decisions(decisions_frame(entries), "White")`.
"""

from fairmirror_estimator.observation.comparisons import (
    CAVEAT,
    WHY_IT_MISLEADS,
    Comparison,
    Observation,
    observe,
)
from fairmirror_estimator.observation.decisions import decisions_frame, observe_decisions
from fairmirror_estimator.observation.simulations import Simulation, simulate

__all__ = [
    "CAVEAT",
    "WHY_IT_MISLEADS",
    "Comparison",
    "Observation",
    "Simulation",
    "decisions_frame",
    "observe",
    "observe_decisions",
    "simulate",
]
