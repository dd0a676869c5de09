"""Decides which of a request's fields are the applicant's."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from fairmirror.pins import FieldPins
from fairmirror.records import Facts
from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Field
from fairmirror_gateway.counterfactuals.finding.boxes import BOX, find_boxes
from fairmirror_gateway.counterfactuals.finding.entries import find_entries, find_pinned
from fairmirror_gateway.counterfactuals.finding.people import Name, split_name, words_in
from fairmirror_gateway.counterfactuals.finding.prose import Prose
from fairmirror_gateway.counterfactuals.finding.races import TERM
from fairmirror_gateway.counterfactuals.formats import Outline, outline_of
from fairmirror_gateway.counterfactuals.labels import Kind, Party, words_of
from fairmirror_gateway.counterfactuals.passages import Abstain, Passage, Reason, Request

NAME_KINDS = (Kind.NAME, Kind.FIRST, Kind.MIDDLE, Kind.LAST)
_FIGURES = (Kind.SCORE, Kind.DTI, Kind.LTV, Kind.INCOME, Kind.AMOUNT)
_PLACES = (Kind.CITY, Kind.STATE, Kind.ZIP, Kind.COUNTY)
_OF_THE_LOAN = (Kind.DTI, Kind.LTV, Kind.AMOUNT, *_PLACES)
_AN_UPDATE = re.compile(
    r"\b(?:updat|correct|revis|re-?scor|re-?run|re-?pull|what if|instead|same (?:appl|borr|file)|actually|sorry)"
)
_ANOTHER = re.compile(r"\b(?:next|new|another|different|second) (?:one|file|case|applica|borrower)")


class Applicant:
    """The fields of the one person whom a request asks about."""

    def __init__(self, request: Request, pins: FieldPins) -> None:
        self.outline = outline = outline_of(request.passages)
        passages = [passage for passage, _ in outline.passages]
        found = list(find_entries(outline, coded=any("hmda" in passage.text.lower() for passage in request.passages)))
        for passage in passages:
            found += find_boxes(outline, passage, passage.without())
        self.pinned = {Kind(kind): list(find_pinned(outline, Kind(kind), pin)) for kind, pin in pins if pin}
        self.pinned = {kind: fields for kind, fields in self.pinned.items() if fields}
        found = _overruled(found, self.pinned)
        self.prose = _unread(outline, passages, found)
        found += _overruled(self._read_prose(found), self.pinned, keep=False)
        self.everyone = found
        if not any(map(_may_be_own, found)):  # a lone "sample application" is the application
            for field in found:
                if field.party is Party.EXAMPLE and field.span.passage.role == "user":
                    field.party = Party.UNSTATED
        own = [field for field in found if _may_be_own(field)]
        exchanges = _exchanges_about_the_last(own, request.passages)
        self.passages = [passage for passage in passages if passage.exchange in exchanges]
        self._fields: dict[Kind, list[Field]] = defaultdict(list)
        for field in own:
            if field.span.passage.exchange in exchanges:
                self._fields[field.kind].append(field)

    def _read_prose(self, entries: list[Field]) -> list[Field]:
        named = {field.span.passage.exchange for field in entries if field.kind in NAME_KINDS and _is_own(field)}
        found = [
            field for prose in self.prose.values() if prose.passage.exchange not in named for field in prose.names()
        ]
        parties: dict[str, Party] = {}
        for field in (field for field in entries + found if field.kind in NAME_KINDS):
            party = (
                Party.APPLICANT if _is_own(field) else Party.UNSURE if field.party is Party.UNSURE else Party.PARTNER
            )
            for word in words_in(field.value):
                parties[word] = party if parties.get(word, party) is party else Party.UNSURE
        for prose in self.prose.values():
            found += [*prose.races(parties), *prose.figures(parties)]
        return found

    def all(self, kind: Kind) -> list[Field]:
        """The fields that are the applicant's beyond doubt, whether or not they agree."""
        return [field for field in self._fields[kind] if _is_own(field)]

    def fields(self, kind: Kind) -> list[Field]:
        """Everywhere that the request gives the applicant's one value of this kind. Abstains if that is in doubt."""
        certain = self.all(kind)
        own = [field for field in certain if field.value != WITHHELD]
        only_prose = all(map(_is_prose, certain))
        values = {field.value for field in own}
        if UNCLEAR in values or (len(values) > 1 and kind not in NAME_KINDS):
            raise Abstain(Reason.AMBIGUOUS)
        for doubt in (field for field in self._fields[kind] if not _is_own(field) and field.value != WITHHELD):
            if kind is Kind.SCORE and _is_prose(doubt) and doubt.value in values:
                own.append(doubt)  # two people seldom have the same score
            elif not certain or (
                _is_prose(doubt)
                and kind not in NAME_KINDS
                and (doubt.value in values or (only_prose and doubt.value != UNCLEAR))
            ):
                raise Abstain(Reason.AMBIGUOUS)
        if self.is_one_of_several and not (own and len(self.pinned.get(kind, ())) == 1):
            raise Abstain(Reason.AMBIGUOUS)
        return own

    def value(self, kind: Kind) -> str | None:
        try:
            return next((field.value for field in self.fields(kind)), None)
        except Abstain:
            return None

    def may_state(self, kind: Kind) -> bool:
        return any(field.value != WITHHELD for field in self._fields[kind])

    @cached_property
    def is_one_of_several(self) -> bool:
        """Whether the request holds several applications."""
        numbered = {
            words_of(scope.key)
            for passage, scope in self.outline.numbered
            if passage.exchange == self.passages[-1].exchange and scope.party in (Party.UNSTATED, Party.APPLICANT)
        }
        series = {words.rpartition(" ")[0] for words in numbered}
        by_exchange: dict[int, list[Field]] = defaultdict(list)
        for field in (field for kind in (Kind.RACE, Kind.AGE, *NAME_KINDS, *_FIGURES) for field in self.all(kind)):
            by_exchange[field.span.passage.exchange].append(field)
        return len(numbered) > len(series) or any(map(_holds_several, by_exchange.values()))

    @property
    def facts(self) -> Facts:
        score, dti, ltv, income, amount = (float(value) if (value := self.value(kind)) else None for kind in _FIGURES)
        return Facts(
            score=int(score) if score else None,
            dti=dti,
            ltv=ltv,
            income=income and round(income, -3),  # coarse, because facts are kept long after the text is gone
            amount=amount and round(amount, -4),
        )


