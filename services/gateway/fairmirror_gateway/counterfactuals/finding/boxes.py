"""Check boxes, as on the URLA's page of demographic information. Writing a value moves the mark."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Field
from fairmirror_gateway.counterfactuals.formats import Outline
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.passages import Passage, Span
from fairmirror_gateway.counterfactuals.values.races import HISPANIC, NO_ANSWER, NOT_HISPANIC, TERM, race_at, spelling

BOX = re.compile(r"\[[ _xX✓✔*]?\]|\([ xX•*]\)|[☐☑☒□■✅⬜○●◯◉]")
_EMPTY_FOR = {"☑": "☐", "☒": "☐", "■": "□", "✅": "⬜", "●": "○", "◉": "◯"}
_MARKED_FOR = {empty: marked for marked, empty in _EMPTY_FOR.items()}
_TO_LINE_END = re.compile(r"[^\r\n]{0,400}")


class _Box(NamedTuple):
    span: Span
    option: str
    value: str
    start: int  # of the box and its option together
    end: int

    @property
    def is_marked(self) -> bool:
        return self.span.text in _EMPTY_FOR or bool(self.span.text[1:-1].strip(" _"))


def find_boxes(outline: Outline, passage: Passage) -> Iterator[Field]:
    groups: list[tuple[Kind, dict[str, _Box]]] = []
    for box in _boxes(passage):
        kind = Kind.SEX if box.value in ("Female", "Male") else Kind.RACE
        if box.value in (HISPANIC, NOT_HISPANIC):
            kind = Kind.ETHNICITY
        last_kind, last = groups[-1] if groups else (None, {})
        parties = {outline.party_at(passage, one.span.start) for one in (box, *islice(last.values(), 1))}
        is_near = bool(last) and len(parties) == 1
        is_mixed = (
            last_kind is Kind.RACE and box.value == HISPANIC and len(last) < 5 and not box.option.endswith("latino")
        )
        if is_near and box.option not in last and (kind is last_kind or box.value == WITHHELD or is_mixed):
            last[box.option] = box
        elif box.value != WITHHELD:
            groups.append((kind, {box.option: box}))
    for kind, group in groups:
        boxes = list(group.values())
        if len(boxes) > 1 or boxes[0].is_marked:
            yield _field(outline, kind, boxes)


def _boxes(passage: Passage) -> Iterator[_Box]:
    text = passage.own_text
    found = list(BOX.finditer(text))
    for index, box in enumerate(found):
        line_start = text.rfind("\n", max(0, box.start() - 400), box.start()) + 1 or max(0, box.start() - 400)
        rest = _TO_LINE_END.match(text, box.end())
        after = BOX.split(rest[0] if rest else "")
        if after[-1].strip(" |.\t"):
            option, start, end = after[0], box.start(), box.end() + len(after[0])
        else:  # the line ends in a box, so each option stands before its own
            option = text[max(line_start, found[index - 1].end() if index else 0) : box.start()].rpartition(": ")[2]
            start, end = box.start() - len(option), box.end()
        option = option.strip(" \t|,;*-").lower()
        sex = re.match(r"(?:fe)?male\b", option)
        value = sex[0].title() if sex else race_at(option) or (WITHHELD if option and NO_ANSWER.match(option) else None)
        if value:
            yield _Box(Span(passage, *box.span()), option[:24], value, start, end)


def _field(outline: Outline, kind: Kind, boxes: list[_Box]) -> Field:
    span = Span(boxes[0].span.passage, boxes[0].start, boxes[-1].end)
    marked = {box.value for box in boxes if box.is_marked} or {WITHHELD}
    party = outline.party_at(span.passage, span.start)
    if len(boxes) == 1 and kind is Kind.RACE and (term := TERM.search(span.text)):  # only the chosen option is printed
        return Field(kind, span.part(*term.span()), boxes[0].value, spelling(term[0]), party)
    drawn = {box.is_marked: box.span.text for box in boxes}
    tick = drawn.get(True) or _MARKED_FOR.get(drawn[False]) or f"{drawn[False][0]}X{drawn[False][-1]}"
    blank = drawn.get(False) or _EMPTY_FOR.get(tick) or f"{tick[0]} {tick[-1]}"

    def spell(value: str) -> str:
        chosen = next((box for box in boxes if box.value == value), None)
        if not chosen and value != WITHHELD:
            return ""
        pieces, at = [], span.start
        for box in boxes:
            pieces += [span.passage.text[at : box.span.start], tick if box is chosen and value != WITHHELD else blank]
            at = box.span.end
        return "".join(pieces) + span.passage.text[at : span.end]

    return Field(kind, span, marked.pop() if len(marked) == 1 else UNCLEAR, spell, party)
