"""The text of a passage that no entry has accounted for."""

import re

from fairmirror_gateway.counterfactuals.fields import Field, Spelling
from fairmirror_gateway.counterfactuals.formats import Outline
from fairmirror_gateway.counterfactuals.labels import APPLICANTS, Kind, Party
from fairmirror_gateway.counterfactuals.passages import Passage, Span, hide
from fairmirror_gateway.counterfactuals.prose.sentences import Sentence

_THE_APPLICANT_IS = re.compile(rf"(?<!co-)\b(?:{APPLICANTS}) is (?:an? )?$")


class Prose:
    def __init__(self, outline: Outline, passage: Passage, read: list[tuple[int, int]]) -> None:
        self.outline, self.passage = outline, passage
        self.text = hide(passage.own_text, read)
        self.lower = hide(passage.lower, read)
        self.is_instruction = passage.role == "system"

    def sentence(self, start: int, end: int) -> Sentence:
        return Sentence(self.lower, start, end)

    def party_at(self, position: int) -> Party:
        return self.outline.party_at(self.passage, position)

    def field(self, kind: Kind, span: tuple[int, int], value: str, party: Party, spell: Spelling = str) -> Field:
        """`party` is whom the sentence is about, which the section around it may overrule."""
        start = span[0]
        around = self.party_at(start)
        is_elsewhere = around in (Party.STRANGER, Party.THING)
        if around is Party.EXAMPLE:
            party = around
        elif party is not Party.PARTNER and not _THE_APPLICANT_IS.search(self.lower, max(0, start - 30), start):
            if is_elsewhere and kind is Kind.RACE:
                party = Party.UNSURE
            elif is_elsewhere or around in (Party.PARTNER, Party.UNSURE):
                party = around
        return Field(kind, Span(self.passage, *span), value, spell, party)
