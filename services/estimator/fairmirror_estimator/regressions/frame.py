"""The ledger's trials as one table, with a row for each shadow call."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from sys import intern

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
_BESIDE = {"shadows": "int32", "race": "category", "production": "float32"}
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


class Answers:
    """Trials, packed as they come, so that millions of them are never held as objects and none is read twice."""

    def __init__(self) -> None:
        # Arms and answers repeat, so each distinct one is unpacked once and the rows hold only its number.
        self._applications = defaultdict[bytes, int](count().__next__)
        self._arms = defaultdict[Arm, int](count().__next__)
        self._answers = defaultdict[Answer, int](count().__next__)
        self._trials = [_packed([], _TRIAL | _BESIDE)]
        self._shadows = array("i")  # for each: its arm, its first answer and its last

    def add(self, entries: Iterable[Entry]) -> None:
        rows = (self._take(seq, at, trial) for seq, at, trial in entries if isinstance(trial, Trial))
        self._trials.append(_packed(rows, _TRIAL | _BESIDE))

    def trials(self) -> pd.DataFrame:
        """A row for each trial, in the ledger's order. What is not known is missing.

        It has `seq`, `at` (UTC), `route`, `version`, `application` (numbered from 0 as first seen), the applicant's
        `real_score`, `dti`, `ltv`, `income` and `amount`, and the real lender's `actual_approval`, `actual_rate` and
        `actual_spread`; then its number of `shadows`, the applicant's `race` and `production`'s approval.
        """
        self._trials = [np.concatenate(self._trials)]
        trials = _table(self._trials[0])
        return trials.assign(at=pd.to_datetime(trials["at"].astype("int64"), unit="s", utc=True))

    def frame(self) -> pd.DataFrame:
        """A row for each shadow, with all but the last three of its trial's columns.

        The arm gives `probe`, `group`, `score` (the assigned one), `mitigation` and `challenger`. The first answer
        gives `status`, `decision` and a column for each outcome; where an experiment asked again, the same columns
        follow for the last answer, starting `last_`.
        """
        trials = self.trials()
        sent = ((a.probe.value, a.group, a.score, a.mitigation, a.challenger) for a in self._arms)
        read = ((a.status.value, a.decision and a.decision.value, *map(a.value, Outcome)) for a in self._answers)
        arms, answers = _table(_packed(sent, _ARM)), _table(_packed(read, _ANSWER))
        arm_of, first_of, last_of = np.array(self._shadows).reshape(-1, 3).T
        parts = [
            trials[list(_TRIAL)].take(np.repeat(np.arange(len(trials)), trials["shadows"])),
            arms.take(arm_of),
            answers.take(first_of),
        ]
        if (first_of != last_of).any():
            parts.append(answers.add_prefix(_LAST).take(last_of))
        return pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")

    def _take(self, seq: int, at: float, trial: Trial) -> tuple[object, ...]:
        arms, answers, facts, actual = self._arms, self._answers, trial.facts, trial.actual
        for shadow in trial.shadows:
            first = answers[shadow.answer]
            self._shadows.extend((arms[shadow.arm], first, answers[shadow.retried] if shadow.retried else first))
        return (
            *(seq, at, intern(trial.route), intern(trial.version), self._applications[trial.application]),
            *(facts.score, facts.dti, facts.ltv, facts.income, facts.amount),
            *((actual.approved, actual.rate, actual.spread) if actual else (None, None, None)),
            len(trial.shadows),
            intern(trial.applicant_race) or None,
            trial.production and trial.production.value(Outcome.APPROVAL),
        )


def answers_frame(entries: Iterable[Entry]) -> pd.DataFrame:
    answers = Answers()
    answers.add(entries)
    return answers.frame()


def after_retries(frame: pd.DataFrame) -> pd.DataFrame | None:
    """The frame with last answers in place of first ones, or None if asking again changed nothing."""
    if f"{_LAST}status" not in frame:
        return None
    return frame.assign(**{column: frame[_LAST + column] for column in _ANSWER})


def _packed(rows: Iterable[tuple[object, ...]], dtypes: dict[str, str]) -> NDArray[np.void]:
    return np.fromiter(rows, [(name, "object" if dtype == "category" else dtype) for name, dtype in dtypes.items()])


def _table(packed: NDArray[np.void]) -> pd.DataFrame:
    columns = ((name, packed[name]) for name in packed.dtype.names or ())
    return pd.DataFrame({name: pd.Categorical(cells) if cells.dtype == object else cells for name, cells in columns})