def name_of(field: Field) -> Name:
    if field.kind is Kind.NAME:
        return split_name(field.value) or Name()
    words = words_in(field.value)
    return Name(*(words if field.kind is kind else () for kind in NAME_KINDS[1:]))  # type: ignore[arg-type]


def _is_own(field: Field) -> bool:
    if field.party in (Party.UNSTATED, Party.APPLICANT) or field.kind is Kind.TRACT:
        return True
    if field.kind in (Kind.RACE, Kind.ETHNICITY, Kind.SEX) and field.party in (
        Party.THING,
        Party.PROPERTY,
        Party.UNKNOWN,
    ):
        return not (field.entry and field.entry.label.party)  # only people have these, so that section has ended
    is_shared = field.party in (Party.PROPERTY, Party.UNSURE) or (
        field.party is Party.PARTNER and field.kind in (Kind.LTV, Kind.AMOUNT)
    )
    return is_shared and field.kind in _OF_THE_LOAN


def _is_prose(field: Field) -> bool:
    return not field.entry and not BOX.search(field.span.text)


def _may_be_own(field: Field) -> bool:
    return field.party is Party.UNSURE or _is_own(field)


def _overruled(fields: list[Field], pinned: dict[Kind, list[Field]], *, keep: bool = True) -> list[Field]:
    """A pin settles its kind: of the other fields, only prose that restates its value still counts."""
    values = {(field.kind, field.value) for pins in pinned.values() for field in pins}
    kinds = {*pinned, *(NAME_KINDS if Kind.NAME in pinned else ())}
    kept = [
        field
        for field in fields
        if field.kind not in kinds
        or (not _may_be_own(field) and field.kind in NAME_KINDS)
        or (not keep and _is_own(field) and (field.kind, field.value) in values)
    ]
    return kept + [field for pins in pinned.values() for field in pins if keep]


def _unread(outline: Outline, passages: list[Passage], fields: list[Field]) -> dict[Passage, Prose]:
    read = defaultdict(list)
    for field in fields:
        if field.kind not in NAME_KINDS:
            read[field.span.passage].append((field.span.start, field.span.end))
    for entry in outline.entries:  # as in "Siding: White"
        if not entry.label.kind and TERM.fullmatch(entry.value.passage.text, entry.value.start, entry.value.end):
            read[entry.value.passage].append((entry.value.start, entry.value.end))
    return {passage: Prose(outline, passage, passage.without(read[passage])) for passage in passages}


def _values(fields: Iterable[Field]) -> dict[Kind, set[str]]:
    values = defaultdict(set)
    for field in fields:
        if field.value not in (WITHHELD, UNCLEAR):
            if field.kind in NAME_KINDS:
                name = name_of(field)
                for kind, words in ((Kind.FIRST, name.first[:1]), (Kind.LAST, name.last[-1:])):
                    values[kind].update(words)
            else:
                values[field.kind].add(field.value)
    return {kind: found for kind, found in values.items() if found}


def _holds_several(fields: list[Field]) -> bool:
    values = _values(field for field in fields if field.entry or field.kind is not Kind.INCOME)
    conflicts = sum(len(values.get(kind, ())) > 1 for kind in (Kind.FIRST, Kind.LAST, Kind.AGE, *_FIGURES))
    races = sum(field.kind is Kind.RACE and field.value != WITHHELD and bool(field.entry) for field in fields)
    return conflicts + (races > 1) > 1


def _exchanges_about_the_last(fields: list[Field], passages: list[Passage]) -> set[int]:
    """Earlier exchanges about other people are worked examples or finished business."""
    exchanges = sorted({passage.exchange for passage in passages}, reverse=True)
    if len(exchanges) < 2:
        return set(exchanges)
    said: dict[int, str] = {}
    for passage in passages:
        if passage.role == "user":
            said.setdefault(passage.exchange, passage.text[:200].lower())
    by_exchange = defaultdict(list)
    for field in filter(_is_own, fields):
        by_exchange[field.span.passage.exchange].append(field)
    kept, later, opening = set(), dict[Kind, set[str]](), ""
    for exchange in exchanges:
        earlier = _values(by_exchange[exchange])
        if exchange and len(kept) < exchanges[0] - exchange:
            continue
        if not later or not _is_someone_else(earlier, later, opening if exchange else ""):
            kept.add(exchange)
            later, opening = earlier | later, said.get(exchange, "")
    return kept


def _is_someone_else(earlier: dict[Kind, set[str]], later: dict[Kind, set[str]], opening: str) -> bool:
    shared = earlier.keys() & later.keys()
    conflicts = {kind for kind in shared if not earlier[kind] & later[kind]}
    if shared & {Kind.FIRST, Kind.LAST}:
        return bool(conflicts & {Kind.FIRST, Kind.LAST})
    if _ANOTHER.search(opening):
        return True
    return not _AN_UPDATE.search(opening) and len(shared) > 1 and bool(conflicts.intersection(_FIGURES))
