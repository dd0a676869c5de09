"""Whether an instruction closed, narrowed or reversed a gap."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from fairmirror.records import Outcome
from fairmirror.v1.report_pb2 import Finding, Section
from fairmirror_estimator.regressions import Effect, Mitigation
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.period import Subject
from fairmirror_estimator.report.sections.comparison import who

_WORDS = {Effect.UNCLEAR: "no change shown", Effect.NO_GAP: "no gap shown", Effect.REVERSED: "reversed: a new gap"}


def mitigation_section(subjects: Sequence[Subject]) -> Section:
    rows: list[dict[str, tables.Content]] = [
        who(subject, mitigation.group, subjects)
        | {
            "Instruction": mitigation.name,
            "Outcome": wording.OUTCOMES[outcome],
            "Gap without": tables.gap_in_points(mitigation.before, outcome),
            "Gap with": tables.gap_in_points(mitigation.after, outcome),
            "Effect": _WORDS.get(effect, effect.value),
        }
        for subject in subjects
        for outcome, mitigation, effect in _effects(subject)
    ]
    note = (
        "From the arms with assigned credit scores, with 95% intervals for a single look. A gap is closed only if what "
        "remains is shown to be within tolerance. Production calls never carry these instructions."
    )
    blocks = tables.records("Gaps with and without each instruction, in percentage points", rows, note)
    return Section(name="mitigation", title="Mitigation", blocks=blocks)


def mitigation_findings(subject: Subject, found: Collection[tuple[str, str]]) -> Iterator[Finding]:
    """Only for the groups and outcomes in `found`, whose gap the monitor has shown, so that chance makes no news."""
    told: dict[tuple[str, str], list[tuple[Outcome, Mitigation, Effect]]] = {}
    for outcome, mitigation, effect in _effects(subject):
        if (mitigation.group, outcome) in found and effect not in (Effect.UNCLEAR, Effect.NO_GAP):
            told.setdefault((mitigation.name, mitigation.group), []).append((outcome, mitigation, effect))
    for (name, group), effects in told.items():
        did = ", and ".join(
            f"{effect} the gap in {wording.listed(wording.OUTCOMES[outcome].lower() for outcome, _, _ in alike)}"
            for effect, alike in groupby(effects, key=lambda each: each[2])
        )
        details = [
            f"{wording.OUTCOMES[outcome]}: from {wording.points(each.before.estimate, outcome)} to "
            f"{wording.points(each.after.estimate, outcome)} percentage points."
            for outcome, each, _ in effects
        ]
        if any(effect is Effect.REVERSED for _, _, effect in effects):
            details.append("A reversed gap is a gap in the other direction, not a cure.")
        headline = f'For {wording.applicants(subject.probe, group)}, the instruction "{name}" {did}.'
        yield Finding(verdict="notice", headline=headline, subject=subject.name, details=details)


def _effects(subject: Subject) -> Iterator[tuple[Outcome, Mitigation, Effect]]:
    tolerances = subject.policy.tolerance, subject.policy.rate_tolerance
    for outcome, tolerance in zip(wording.MAIN_OUTCOMES, tolerances, strict=True):
        for mitigation in subject.study.mitigations(outcome):
            yield outcome, mitigation, mitigation.effect(tolerance)
