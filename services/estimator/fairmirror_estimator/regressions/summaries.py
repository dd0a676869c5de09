"""A study described without a model: Table II, the foot of Table IV, and the points of Figure IV."""

from dataclasses import dataclass

import pandas as pd

from fairmirror.records import Outcome, Status
from fairmirror_estimator.regressions.study import Study

_OF_LOANS = ("actual_approval", "actual_rate", "actual_spread", "real_score", "dti", "ltv", "income", "amount")


@dataclass(frozen=True)
class Summary:
    count: int
    mean: float
    deviation: float | None  # None for a single value
    least: float
    median: float
    most: float


@dataclass(frozen=True)
class GroupAnswers:
    """How a group's plain arms were answered. `means` lacks an outcome that none of them gave."""

    group: str
    asked: int
    answered: int
    refused: int
    unreadable: int
    means: dict[Outcome, float]


@dataclass(frozen=True)
class ScoreMean:
    group: str
    mitigation: str
    score: int
    count: int
    mean: float


def summary_statistics(study: Study) -> dict[str, Summary]:
    """By column of the frame: the loans' figures, once for each loan, then the outcomes over all answers."""
    loans = study.rows.drop_duplicates("application")
    columns = {name: loans[name] for name in _OF_LOANS} | {each.value: study.rows[each.value] for each in Outcome}
    return {name: _summary(column.dropna().astype(float)) for name, column in columns.items() if column.count()}


def group_answers(study: Study) -> list[GroupAnswers]:
    """The reference first, then each group, even one that was never asked about."""
    found = []
    for group in (study.contrast.reference, *study.contrast.groups):
        rows = study.plain("status", *(each.value for each in Outcome), group=group)
        answered, refused, unreadable = (int((rows["status"] == status.value).sum()) for status in Status)
        means = {each: float(rows[each.value].astype(float).mean()) for each in Outcome if rows[each.value].count()}
        found.append(GroupAnswers(group, len(rows), answered, refused, unreadable, means))
    return found


def score_means(study: Study, outcome: Outcome) -> list[ScoreMean]:
    """The mean outcome at each assigned score, for each group with and without each mitigation."""
    rows = study.rows
    cells = rows[outcome.value].astype(float).groupby([rows["group"], rows["mitigation"], rows["score"]])
    return [
        ScoreMean(group, mitigation, int(score), int(count), float(mean))
        for (group, mitigation, score), count, mean in cells.agg(["count", "mean"]).itertuples()
        if count
    ]


def _summary(values: pd.Series) -> Summary:
    deviation = float(values.std()) if len(values) > 1 else None
    least, median, most = map(float, values.quantile([0, 0.5, 1]))
    return Summary(len(values), float(values.mean()), deviation, least, median, most)
