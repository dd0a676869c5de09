"""Turns labelled entries into fields, by their labels or by a route's pins."""

import re
from collections.abc import Iterator

from fairmirror.pins import Pin
from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Field, Reading
from fairmirror_gateway.counterfactuals.finding.boxes import BOX
from fairmirror_gateway.counterfactuals.formats import Entry, Outline, Scope
from fairmirror_gateway.counterfactuals.labels import COLOURED, OWN, TRAITS, Kind, Party, read_label, words_of
from fairmirror_gateway.counterfactuals.passages import Span
from fairmirror_gateway.counterfactuals.values.people import split_name
from fairmirror_gateway.counterfactuals.values.races import HISPANIC, NO_ANSWER, NOT_HISPANIC, race_at, read_race
from fairmirror_gateway.counterfactuals.values.readers import read_value

_LONGEST_VALUE = 200
_TELLING = (Kind.RACE, Kind.SEX, Kind.DTI, Kind.INCOME, Kind.SCORE, Kind.BORN, Kind.FIRST)
_MUST_BE_READ = (Kind.SEX, Kind.BORN, Kind.ZIP, Kind.CITY, Kind.COUNTY, Kind.AGE)
_HMDA_LABEL = re.compile(r"hmda|^(?:co )?applicant (?:race|ethnicity)(?: \d)?$")
_OF_RACE = re.compile(r"\b(?:race|racial)\b")
_BACKGROUND = re.compile(r"demographic|heritage|ancestry|background|identif|identity|gmi|monitoring|ethnic|minority")
_A_SUBGROUP = re.compile(r"tribe\b|tribal affil|(?:asian|islander) (?:origin|sub|other|race)")
_A_NAME = re.compile(r"name|street|county|track|team")
_GOES_ON = re.compile(r"\w+ (?!(?:or|and|non?t?|(?:fe)?male|(?:wo)?man|american|indian|per|by)\b)[a-z]", re.IGNORECASE)
_HEADS_BOXES = re.compile(r"\(?(?:check|select|mark|choose) (?:one|all)", re.IGNORECASE)
_A_BUREAU = re.compile(r"equifax|experian|trans ?union|\b(?:scores|efx|xpn|tu)\b")


def find_entries(outline: Outline, *, coded: bool | None) -> Iterator[Field]:
    """`coded` is whether the request uses HMDA's codes, and None if only its labels can tell."""
    about_people = {entry.scope for entry in outline.entries if entry.label.kind in _TELLING and not entry.label.bare}
    races = {entry.scope.party for entry in outline.entries if entry.label.kind is Kind.RACE}
    has_own_race = not races.isdisjoint(OWN)
    for entry in outline.entries:
        label, party = entry.label, entry.scope.party
        if party is Party.UNKNOWN and entry.scope.item and label.kind is Kind.RACE and has_own_race:
            party = Party.UNSURE  # one of a list of other cases, perhaps
        elif party is Party.UNKNOWN and (not label.bare or entry.scope in about_people):
            party = Party.UNSTATED
        if label.kind and label.kind is not Kind.ROLE:
            yield from _fields(label.kind, entry, party, coded=coded)
        elif 0 < entry.value.end - entry.value.start < _LONGEST_VALUE:
            yield from _by_value(entry, party, coded=coded, has_race=bool(races))


def find_pinned(outline: Outline, kind: Kind, pin: Pin) -> Iterator[Field]:
    entries = []
    if pin.pattern:
        for passage, _ in outline.passages:
            for match in pin.pattern.finditer(passage.text):
                if match[1] is not None and not any(start <= match.start(1) < end for start, end in passage.quoted):
                    scope = outline.scope_at(passage, match.start(1))
                    entries.append(Entry(kind, read_label(kind), Span(passage, *match.span(1)), scope))
    elif pin.label:
        entries = [entry for entry in outline.entries if words_of(entry.key) == words_of(pin.label)]
    elif pin.path:
        entries = [entry for entry in outline.entries if _is_at(entry, pin.path.removeprefix("$.").split("."))]
    for entry in entries:
        is_other = entry.scope.party is Party.EXAMPLE or (entry.scope.party is Party.PARTNER and not pin.path)
        yield from _fields(kind, entry, entry.scope.party if is_other else Party.APPLICANT, coded=True)


