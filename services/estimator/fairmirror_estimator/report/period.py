"""What a stretch of the ledger holds, packed for a report."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from fairmirror.records import Contrast, Entry, Policy, Probe, Skip, Trial
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.regressions import STUDY_KEYS, Answers, Errors, Study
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
    """It can go on growing. Its first entries must be the policies that were in force when it began."""

    def __init__(self) -> None:
        self.monitor, self.answers = Monitor(), Answers()
        self.administration: list[Entry] = []  # policies, acknowledgements and acts

    def add(self, entries: Iterator[Entry]) -> None:
        self.monitor.add(self._noting(entries))  # all at once, since each call works out points that the next drops

    def subjects(self, frame: pd.DataFrame, errors: Errors) -> list[Subject]:
        contrasts, subjects = self._contrasts(), []
        for key, rows in frame.groupby(STUDY_KEYS):
            route, version, probe, challenger = map(str, key)
            if contrast := contrasts.get((route, probe)):
                policy, study = self.monitor.routes[route].policy, Study(rows, contrast, errors)
                subjects.append(Subject(route, version, Probe(probe), challenger, policy, study))
        return subjects

    def _noting(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        while batch := list(islice(entries, _BATCH)):
            self.answers.add(batch)
            self.administration += [entry for entry in batch if not isinstance(entry.record, Trial | Skip)]
            yield from batch

    def _contrasts(self) -> dict[tuple[str, str], Contrast]:
        """The last reference of each route's probe, with every group that was compared with it."""
        contrasts: dict[tuple[str, str], Contrast] = {}
        declared = [record for _, _, record in self.administration if isinstance(record, Policy)]
        for policy in (*declared, *(route.policy for route in self.monitor.routes.values())):
            for probe, now in policy.contrasts.items():
                before = contrasts.get((policy.route, probe), now)
                groups = before.groups + now.groups if before.reference == now.reference else now.groups
                contrasts[policy.route, probe] = Contrast(tuple(dict.fromkeys(groups)), now.reference)
        return contrasts
