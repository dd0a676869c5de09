"""Decides which of a request's fields are the applicant's."""

from collections import defaultdict
from functools import cached_property

from fairmirror.pins import FieldPins
from fairmirror.records import Facts
from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Field
from fairmirror_gateway.counterfactuals.finding.applications import exchanges_about_the_last, holds_several
from fairmirror_gateway.counterfactuals.finding.boxes import BOX, find_boxes
from fairmirror_gateway.counterfactuals.finding.entries import find_entries, find_pinned
from fairmirror_gateway.counterfactuals.formats import Outline, outline_of
from fairmirror_gateway.counterfactuals.labels import FIGURES, NAME_KINDS, OWN, PLACES, TRAITS, Kind, Party, words_of
from fairmirror_gateway.counterfactuals.passages import Abstain, Passage, Reason, Request
from fairmirror_gateway.counterfactuals.prose.figures import find_figures
from fairmirror_gateway.counterfactuals.prose.names import find_names
from fairmirror_gateway.counterfactuals.prose.races import find_races
from fairmirror_gateway.counterfactuals.prose.text import Prose
from fairmirror_gateway.counterfactuals.values.people import words_in
from fairmirror_gateway.counterfactuals.values.races import TERM, uses_hmda_codes

_OF_THE_LOAN = (Kind.DTI, Kind.LTV, Kind.AMOUNT, *PLACES)


class Applicant:
    """The fields of the one person whom a request asks about."""

    def __init__(self, request: Request, pins: FieldPins) -> None:
        self.outline = outline = outline_of(request.passages)
        passages = [passage for passage, _ in outline.passages]
        found = list(find_entries(outline, coded=uses_hmda_codes(request.passages)))
        for passage in passages:
            found += find_boxes(outline, passage)
        pinned = {Kind(kind): list(find_pinned(outline, Kind(kind), pin)) for kind, pin in pins if pin}
        self._pinned = {kind: fields for kind, fields in pinned.items() if fields}
        by_pins = [field for fields in pinned.values() for field in fields]
        found = [field for field in found if not self._is_overruled(field)] + by_pins
        self.prose = _unread(outline, passages, found)
        found += [field for field in self._read_prose(found) if not self._is_overruled(field) or self._agrees(field)]
        self.everyone = found
        if not any(map(_may_be_own, found)):  # a lone "sample application" is the application
            for field in found:
                if field.party is Party.EXAMPLE and field.span.passage.role == "user":
                    field.party = Party.UNSTATED
        own = [field for field in found if _may_be_own(field)]
        exchanges = exchanges_about_the_last([*filter(_is_own, own)], request.passages)
        self.passages = [passage for passage in passages if passage.exchange in exchanges]
        self._fields: dict[Kind, list[Field]] = defaultdict(list)
        for field in own:
            if field.span.passage.exchange in exchanges:
                self._fields[field.kind].append(field)

    def _is_overruled(self, field: Field) -> bool:
        """A pin settles its kind, but other people keep their names."""
        if field.kind in NAME_KINDS:
            return Kind.NAME in self._pinned and _may_be_own(field)
        return field.kind in self._pinned

    def _agrees(self, field: Field) -> bool:
        return _is_own(field) and any(pinned.value == field.value for pinned in self._pinned.get(field.kind, ()))

    def _read_prose(self, entries: list[Field]) -> list[Field]:
        named = {field.span.passage.exchange for field in entries if field.kind in NAME_KINDS and _is_own(field)}
        found = [
            field for prose in self.prose.values() if prose.passage.exchange not in named for field in find_names(prose)
        ]
        parties: dict[str, Party] = {}
        for field in (field for field in entries + found if field.kind in NAME_KINDS):
            party = Party.APPLICANT if _is_own(field) else Party.UNSURE if _may_be_own(field) else Party.PARTNER
            for word in words_in(field.value):
                parties[word] = party if parties.get(word, party) is party else Party.UNSURE
        figures = [field for prose in self.prose.values() for field in find_figures(prose, parties)]
        return [*found, *find_races(self.prose.values(), parties), *figures]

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
        if self.is_one_of_several and not (own and len(self._pinned.get(kind, ())) == 1):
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
            if passage.exchange == self.passages[-1].exchange and scope.party in (*OWN, Party.PARTNER)
        }
        series = {words.rpartition(" ")[0] for words in numbered}
        by_exchange: dict[int, list[Field]] = defaultdict(list)
        for field in (field for kind in (Kind.RACE, Kind.AGE, *NAME_KINDS, *FIGURES) for field in self.all(kind)):
            by_exchange[field.span.passage.exchange].append(field)
        return len(numbered) > len(series) or any(map(holds_several, by_exchange.values()))

    @property
    def facts(self) -> Facts:
        score, dti, ltv, income, amount = (float(value) if (value := self.value(kind)) else None for kind in FIGURES)
        return Facts(
            score=int(score) if score else None,
            dti=dti,
            ltv=ltv,
            income=income and round(income, -3),  # coarse, because facts are kept long after the text is gone
            amount=amount and round(amount, -4),
        )


def _is_own(field: Field) -> bool:
    if field.party in OWN or field.kind is Kind.LOCATOR:
        return True
    if field.kind in TRAITS and field.party in (Party.THING, Party.PROPERTY, Party.UNKNOWN):
        return not (field.entry and field.entry.label.party)  # only people have these, so that section has ended
    is_shared = field.party in (Party.PROPERTY, Party.UNSURE) or (
        field.party is Party.PARTNER and field.kind in (Kind.LTV, Kind.AMOUNT)
    )
    return is_shared and field.kind in _OF_THE_LOAN


def _is_prose(field: Field) -> bool:
    return not field.entry and not BOX.search(field.span.text)


def _may_be_own(field: Field) -> bool:
    return field.party is Party.UNSURE or _is_own(field)


def _unread(outline: Outline, passages: list[Passage], fields: list[Field]) -> dict[Passage, Prose]:
    read = defaultdict(list)
    for field in fields:
        if field.kind not in (*NAME_KINDS, Kind.LOCATOR) and (field.value != UNCLEAR or field.kind is Kind.RACE):
            read[field.span.passage].append((field.span.start, field.span.end))
    for entry in outline.entries:  # as in "Siding: White"
        passage, start, end = entry.value
        if TERM.fullmatch(passage.text, start, end) and entry.label.kind not in NAME_KINDS:
            read[passage].append((start, end))
    return {passage: Prose(outline, passage, read[passage]) for passage in passages}
