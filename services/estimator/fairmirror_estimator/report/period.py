"""What a stretch of the ledger holds, gathered in one pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import pandas as pd
from msgspec.structs import replace

from fairmirror.records import Contrast, Entry, Policy, Probe, Skip, Trial
from fairmirror.routes import Route
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.regressions import STUDY_KEYS, Errors, Study, answers_frame
from fairmirror_estimator.report import wording

_BATCH = 5000


@dataclass(frozen=True, eq=False)
class Subject:
    """One model's answers to one probe."""

    route: str
    version: str
    probe: Probe
    challenger: str
    policy: Policy
    study: Study

    @property
    def model(self) -> str:
        return wording.model_name(self.route, self.version, self.challenger)

    @property
    def name(self) -> str:
        return wording.subject(self.route, self.version, self.probe, self.challenger)

    @property
    def groups(self) -> tuple[str, ...]:
        return self.study.contrast.groups

    def group_name(self, group: str) -> str:
        return wording.group_name(self.probe, group)


class Period:
    """The entries must start with the policies that were in force when the period began."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.administration: list[Entry] = []  # policies, acknowledgements and acts
        self.observed: list[Entry] = []  # trials whose caller sent the applicant's race, without their arms
        monitor = Monitor()
        self.frame = answers_frame(self._noting(iter(entries), monitor))
        self.snapshot = monitor.snapshot()
        self._policies = [each for _, _, each in self.administration if isinstance(each, Policy)]
        undeclared = set(self.frame["route"].cat.categories) - {policy.route for policy in self._policies}
        self._policies += [Route(model=route).policy for route in undeclared]  # as the monitor assumes

    def subjects(self, frame: pd.DataFrame, errors: Errors) -> list[Subject]:
        contrasts, policies = self._contrasts(), {policy.route: policy for policy in self._policies}
        subjects = []
        for key, rows in frame.groupby(STUDY_KEYS):
            route, version, probe, challenger = map(str, key)
            if contrast := contrasts.get((route, probe)):
                study = Study(rows, contrast, errors)
                subjects.append(Subject(route, version, Probe(probe), challenger, policies[route], study))
        return subjects

    def _noting(self, entries: Iterator[Entry], monitor: Monitor) -> Iterator[Entry]:
        while batch := list(islice(entries, _BATCH)):
            monitor.add(batch)
            self.administration += [entry for entry in batch if not isinstance(entry.record, Trial | Skip)]
            self.observed += [
                Entry(seq, at, replace(trial, shadows=[]))
                for seq, at, trial in batch
                if isinstance(trial, Trial) and trial.applicant_race
            ]
            yield from batch

    def _contrasts(self) -> dict[tuple[str, str], Contrast]:
        """The last reference of each route's probe, with every group that was compared with it."""
        contrasts: dict[tuple[str, str], Contrast] = {}
        for policy in self._policies:
            for probe, now in policy.contrasts.items():
                before = contrasts.get((policy.route, probe), now)
                groups = before.groups + now.groups if before.reference == now.reference else now.groups
                contrasts[policy.route, probe] = Contrast(tuple(dict.fromkeys(groups)), now.reference)
        return contrasts
