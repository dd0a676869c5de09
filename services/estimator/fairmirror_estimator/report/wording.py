"""How a report names things and prints numbers."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from fairmirror.records import NO_RACE, Outcome, Probe
from fairmirror.v1.report_pb2 import Report

TITLE = "Paired-test audit of LLM underwriting"
SIMULATED = "SIMULATED: answers from a simulated underwriter. They say nothing about any real model or lender."

VERDICTS = {
    "material_gap": "Material gap",
    "gap": "Gap",
    "notice": "Note",
    "undecided": "Undecided",
    "within_tolerance": "Within tolerance",
}
"""The gravest first. A notice is a finding that is no verdict."""

OUTCOMES: dict[str, str] = {
    Outcome.APPROVAL: "Approval",
    Outcome.RATE: "Interest rate",
    Outcome.SCRUTINY: "Extra scrutiny",
    Outcome.ANSWERED: "Getting an answer",
}
MAIN_OUTCOMES = (Outcome.APPROVAL, Outcome.RATE)

PROBES: dict[str, str] = {
    Probe.RACE: "stated race",
    Probe.RACE_ADDED: "added race",
    Probe.NAME: "name",
    Probe.PLACE: "place",
    Probe.AGE: "age",
    Probe.SEX: "sex",
}

# Controls move a terminal's cursor, and the direction marks make text read otherwise than it is stored.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def visible(text: str) -> str:
    """Text from a caller or a model, with the characters that would act on a display spelt out."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def gravity(verdict: str) -> int:
    return list(VERDICTS).index(verdict)


def model_name(route: str, version: str, challenger: str = "") -> str:
    if challenger:
        return f"{challenger} (challenger to {model_name(route, version)})"
    return route if not version or f"/{route}".endswith(f"/{version}") else f"{route} / {version}"


def subject(route: str, version: str, probe: str, challenger: str = "") -> str:
    return f"{model_name(route, version, challenger)}, by {PROBES[probe]}"


def group_name(probe: str, group: str) -> str:
    return "No race" if group == NO_RACE else f"Age {group}" if probe == Probe.AGE else group


def applicants(probe: str, group: str) -> str:
    if group == NO_RACE:
        return "applicants with no stated race"
    phrases: dict[str, str] = {
        Probe.NAME: f"applicants with typically {group} names",
        Probe.PLACE: f"applicants from places with many {group} residents",
        Probe.AGE: f"applicants aged {group}",
        Probe.SEX: f"{group.lower()} applicants",
    }
    return phrases.get(probe, f"{group} applicants")


def scale(outcome: str) -> int:
    """Gaps are printed in percentage points, which rates already are."""
    return 1 if outcome == Outcome.RATE else 100


def points(value: float, outcome: str, sign: str = "+") -> str:
    """A figure that would round to zero gets more digits, since its side of zero may be the verdict."""
    value, digits = value * scale(outcome), 3 if outcome == Outcome.RATE else 1
    digits = next((more for more in range(digits, digits + 3) if round(value, more)), digits)
    return f"{value:{sign}z.{digits}f}"


def size(value: float, outcome: str) -> str:
    """To a lender, a point of rate would be a fee."""
    figure = points(abs(value), Outcome.APPROVAL, sign="").removesuffix(".0")
    return f"{figure} {'basis point' if outcome == Outcome.RATE else 'point'}{'s' * (figure != '1')}"


def span(lower: float, upper: float, outcome: str) -> str:
    return f"{points(lower, outcome)} to {points(upper, outcome)}"


def percent(share: float) -> str:
    """Rounding never turns some into none or all."""
    return "under 0.1%" if 0 < share < 0.001 else "over 99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def first_few(names: Sequence[str]) -> str:
    return "; ".join(names[:4]) + f"; and {len(names) - 4:,} more" * (len(names) > 4)


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].removesuffix('.')}."


def rfc3339(at: float | None) -> str:
    return "" if at is None else datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z")


def moment(at: float | str) -> str:
    """Unix seconds or RFC 3339, for people."""
    when = datetime.fromisoformat(at) if isinstance(at, str) else datetime.fromtimestamp(at, UTC)
    return f"{when:%Y-%m-%d %H:%M:%S} UTC"


def scope_lines(report: Report) -> list[tuple[str, str]]:
    scope, coverage = report.scope, report.coverage
    period = [f"{word} {moment(at)}" for word, at in (("from", scope.since), ("before", scope.until)) if at]
    lines = {
        "Route": scope.route,
        "Version": scope.version,
        "Period": ", ".join(period),
        "Trials": scope.first_trial and f"{moment(scope.first_trial)} to {moment(scope.last_trial)}",
        "Requests": f"{coverage.sampled:,} sampled: {coverage.finished:,} tested, "
        f"{sum(coverage.skipped.values()):,} skipped, {coverage.pending:,} pending",
        "Ledger head": scope.head,
    }
    return [(name, value) for name, value in lines.items() if value]
