"""Production's own decisions, for the callers who sent the applicant's race."""

from collections.abc import Iterable

import pandas as pd

from fairmirror.records import Entry, Facts, Outcome, Trial
from fairmirror_estimator.observation.comparisons import Observation, observe
from fairmirror_estimator.regressions import NotEstimable

_FACTS = list(Facts.__struct_fields__)
_MAX_RACES = 12  # callers write the header as they like


def decisions_frame(entries: Iterable[Entry]) -> pd.DataFrame:
    """Each application's first decision in a version: `route`, `version`, `race`, `approval` and the facts."""
    rows: dict[tuple[str, str, bytes], tuple[object, ...]] = {}
    for _, _, trial in entries:
        if isinstance(trial, Trial) and trial.applicant_race.strip() and trial.production and trial.production.decision:
            row = trial.route, trial.version, _race(trial.applicant_race), trial.production.value(Outcome.APPROVAL)
            facts = (getattr(trial.facts, name) for name in _FACTS)
            rows.setdefault((trial.route, trial.version, trial.application), (*row, *facts))
    frame = pd.DataFrame(list(rows.values()), columns=["route", "version", "race", "approval", *_FACTS])
    return frame.astype(dict.fromkeys(["approval", *_FACTS], float))


def observe_decisions(decisions: pd.DataFrame, reference: str) -> Observation | NotEstimable:
    """Rows of `decisions_frame`, controlling for each fact that four in five of the requests gave."""
    if decisions.empty:
        return NotEstimable("no decided request came with the applicant's race")
    controls = decisions[[name for name in _FACTS if decisions[name].notna().mean() >= 0.8]]
    if controls.columns.empty:
        return NotEstimable("too few requests gave credit figures to control for, and a raw gap would mislead")
    race = decisions["race"]
    commonest = race.where(race.isin(race.value_counts().index[:_MAX_RACES]))
    return observe(decisions["approval"], commonest, _race(reference), controls)


def _race(written: str) -> str:
    return " ".join(written.split()).title()