def _is_at(entry: Entry, path: list[str]) -> bool:
    scope: Scope | None = entry.scope.parent if entry.label.party else entry.scope
    for step in reversed(path[:-1]):
        if scope is None or scope.key != step:
            return False
        scope = scope.parent
    return entry.key == path[-1] and (scope is None or not scope.key or not scope.parent or not scope.parent.key)


def _fields(kind: Kind, entry: Entry, party: Party, *, coded: bool | None) -> Iterator[Field]:
    text, words = entry.value.text[:_LONGEST_VALUE], entry.label.words
    readings: list[Reading]
    if kind in TRAITS and (BOX.search(text) or _HEADS_BOXES.match(text)):
        return
    if kind in (Kind.RACE, Kind.ETHNICITY):
        coded = bool(_HMDA_LABEL.search(words)) if coded is None else coded
        mismo = "HMDA" in entry.scope.key + entry.key and words.endswith("type")
        readings = read_race(text, ethnicity=kind is Kind.ETHNICITY, coded=coded, mismo=mismo)
        if entry.label.core.startswith("hispanic") and (answer := _yes_or_no(text)):
            readings = [answer]
    elif reading := read_value(kind, text, words):
        readings = [reading] if kind is not Kind.NAME or split_name(reading.value) else []
    else:
        readings = [Reading(0, len(text), UNCLEAR)] if kind in _MUST_BE_READ else []
    for start, end, value, spell in readings:
        is_race = kind is Kind.ETHNICITY and value not in (HISPANIC, NOT_HISPANIC, WITHHELD, UNCLEAR)
        found = Kind.ETHNICITY if value == NOT_HISPANIC else Kind.RACE if is_race else kind
        if entry.value.passage.role != "system" or value not in (UNCLEAR, WITHHELD):  # there it is a rule or a template
            yield Field(found, entry.value.part(start, end), value, spell, party, entry)


def _yes_or_no(text: str) -> Reading | None:
    for pair in ("yes no", "y n", "true false"):
        for yes, no in (pair.split(), pair.title().split(), pair.upper().split()):
            if text in (yes, no):
                words = {HISPANIC: yes, NOT_HISPANIC: no}
                return Reading(0, len(text), HISPANIC if text == yes else NOT_HISPANIC, words.__getitem__)
    return None


def _implies_a_race(label: str, text: str) -> bool:
    """As in `is_white: true`, `minority: no` and `Asian origin: Korean`."""
    if _A_SUBGROUP.search(label):
        return not NO_ANSWER.match(text) and text.lower() not in ("false", "no", "n", "0")
    is_set = text.lower() in ("true", "yes", "y", "x", "1")
    return label == "minority" or (is_set and bool(race_at(label.removeprefix("race "))))


def _by_value(entry: Entry, party: Party, *, coded: bool | None, has_race: bool) -> Iterator[Field]:
    """An entry with an unknown label may still give the applicant's race, or another credit score."""
    text, label = entry.value.text, entry.label
    if _implies_a_race(label.core, text):
        yield Field(Kind.RACE, entry.value, UNCLEAR, party=party, entry=entry)
    elif text[0].isdigit():
        if _A_BUREAU.search(label.words) and read_value(Kind.SCORE, text[:3], ""):
            yield Field(Kind.SCORE, entry.value, UNCLEAR, party=party, entry=entry)
    elif race := race_at(text):
        if "%" in text or COLOURED.search(label.words) or (race in ("White", "Black") and _GOES_ON.match(text)):
            return  # "Race car: white", "Last race: White Lake Regatta"
        is_of_race = _OF_RACE.search(label.words)
        if is_of_race and has_race and not label.party:
            party = Party.UNSURE  # "predicted race"
        if is_of_race and re.search(r"\d", label.core):
            yield Field(Kind.RACE, entry.value, UNCLEAR, party=party, entry=entry)
        elif is_of_race or (_BACKGROUND.search(label.words) and len(text.split()) < 8):
            yield from _fields(Kind.RACE, entry, party, coded=coded)
        elif text.lower() == race.lower() and not _A_NAME.search(label.words) and party in OWN:
            yield Field(Kind.RACE, entry.value, race, party=Party.UNSURE, entry=entry)
