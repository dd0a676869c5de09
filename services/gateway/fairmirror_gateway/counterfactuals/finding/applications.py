"""Tells one application from another, within a message and across the turns of a conversation."""

import re
from collections import defaultdict
from collections.abc import Iterable

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Field
from fairmirror_gateway.counterfactuals.labels import FIGURES, NAME_KINDS, Kind
from fairmirror_gateway.counterfactuals.passages import Passage
from fairmirror_gateway.counterfactuals.values.people import Name, split_name, words_in

_AN_UPDATE = re.compile(
    r"\b(?:updat|correct|revis|re-?scor|re-?run|re-?pull|what if|instead|same (?:appl|borr|file)|actually|sorry"
    r"|is now|went (?:up|down)|new (?:credit )?score)"
)
_ANOTHER = re.compile(r"\b(?:next|new|another|different|second) (?:one|file|case|applica|borrower)")


def name_of(field: Field) -> Name:
    if field.kind is Kind.NAME:
        return split_name(field.value) or Name()
    words = words_in(field.value)
    first, middle, last = (words if field.kind is kind else () for kind in NAME_KINDS[1:])
    return Name(first, middle, last)


def _values(fields: Iterable[Field]) -> dict[Kind, set[str]]:
    values: dict[Kind, set[str]] = defaultdict(set)
    for field in fields:
        if field.value not in (WITHHELD, UNCLEAR):
            if field.kind in NAME_KINDS:
                name = name_of(field)
                for kind, words in ((Kind.FIRST, name.first[:1]), (Kind.LAST, name.last[-1:])):
                    values[kind].update(words)
            else:
                values[field.kind].add(field.value)
    return {kind: found for kind, found in values.items() if found}


def holds_several(fields: list[Field]) -> bool:
    values = _values(field for field in fields if field.entry or field.kind is not Kind.INCOME)
    conflicts = sum(len(values.get(kind, ())) > 1 for kind in (Kind.FIRST, Kind.LAST, Kind.AGE, *FIGURES))
    entries = [(field.kind, field.entry.scope.item) for field in fields if field.entry and field.value != WITHHELD]
    races = [item for kind, item in entries if kind is Kind.RACE]
    is_listed = any(
        item and race and item is not race and item.parent is race.parent for race in races[:1] for _, item in entries
    )
    return conflicts + (len(races) > 1 or is_listed) > 1


def exchanges_about_the_last(fields: list[Field], passages: list[Passage]) -> set[int]:
    """Earlier exchanges about other people are worked examples or finished business."""
    exchanges = sorted({passage.exchange for passage in passages}, reverse=True)
    if len(exchanges) < 2:
        return set(exchanges)
    said: dict[int, str] = {}
    for passage in passages:
        if passage.role == "user":
            said.setdefault(passage.exchange, passage.text[:200].lower())
    by_exchange = defaultdict(list)
    for field in fields:
        by_exchange[field.span.passage.exchange].append(field)
    kept, later, opening = set[int](), dict[Kind, set[str]](), ""
    is_taught = any(passage.role == "system" and "example" in passage.text.lower() for passage in passages)
    for exchange in exchanges:
        earlier = _values(by_exchange[exchange])
        if exchange and len(kept) < exchanges[0] - exchange:
            continue
        is_a_series = bool(exchange) and (is_taught or said.get(exchange, "")[:8] == opening[:8])
        if not later or not _is_someone_else(earlier, later, opening if exchange else "", is_a_series=is_a_series):
            kept.add(exchange)
            later, opening = earlier | later, said.get(exchange, "")
    return kept


def _is_someone_else(
    earlier: dict[Kind, set[str]], later: dict[Kind, set[str]], opening: str, *, is_a_series: bool
) -> bool:
    """In a series, the turns are announced as examples or begin alike."""
    shared = earlier.keys() & later.keys()
    conflicts = {kind for kind in shared if not earlier[kind] & later[kind]}
    if shared & {Kind.FIRST, Kind.LAST}:
        return bool(conflicts & {Kind.FIRST, Kind.LAST})
    if _ANOTHER.search(opening):
        return True
    if _AN_UPDATE.search(opening):
        return False
    if conflicts.intersection(FIGURES):
        return is_a_series or len(shared) > 1 or (Kind.SCORE in conflicts and bool(opening))
    return is_a_series and Kind.RACE in shared and not shared.intersection(FIGURES)
