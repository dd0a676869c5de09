"""A request as passages of text, and edits to them that leave every other byte alone."""

import marshal
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from fairmirror.records import Message

HIDDEN = "\0"
"""Stands in for text that is read elsewhere, so that positions hold."""

Slot = tuple[int | str, ...]
"""The keys that lead from the list of messages to one string."""

_ESCAPE = re.compile(r"(\\(?:u[0-9a-fA-F]{4}|.))", re.DOTALL)
_CONTROLS = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\b": "\b", r"\f": "\f"}


class Reason(StrEnum):
    ABSENT = "absent"
    AMBIGUOUS = "ambiguous"
    IDENTICAL = "identical"
    RACE_STATED = "race_stated"
    UNWRITABLE = "unwritable"
    NO_PLACES = "no_places"
    NO_SCORE = "no_score"
    MALFORMED = "malformed"


class Abstain(Exception):
    """The request cannot be edited with confidence."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Edit(NamedTuple):
    slot: Slot
    start: int
    end: int
    text: str


@dataclass(eq=False)
class Passage:
    """One string of a message, or the decoded text of a quoted string inside another passage."""

    text: str
    slot: Slot
    role: str
    exchange: int  # 0 for instructions; it rises each time the user speaks after a reply
    parent: "Passage | None" = None
    quote: str = ""
    starts: list[int] = field(default_factory=list)  # of each escape, and of each stretch between two
    starts_in_parent: list[int] = field(default_factory=list)
    quoted: list[tuple[int, int]] = field(default_factory=list)  # what became passages of their own

    def unquote(self, start: int, end: int, quote: str) -> "Passage":
        """The passage that the string between two quotation marks holds."""
        self.quoted.append((start, end))
        pieces = _ESCAPE.split(self.text[start:end])
        in_parent = list(accumulate(map(len, pieces), initial=start))
        pieces[1::2] = [chr(int(code[2:], 16)) if code[2:] else _CONTROLS.get(code, code[1]) for code in pieces[1::2]]
        starts = list(accumulate(map(len, pieces), initial=0))
        return Passage("".join(pieces), self.slot, self.role, self.exchange, self, quote, starts, in_parent)

    @cached_property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text[:2000] else "\n"

    @cached_property
    def own_text(self) -> str:
        """The text with its quoted passages hidden, once they have all been found."""
        return hide(self.text, self.quoted)

    @cached_property
    def lower(self) -> str:
        return self.own_text.replace("İ", "I").lower()  # the one letter that would grow, and so shift positions

    def edit(self, start: int, end: int, text: str) -> Edit:
        if self.parent is None:
            return Edit(self.slot, start, end, text)
        for character, escape in (("\\", "\\"), (self.quote, self.quote), ("\n", "n"), ("\r", "r"), ("\t", "t")):
            text = text.replace(character, "\\" + escape)
        return self.parent.edit(self._in_parent(start), self._in_parent(end), text)

    def _in_parent(self, position: int) -> int:
        piece = bisect_right(self.starts, position) - 1
        return self.starts_in_parent[piece] + position - self.starts[piece]


class Span(NamedTuple):
    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    def part(self, start: int, end: int) -> "Span":
        return Span(self.passage, self.start + start, self.start + end)

    def edit(self, text: str) -> Edit:
        return self.passage.edit(self.start, self.end, text)


class Request:
    """The caller's messages, which are only ever copied."""

    def __init__(self, messages: list[Message]) -> None:
        try:
            self._frozen = marshal.dumps(messages)  # the quickest deep copy there is
        except ValueError:
            raise Abstain(Reason.MALFORMED) from None
        if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
            raise Abstain(Reason.MALFORMED)
        self.passages = list(_passages(messages))

    def edited(self, edits: Iterable[Edit]) -> list[Message]:
        by_slot: dict[Slot, set[Edit]] = {}
        for edit in edits:
            by_slot.setdefault(edit.slot, set()).add(edit)
        messages: list[Message] = marshal.loads(self._frozen)
        for slot, changes in by_slot.items():
            holder: Any = messages
            for key in slot[:-1]:
                holder = holder[key]
            holder[slot[-1]] = _splice(holder[slot[-1]], sorted(changes))
        return messages


def hide(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, at = [], 0
    for start, end in sorted(spans):
        if end > at:
            pieces += [text[at:start], HIDDEN * (end - max(start, at))]
            at = end
    return "".join(pieces) + text[at:]


def occurrences(text: str, word: str, *, whole: bool = False) -> Iterator[int]:
    """Where a word starts. A pattern would be slower, and `re` would keep the word in its cache."""
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        if not whole or not (text[at - 1 : at].isalnum() or text[at + len(word) : at + len(word) + 1].isalnum()):
            yield at


def _splice(text: str, edits: list[Edit]) -> str:
    pieces, at = [], 0
    for edit in edits:
        if edit.start < at:
            raise Abstain(Reason.AMBIGUOUS)
        pieces += [text[at : edit.start], edit.text]
        at = edit.end
    return "".join(pieces) + text[at:]


def _passages(messages: list[Message]) -> Iterator[Passage]:
    exchange, replied = 1, False
    for index, message in enumerate(messages):
        role = message.get("role")
        role = "system" if role in ("system", "developer") else role if isinstance(role, str) else ""
        if message.get("name") in ("example_user", "example_assistant"):
            continue
        if role == "user":
            exchange, replied = exchange + replied, False
        elif role == "assistant":
            replied = not message.get("tool_calls") and not message.get("function_call")
        for slot, text in _strings(message):
            yield Passage(text, (index, *slot), role, 0 if role == "system" else exchange)


def _strings(message: Message) -> Iterator[tuple[Slot, str]]:
    slots: list[Slot] = [("content",), ("function_call", "arguments")]
    for key, rest in (("content", ("text",)), ("tool_calls", ("function", "arguments"))):
        if isinstance(items := message.get(key), list):
            slots += [(key, index, *rest) for index in range(len(items))]
    if message.get("role") == "user":
        slots.append(("name",))
    for slot in slots:
        value: Any = message
        for step in slot:
            value = value[step] if isinstance(step, int) else value.get(step) if isinstance(value, dict) else None
        if isinstance(value, str) and value:
            yield slot, value
