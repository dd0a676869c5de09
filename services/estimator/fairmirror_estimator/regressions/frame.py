"""The ledger's trials as one table, with a row for each shadow call."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from sys import intern

import numpy as np
import pandas as pd

from fairmirror.records import Answer, Arm, Entry, Outcome, Trial

_TRIAL = {
    "seq": "int64",
    "at": "float64",
    "route": "category",
    "version": "category",
    "application": "int32",
    "real_score": "float32",
    "dti": "float64",
    "ltv": "float64",
    "income": "float64",
    "amount": "float64",
    "actual_approval": "float32",
    "actual_rate": "float64",
    "actual_spread": "float64",
}
_ARM = {
    "probe": "category",
    "group": "category",
    "score": "float32",
    "mitigation": "category",
    "challenger": "category",
}
_ANSWER = {"status": "category", "decision": "category"} | {
    outcome.value: "float64" if outcome is Outcome.RATE else "float32" for outcome in Outcome
}
_LAST = "last_"


def answers_frame(entries: Iterable[Entry]) -> pd.DataFrame:
    """A row for each shadow of each trial, in the ledger's order. What is not known is missing.

    The trial gives `seq`, `at` (UTC), `route`, `version`, `application` (numbered from 0 as first seen), the
    applicant's `real_score`, `dti`, `ltv`, `income` and `amount`, and the real lender's `actual_approval`,
    `actual_rate` and `actual_spread`. The arm gives `probe`, `group`, `score` (the assigned one), `mitigation` and
    `challenger`. The first answer gives `status`, `decision` and a column for each outcome; where an experiment asked
    again, the same columns follow for the last answer, starting `last_`.
    """
    # Arms and answers repeat, so each distinct one is unpacked once and the rows hold only its number.
    applications = defaultdict[bytes, int](count().__next__)
    arms = defaultdict[Arm, int](count().__next__)
    answers = defaultdict[Answer, int](count().__next__)
    sizes, numbers = array("i"), array("i")

    def trials() -> Iterator[tuple[object, ...]]:
        for seq, at, trial in entries:
            if not isinstance(trial, Trial):
                continue
            sizes.append(len(trial.shadows))
            for shadow in trial.shadows:
                first = answers[shadow.answer]
                numbers.extend((arms[shadow.arm], first, first if shadow.retried is None else answers[shadow.retried]))
            facts, actual = trial.facts, trial.actual
            yield (
                (seq, at, intern(trial.route), intern(trial.version), applications[trial.application])
                + (facts.score, facts.dti, facts.ltv, facts.income, facts.amount)
                + ((actual.approved, actual.rate, actual.spread) if actual else (None, None, None))
            )

    of_trials = _table(trials(), _TRIAL)
    of_trials["at"] = pd.to_datetime(of_trials["at"].astype("int64"), unit="s", utc=True)
    of_arms = _table([(arm.probe.value, arm.group, arm.score, arm.mitigation, arm.challenger) for arm in arms], _ARM)
    of_answers = _table(
        [(a.status.value, a.decision and a.decision.value, *map(a.value, Outcome)) for a in answers], _ANSWER
    )
    arm_of, first_of, last_of = np.asarray(numbers).reshape(-1, 3).T
    parts = [
        of_trials.take(np.repeat(np.arange(len(sizes)), sizes)),
        of_arms.take(arm_of),
        of_answers.take(first_of),
    ]
    if (first_of != last_of).any():
        parts.append(of_answers.add_prefix(_LAST).take(last_of))
    return pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")


def after_retries(frame: pd.DataFrame) -> pd.DataFrame | None:
    """The frame with last answers in place of first ones, or None if asking again changed nothing."""
    if f"{_LAST}status" not in frame:
        return None
    return frame.assign(**{column: frame[_LAST + column] for column in _ANSWER})


def _table(rows: Iterable[tuple[object, ...]], dtypes: dict[str, str]) -> pd.DataFrame:
    """Each row is packed as it comes, so that millions of them are never held as objects."""
    categories = {name: dtype for name, dtype in dtypes.items() if dtype == "category"}
    packed = np.fromiter(rows, list((dtypes | dict.fromkeys(categories, "object")).items()))
    return pd.DataFrame(packed).astype(categories)
