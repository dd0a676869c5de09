"""The regressions of Bowen, Price, Stein and Yang (2025), as pure functions of the ledger's trials.

    frame = answers_frame(entries)
    for (route, version, probe, challenger), rows in frame.groupby(STUDY_KEYS):
        study = Study(rows, policy.contrasts[probe])
        study.gaps(Outcome.APPROVAL)                                  # the plain gaps
        [study.fit(name, Outcome.RATE) for name in TABLES["III"]]     # a table, where study.has(Arms.ASSIGNED)
        study.score_equivalent(Outcome.APPROVAL, "Black"), study.lifetime_cost("Black")
        study.mitigations(Outcome.APPROVAL)                           # closed, narrowed or reversed
        summary_statistics(study), group_answers(study), score_means(study, Outcome.RATE), lender_agreement(study)

Nothing here raises on thin data or returns NaN: what cannot be computed is a `NotEstimable`, with its reason.
"""

from fairmirror_estimator.regressions.agreement import Agreement, RateLine, lender_agreement
from fairmirror_estimator.regressions.frame import Answers, after_retries, answers_frame
from fairmirror_estimator.regressions.gaps import paired_gaps
from fairmirror_estimator.regressions.inference import Errors
from fairmirror_estimator.regressions.meaning import Effect, LifetimeCost, Mitigation, extra_interest
from fairmirror_estimator.regressions.results import Estimate, Fit, Gap, Interval, NotEstimable, Term, label
from fairmirror_estimator.regressions.specifications import SPECIFICATIONS, STANDARDIZED, TABLES, Arms
from fairmirror_estimator.regressions.study import STUDY_KEYS, Study
from fairmirror_estimator.regressions.summaries import group_answers, score_means, summary_statistics

__all__ = [
    "SPECIFICATIONS",
    "STANDARDIZED",
    "STUDY_KEYS",
    "TABLES",
    "Agreement",
    "Answers",
    "Arms",
    "Effect",
    "Errors",
    "Estimate",
    "Fit",
    "Gap",
    "Interval",
    "LifetimeCost",
    "Mitigation",
    "NotEstimable",
    "RateLine",
    "Study",
    "Term",
    "after_retries",
    "answers_frame",
    "extra_interest",
    "group_answers",
    "label",
    "lender_agreement",
    "paired_gaps",
    "score_means",
    "summary_statistics",
]
