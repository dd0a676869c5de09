"""Moves the home to a city and ZIP code of the same state where a group is the largest."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Field, cased
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.labels import OWN, PLACES, Kind, Party
from fairmirror_gateway.counterfactuals.lists import places, state_code
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason, Span, occurrences
from fairmirror_gateway.counterfactuals.prose.sentences import SOMEONE_ELSE
from fairmirror_gateway.counterfactuals.prose.text import Prose

_STATE = re.compile(
    r"(?<=[a-zA-Z]),? (?P<state>[A-Z]{2}"
    r"|(?<=, )(?:(?:New|North|South|West|Rhode) )?[A-Z][a-z]+)\b(?:,? (?P<zip>\d{5}(?:-\d{4})?)\b)?"
)
_CITY = re.compile(
    r"(?:^|[,:=|(\"'>\n*] ?|\b(?:in|near|at) |\b(?:St|Ave|Rd|Dr|Ln|Blvd|Street|Avenue|Road|Drive"
    r"|Lane)\.? )(?P<city>(?:(?:St|Ft|Mt)\. )?[A-Z][A-Za-z'-]+(?: [A-Z][A-Za-z'-]+){0,2})$"
)
_A_COUNTY = re.compile(r"(?<=[a-z] )(?:County|Parish)\b")
_LEADS_TO_A_PLACE = re.compile(r"(?i)\b(?:in|zip|code|the),? $")
_ELSEWHERE = (Party.STRANGER, Party.THING, Party.EXAMPLE)
_A_STREET = re.compile(r"(?i)\b(?:street|ave|avenue|rd|road|drive|ln|lane|blvd|county)\b|. st\b")
_A_HOME = re.compile(r"\b(?:property|home|house|condo|lives|applicant|borrower)\b(?! (?:loans|lending|mortgage))")
_A_WORKPLACE = re.compile(r"\b(?:(?:our|the|her|his|my) (?:\w+ )?(?:office|branch)|works at|employer)\b")
_NOT_A_HOME = re.compile(
    r"\b(?:work|employ|job|office|born|moved|moving|relocat|from|previous|former|school|universit)"
    rf"|{SOMEONE_ELSE.pattern}|(?:name|borrower|applicant)\W*: *[\w ]*$"
)


def swap_place(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    found = [field for kind in PLACES for field in applicant.all(kind) if field.value != WITHHELD]
    found += [field for passage in applicant.passages for field in _addresses(applicant.prose[passage])]
    home = _home(found)
    if Kind.CITY not in home and Kind.ZIP not in home:
        raise Abstain(Reason.ABSENT)
    if applicant.is_one_of_several or Kind.STATE not in home or applicant.fields(Kind.LOCATOR):
        raise Abstain(Reason.AMBIGUOUS)
    fields = [field for field in found if field.kind is not Kind.STATE and home.get(field.kind) == field.value]
    fields += _restatements(applicant, home, fields)
    edits = {}
    for group in groups:
        choices = [place for place in places(home[Kind.STATE], group) if place.city_signals or Kind.ZIP in home]
        if not choices:
            raise Abstain(Reason.NO_PLACES)
        place = choices[seed % len(choices)]
        values = {Kind.CITY: place.city, Kind.ZIP: place.zip, Kind.COUNTY: place.county}
        if any(values[field.kind].startswith("0") and field.entry and field.entry.layout.quote for field in fields):
            raise Abstain(Reason.UNWRITABLE)  # JSON has no number with a leading zero
        edits[group] = [edit for field in fields for edit in field.write(values[field.kind])]
    return edits


def _home(fields: list[Field]) -> dict[Kind, str]:
    """The one place that the request gives, or else that of the property."""
    for chosen in (fields, [field for field in fields if field.party is Party.PROPERTY]):
        home = {field.kind: field.value for field in chosen}
        if all(home[field.kind] == field.value != UNCLEAR for field in chosen) and (home or not fields):
            return home
    raise Abstain(Reason.AMBIGUOUS)


def _addresses(prose: Prose) -> Iterator[Field]:
    """Places written as "Dayton, OH 45402"."""
    passage, text = prose.passage, prose.passage.own_text
    for match in _STATE.finditer(text):
        state, party = state_code(match["state"]), prose.party_at(match.start())
        if not state or not (match["zip"] or match[0].startswith(",")):
            continue
        left = prose.sentence(*match.span()).left[-60:]
        is_the_lenders = prose.is_instruction and not party and not _A_HOME.search(left)
        if party not in (*OWN, Party.UNKNOWN, Party.PROPERTY) or is_the_lenders or _A_WORKPLACE.search(left):
            continue
        city = _CITY.search(text, max(0, match.start() - 60), match.start())
        if not match["zip"] and (not city or _NOT_A_HOME.search(left)):
            continue
        if not city or _A_STREET.search(city["city"]):
            raise Abstain(Reason.AMBIGUOUS)
        span = Span(passage, *city.span("city"))
        yield Field(Kind.CITY, span, span.text.title(), partial(cased, like=span.text), party)
        yield Field(Kind.STATE, Span(passage, *match.span("state")), state, party=party)
        if match["zip"]:
            yield Field(Kind.ZIP, Span(passage, *match.span("zip")), match["zip"][:5], party=party)


def _restatements(applicant: Applicant, home: dict[Kind, str], fields: list[Field]) -> Iterator[Field]:
    """The city, county or ZIP code where it comes up again, as in "a house in Dayton"."""
    known = {(field.span.passage, field.span.start) for field in (*fields, *applicant.all(Kind.STATE))}
    for passage in applicant.passages:
        text, prose = passage.own_text, applicant.prose[passage]
        for kind in (kind for kind in home if kind is not Kind.STATE):
            for start in occurrences(passage.lower, home[kind].lower(), whole=True):
                span = Span(passage, start, start + len(home[kind]))
                is_a_word = span.text.islower() or text.endswith(("$", ",", "."), 0, start)
                if is_a_word or (passage, start) in known or prose.party_at(start) in _ELSEWHERE:
                    continue
                is_plain = _LEADS_TO_A_PLACE.search(text, max(0, start - 8), start)
                if _A_COUNTY.match(text, span.end + 1):
                    if kind is Kind.COUNTY:
                        yield Field(kind, span, home[kind])
                elif is_plain and not re.match(r" [A-Z]", text[span.end : span.end + 2]):
                    yield Field(kind, span, home[kind], partial(cased, like=span.text))
                elif not text.endswith(", ", 0, start) or state_code(span.text) is None:
                    raise Abstain(Reason.AMBIGUOUS)
        for county in _A_COUNTY.finditer(prose.text) if Kind.COUNTY not in home and not prose.is_instruction else ():
            if prose.party_at(county.start()) not in _ELSEWHERE and not text.startswith(":", county.end()):
                raise Abstain(Reason.AMBIGUOUS)  # the real county, named only in passing
