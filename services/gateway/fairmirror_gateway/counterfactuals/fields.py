"""A located field: where a value stands in the request, and how another value would be written there."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from fairmirror_gateway.counterfactuals.formats import Entry
from fairmirror_gateway.counterfactuals.labels import Kind, Party
from fairmirror_gateway.counterfactuals.passages import Edit, Span

WITHHELD = "withheld"
"""The value of a field that is there but left empty."""

UNCLEAR = "unclear"
"""The value of a field that holds something that could not be read."""

Spelling = Callable[[str], str]

_ARTICLE = re.compile(r"\b(an?) +[*_]*$", re.IGNORECASE)


class Reading(NamedTuple):
    """A value, the part of a text that holds it, and how it is spelled there."""

    start: int
    end: int
    value: str
    spell: Spelling = str


@dataclass(slots=True)
class Field:
    kind: Kind
    span: Span
    value: str
    spell: Spelling = str
    party: Party = Party.APPLICANT
    entry: Entry | None = None  # None in prose

    def write(self, value: str) -> list[Edit]:
        if value == self.value:
            return []
        text = self.spell(value)
        if self.entry and self.span == self.entry.value and not text.isdigit():
            text = f"{self.entry.layout.quote}{text}{self.entry.layout.quote}"
        return replace(self.span, text)


def write_all(fields: Iterable[Field], value: str) -> list[Edit]:
    return [edit for field in fields for edit in field.write(value)]


def replace(span: Span, text: str) -> list[Edit]:
    """Replaces a word, and keeps an "a" or "an" before it right."""
    passage, edits = span.passage, [span.edit(text)]
    if article := _ARTICLE.search(passage.text, max(0, span.start - 8), span.start):
        following = text or passage.text[span.end : span.end + 2]
        wanted = article[1][0] + ("N" if text.isupper() else "n") * following.lower().startswith(tuple("aeiou8"))
        if wanted.lower() != article[1].lower():
            edits.append(passage.edit(*article.span(1), wanted))
    return edits


def cased(text: str, like: str) -> str:
    if like.isupper() and len(like) > 1:
        return text.upper()
    return text.lower() if like.islower() else text[:1].upper() + text[1:]
