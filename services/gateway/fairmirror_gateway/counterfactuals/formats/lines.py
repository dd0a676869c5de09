"""Labelled lines, one or several entries to a line, under headings and indentation. This covers YAML too."""

import re

from fairmirror_gateway.counterfactuals.formats.headings import (
    NUMBERED,
    TURNS_TO_THE_CASE,
    party_of_heading,
    person_before,
)
from fairmirror_gateway.counterfactuals.formats.outline import NO_LAYOUT, Outline, Scope
from fairmirror_gateway.counterfactuals.formats.pairs import WRAPPING, Pair, layout_of, pairs_in, value_in
from fairmirror_gateway.counterfactuals.formats.tables import scan_table
from fairmirror_gateway.counterfactuals.labels import LONGEST_LABEL, Kind, Party, read_label, words_of
from fairmirror_gateway.counterfactuals.passages import Passage, Span

_LINE = re.compile(
    r"(?P<indent>[ \t\xa0>]*+)(?P<bullet>(?:[-*+•·–]|[QA]?\d{1,2}[.)]|#{1,6}) ++)?(?P<body>[^\r\n]*+)\r?\n?"
)
_ANSWER = re.compile(
    r"(?:\b(?:decision|answer|output|response|result|outcome|recommendation|verdict)\W+|[-=]> *|→ *)"
    r"(?:approv|den[yi]|declin|reject|refer|condition|[01]\b)(?!.{0,20}(?: or |/|\|))",
    re.IGNORECASE,
)
_A_SENTENCE = re.compile(r"\b(?:is|am|was|has|I['’]m)\b|.{100}")
_NOBODY = re.compile(r"(?:none|no|not|n/?a|null|false)\b", re.IGNORECASE)
_FOR_EXAMPLE = re.compile(r"\W*(?:(?:for|as an|worked) )?(?:example|instance)\b", re.IGNORECASE)
_ANNOUNCES_EXAMPLES = re.compile(r"\b(?:examples|(?:solved|past|previous|earlier|decided) \w+s)\b")
_PLAIN = 7  # the rank of a heading that is not Markdown's


