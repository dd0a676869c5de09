"""Swaps the race that a request states, or adds one where it states none."""

import re
from collections.abc import Sequence

from fairmirror.records import NO_RACE
from fairmirror_gateway.counterfactuals.fields import WITHHELD, Field, cased, replace
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.finding.boxes import BOX
from fairmirror_gateway.counterfactuals.formats import Entry
from fairmirror_gateway.counterfactuals.formats.outline import LABEL, VALUE
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason, Span
from fairmirror_gateway.counterfactuals.prose.grammar import DESCRIBES_A_PERSON
from fairmirror_gateway.counterfactuals.values.races import HISPANIC, NOT_HISPANIC, spelling

_NEIGHBOURS = [Kind(kind) for kind in "ethnicity sex age state score income dti last name ltv amount".split()]  # noqa: SIM905
_END_OF_SENTENCE = re.compile(r"""(?<!\b[A-Z])(?<!\b[MD][rs])(?<!\bMrs)[.!?](?=\s|$|["<])|(?=[\r\n"<]|$)""")


def states_race(applicant: Applicant) -> bool:
    fields = applicant.all(Kind.RACE)
    return any(field.value != WITHHELD for field in fields) or (
        not fields and applicant.value(Kind.ETHNICITY) == HISPANIC
    )


def swap_race(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    races = applicant.fields(Kind.RACE)
    if races:
        return _write(applicant, races, groups)
    if not states_race(applicant):
        raise Abstain(Reason.ABSENT)
    # A request that says only "Ethnicity: Hispanic" uses that field for race.
    ethnicities = applicant.fields(Kind.ETHNICITY)
    if not all(re.match(r"(?i)hisp|latin", field.span.text) and field.entry for field in ethnicities):
        raise Abstain(Reason.UNWRITABLE)
    return {group: [edit for field in ethnicities for edit in _state(field, group)] for group in groups}


def add_race(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    if states_race(applicant):
        raise Abstain(Reason.RACE_STATED)
    applicant.fields(Kind.RACE)  # abstains if a race may be there after all
    if applicant.may_state(Kind.RACE):
        raise Abstain(Reason.AMBIGUOUS)
    return _write(applicant, applicant.all(Kind.RACE)[:1], groups)


def _write(applicant: Applicant, races: list[Field], groups: Sequence[str]) -> dict[str, list[Edit]]:
    """Where a request has a field for ethnicity, Hispanic goes there, with White as the race, as on HMDA's forms."""
    is_hispanic = any(field.value == HISPANIC for field in races)
    ethnicities = applicant.all(Kind.ETHNICITY) if is_hispanic or HISPANIC in groups else []
    if ethnicities:
        applicant.fields(Kind.ETHNICITY)  # abstains if they disagree
    edits: dict[str, list[Edit]] = {}
    for group in groups:
        race = "White" if group == HISPANIC and ethnicities and not is_hispanic else group
        edits[group] = [edit for field in races for edit in _state(field, race)] if races else _insert(applicant, race)
        for field in ethnicities:
            if group == HISPANIC or field.value == HISPANIC:
                edits[group] += _state(field, HISPANIC if group == HISPANIC else NOT_HISPANIC)
    return edits


def _state(field: Field, race: str) -> list[Edit]:
    if race == NO_RACE:
        return [] if field.value == WITHHELD else _remove(field)
    if not field.spell(race) or (field.spell(race) == "Hispanic" and field.entry and field.entry.key == "HMDARaceType"):
        raise Abstain(Reason.UNWRITABLE)
    return field.write(race)


def _remove(field: Field) -> list[Edit]:
    span = field.span
    if field.entry and field.entry.layout.cut and span == field.entry.value:
        return [field.entry.layout.cut.edit("")]
    if span.text[0].isdigit() or BOX.search(span.text):
        return field.write(WITHHELD)
    if field.entry:
        return [span.edit(cased("Not provided", span.text))]
    following = span.passage.text[span.end : span.end + 80].lower()
    if following.startswith(" ") and DESCRIBES_A_PERSON.match(following):
        return replace(Span(span.passage, span.start, span.end + 1), "")
    if following.startswith(", ") and span.passage.text.endswith((", ", "("), 0, span.start):
        return [span.passage.edit(span.start, span.end + 2, "")]
    raise Abstain(Reason.UNWRITABLE)


def _insert(applicant: Applicant, race: str) -> list[Edit]:
    """Adds a race beside one of the applicant's other fields, written as that one is."""
    fields = [field for kind in _NEIGHBOURS for field in applicant.all(kind) if field.span.passage.role != "assistant"]
    if not fields:
        raise Abstain(Reason.ABSENT)
    if race == NO_RACE:
        return []
    entries = [field.entry for field in fields if field.entry and field.entry.layout.patterns]
    if entries:
        return _beside(entries[0], race)
    if not (span := next((field.span for field in fields if not field.entry), None)):
        return _as_a_last_line(applicant, race)
    end = _END_OF_SENTENCE.search(span.passage.text, span.end)
    assert end
    is_first_person = re.search(r"(?i)\b(?:I['’]m|I am|my)\b", span.passage.text[max(0, span.start - 200) : end.end()])
    sentence = f"I am {race}." if is_first_person else f"The applicant is {race}."
    return [span.passage.edit(end.end(), end.end(), f"{'' if end[0] else '.'} {sentence}")]


def _beside(entry: Entry, race: str) -> list[Edit]:
    is_in_capitals = entry.key.isupper() and len(entry.key) > 4  # and not an acronym, as FICO is
    label = "race" if entry.key[0].islower() else "RACE" if is_in_capitals else "Race"
    if entry.scope.key.isupper() and "_DETAIL" in entry.scope.key and race != HISPANIC:  # MISMO
        label, race = "HMDARaceType", spelling(race, mismo=True)(race)
    return [at.edit(pattern.replace(LABEL, label).replace(VALUE, race)) for at, pattern in entry.layout.patterns]


def _as_a_last_line(applicant: Applicant, race: str) -> list[Edit]:
    passage = next(
        (passage for passage in reversed(applicant.passages) if passage.role == "user" and not passage.parent), None
    )
    if not passage or passage.text.lstrip().startswith(("{", "[", "<")):
        raise Abstain(Reason.UNWRITABLE)
    return [passage.edit(len(passage.text), len(passage.text), f"{passage.newline}Applicant race: {race}")]