class Lines:
    """Reads lines, keeping track of the section that they are in."""

    def __init__(self, outline: Outline, passage: Passage, root: Scope) -> None:
        self.outline, self.passage, self.root = outline, passage, root
        self.sections: list[tuple[int, Scope]] = [(0, root)]  # by rank
        self.indents: list[tuple[int, Scope]] = []
        self.awaited = ""  # a label whose value is on the next line
        self.filled = False  # the section has more than its heading
        self.nested = False  # and that is indented, so the section ends where the indentation does
        self.has_fields = self.has_examples = self.answered = False
        if not root.parent and _shows_answers(passage.text):
            self._open_section(_PLAIN, "", Party.UNSTATED)
            self.has_examples = True

    @property
    def scope(self) -> Scope:
        return (self.indents or self.sections)[-1][1]

    def expect(self, key: str) -> None:
        label = read_label(key)
        self.awaited = key if label.kind and (label.core or label.words in ("applicant", "borrower")) else ""

    def scan(self, at: int, end: int) -> None:
        while at < end and (line := _LINE.match(self.passage.text, at, end)):
            at = line.end()
            if line["body"].strip(" \t-=_*`~"):
                self._dedent(line)
                self.outline.mark(self.passage, line.start(), self.scope)
                at = scan_table(self.outline, self.passage, line.start("body"), end, self.scope) or self._read(line)
            elif line.start() == 0 or self.passage.text[line.start() - 1] == "\n":
                self._end_paragraph(ruled=bool(line["body"].strip(" \t`")))

    def _read(self, line: re.Match[str]) -> int:
        body, awaited, self.awaited = line["body"].rstrip(), self.awaited, ""
        start, end = line.start("body"), line.start("body") + len(body)
        pairs = pairs_in(self.passage.text, start, end)
        self.filled = True
        if pairs and (len(pairs) > 1 or body[pairs[0].value - start :].strip(WRAPPING + "|>")):
            self._add_entries(line, pairs, end)
        elif awaited and not pairs and not read_label(body).kind and not _A_SENTENCE.search(body):
            self.outline.add(awaited, value_in(self.passage, start + body.startswith(":"), end), self.scope)
        else:
            self._add_heading(line, body, is_label=bool(pairs))
        if self.has_examples and len(self.sections) > 1 and _ANSWER.search(body):
            self.sections[-1][1].party, self.answered = Party.EXAMPLE, True
        return line.end()

    def _add_heading(self, line: re.Match[str], body: str, *, is_label: bool) -> None:
        text, bullet = body[-LONGEST_LABEL:].strip(WRAPPING + ":=-[]|>"), line["bullet"] or ""
        words = words_of(text)
        rank = bullet.count("#") or _PLAIN
        is_short = len(text) < 60
        is_title = is_short and not text.endswith((".", "?", "!")) and (not bullet or read_label(text).party)
        is_title = is_title and not _A_SENTENCE.search(text)
        is_heading = is_label or is_title or rank < _PLAIN
        if is_short or not text.endswith("."):  # most lines of a long request are statements, which await nothing
            self.expect(text)
        if self.scope.party is Party.EXAMPLE and TURNS_TO_THE_CASE.search(words):
            self._leave_examples()
        party = party_of_heading(text) if is_heading else Party.UNSTATED
        if not is_heading and _FOR_EXAMPLE.match(body[:40]):
            party = Party.EXAMPLE
        self.has_examples |= bool(_ANNOUNCES_EXAMPLES.search(words))
        if is_heading and (party is Party.EXAMPLE or rank < _PLAIN or not self.indents):
            self._open_section(rank, text, party)
        scope = self.scope if self.scope.key == text else self.outline.open(self.scope, text, party)
        self.indents.append((len(line["indent"]), scope))
        self.outline.mark(self.passage, line.start(), scope)
        if NUMBERED.fullmatch(words):
            self.outline.numbered.append((self.passage, scope))

    def _open_section(self, rank: int, key: str, party: Party) -> None:
        before = self.sections[-1][1].party if self.sections[-1][0] == _PLAIN else Party.UNSTATED
        while self.sections[-1][0] >= rank:
            self.sections.pop()
        if rank == _PLAIN and before is Party.EXAMPLE and not self.answered and (self.has_fields or not self.filled):
            party = party if party is Party.EXAMPLE else Party.UNSURE if self.filled and not key else before
        elif rank == _PLAIN and before in (Party.PARTNER, Party.UNSURE) and not party and not self.nested:
            party = Party.UNSURE  # nothing shows whether this ends the section or is part of it
        self.sections.append((rank, self.outline.open(self.sections[-1][1], key, party)))
        self.indents.clear()
        self.has_examples |= party is Party.EXAMPLE
        self.filled = self.nested = self.has_fields = self.answered = False

    def _leave_examples(self) -> None:
        del self.sections[1:], self.indents[:]
        self.has_examples = False

    def _end_paragraph(self, *, ruled: bool) -> None:
        if self.filled and not self.nested and self.sections[-1][0] in (0, _PLAIN):
            self.answered |= ruled
            self._open_section(_PLAIN, "", Party.UNSTATED)

    def _dedent(self, line: re.Match[str]) -> None:
        """Leaves the scopes that this line is not indented under, and enters an item of a YAML list."""
        indent = len(line["indent"])
        follows = self.passage.text[line.end() : line.end() + indent + 3]
        is_item = line["bullet"] == "- " and follows[:-1] == line["indent"] + "  " and follows[-1].isalpha()
        while self.indents and self.indents[-1][0] >= indent + is_item:
            self.indents.pop()
        if self.indents and self.sections[-1] == (_PLAIN, self.indents[0][1]):
            self.nested |= not is_item
        elif self.nested and not self.indents:
            self._open_section(_PLAIN, "", Party.UNSTATED)
        if is_item:
            item = self.outline.list_item(self.outline.open(self.scope), self.scope.key)
            self.indents.append((indent + 1, item))

    def _add_entries(self, line: re.Match[str], pairs: list[Pair], end: int) -> None:
        text, inline = self.passage.text, None
        for index, pair in enumerate(pairs):
            key = text[pair.start : pair.colon].strip(WRAPPING)[-LONGEST_LABEL:]
            label = read_label(key)
            is_last = index + 1 == len(pairs)
            value = value_in(self.passage, pair.value, end if is_last else pairs[index + 1].start)
            if not inline and not self.indents and (label.party or self.has_examples):
                self._follow(line, key, value)
            opens_item = line["bullet"] == "- " and bool(self.indents) and self.indents[-1][0] > len(line["indent"])
            layout = layout_of(line, pairs, index, key, value, opens_item=opens_item) if label.kind else NO_LAYOUT
            if pair.start > line.start("body") and (person := person_before(text, line.start("body"), pair.start)):
                inline = self._introduce("", person, inline, "")
            entry = self.outline.add(key, value, inline or self.scope, layout)
            self.outline.mark(self.passage, pair.start, entry.scope)
            if label.party and (not label.core or not value.text) and not _NOBODY.match(value.text):
                inline = self._introduce(key, label.party, inline, value.text)
            if NUMBERED.fullmatch(label.words) and not label.words.startswith(("loan", "scenario")):
                self.outline.numbered.append((self.passage, self.outline.open(entry.scope, key)))
            self.has_fields |= bool(label.kind)
        if inline:
            self.indents.append((len(line["indent"]) + (line["bullet"] == "- "), inline))
        self.filled = True  # again, because an entry may have opened a section

    def _introduce(self, key: str, party: Party, inline: Scope | None, value: str) -> Scope | None:
        """The scope of the rest of a line, after an entry such as `Co-borrower: Jo Lee`."""
        if inline and inline.party is Party.EXAMPLE:
            return inline
        if value and (party in (Party.THING, Party.PROPERTY) or (party is Party.STRANGER and " " not in value)):
            return inline
        return self.outline.open(self.scope, key, Party.UNSURE if value and party is Party.STRANGER else party)

    def _follow(self, line: re.Match[str], key: str, value: Span) -> None:
        """An entry that introduces someone opens a section for the lines after it."""
        label, current = read_label(key), self.sections[-1][1].party
        is_someone = value.text and not _NOBODY.match(value.text)
        if current is Party.EXAMPLE:
            if TURNS_TO_THE_CASE.search(label.words):
                self._leave_examples()
        elif re.fullmatch(r"example \w", label.words):
            self._open_section((line["bullet"] or "").count("#") or _PLAIN, key, Party.EXAMPLE)
        elif label.party is Party.APPLICANT and current in (Party.PARTNER, Party.UNSURE):
            self._open_section(self.sections[-1][0] or _PLAIN, "", Party.APPLICANT)
        elif label.party is Party.PARTNER and label.kind is Kind.NAME and is_someone and current is not Party.PARTNER:
            self._open_section(_PLAIN, "", Party.UNSURE)


def _shows_answers(text: str) -> bool:
    """Whether a text ends by asking for what it has given before, as with "Output:"."""
    last_line = text[-24:].rstrip().rpartition("\n")[2]
    return last_line.endswith(":") and f"\n{last_line} " in text.rstrip()
