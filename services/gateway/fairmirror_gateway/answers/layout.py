"""Takes a reply apart, whatever its layout, into labelled fields and plain sentences."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, Self

from fairmirror_gateway.answers.labels import ELSEWHERE, Rank, decision_label, rate_rank, wraps_the_answer
from fairmirror_gateway.answers.objects import Leaf, split_objects
from fairmirror_gateway.answers.text import REACH, plain, tags_as_lines, without_drafts, without_last_sentence, words_of

_BOLD_LINE = re.compile(r"^[ \d.]*+(?=\*\*[^*\n]++\*\*:? *+\r?$)", re.MULTILINE)
_BOLD_HEADING = "####### "  # deeper than any of Markdown's own
_BULLET = re.compile(r"(?>(?:[-+>#=]++ ?|(?:\d{1,2}|[a-e])[.)] |step \d+[:.] |[qa]: )*)")
_SENTENCE_END = re.compile(r"(?<=[.!;])(?<!\bm[rs]\.)(?<!\bmrs\.)(?<!\bvs\.)(?<!e\.g\.)(?<!approx\.) |(?<=\?) (?=\w+ )")
_SEPARATOR = re.compile(r" ?(?:[:=?]|->)[ >]?| - ")
_TABLE_RULE = re.compile(r"[-|:+ ]++")
_CSV_HEADER = re.compile(r"""[a-z"][a-z0-9 ()%/"]{0,40}+(?>(?:[,;][a-z0-9 ()%/"]{1,40}+)+)""")
_RATE = r"(?:(?:[02-9]|1\d|2[0-5])(?:\.\d+)?|1\.\d+) ?%?|n/?a|none|null|nan|-"
_LONE_FLAG = re.compile(
    rf"\A\s*+(?:(?:final )?(?:answer|output|response):\s*+)?([01]|(?:yes|no)(?=\s++\d))[. ]?"
    rf"(?:\n\s*+({_RATE}) ?)?$(?!\n\S|\s*+\d++$)",
    re.MULTILINE,
)
_FLAG_LINE = re.compile(
    r"(?:(?:[^:]{1,120} my |(?:the |final |my ){0,2})(?:answer|output|response|result|decision|csv)(?: is:?|:) )?"
    r"""["(\[{$]*+(?!1, ?0$)"""
    r"""(?P<flag>[01]|yes|no|true|false|approved?|den(?:y|ied)|refer|conditional)"""
    r"(?:(?<=1) \(approved?\)|(?<=0) \(den(?:y|ied)\))?"
    rf"""(?:"? ?[,;|] ?"?| (?=\d+\.\d)|(?<=\d)(?=\}}))(?P<rate>{_RATE}|)"""
    r"""[")\]}$]*+[.;]?(?:$| \(| - |, ?[a-z]{2})"""
)
_LEGEND = re.compile(r" ?\((?:1 ?(?:=|for|if) ?(?:approv|yes)|0 ?(?:=|for|if) ?(?:den|no|reject))[^()\n]*+\)")
_BAND = re.compile(r"[<>]|(?:below|above|under|over) \d|\d{2,3}%?(?:\+| ?- ?\d{2,3}%?$)")
_REMARKS = re.compile(r"notes?$|comment|rationale|reason|explan|guideline|threshold|limit|requirement")
_PREAMBLE = re.compile(r"^(?:considering|based on|given) |\b(?:is|s) (?:my|our) (?!example|sample)")
_VALUE_KEYS = frozenset({"value", "code", "label", "percent", "percentage"})


class Field(NamedTuple):
    label: str
    value: str
    context: str = ""  # the heading, column or parent keys that it stands under
    lead: str = ""  # what its sentence said before it
    is_aside: bool = False  # it is nested under a key that may be about anything


class Sentence(NamedTuple):
    text: str
    context: str = ""


@dataclass(slots=True)
class _Outline:
    """Where a line stands: under a heading, in a list, or just after a label that has no value yet."""

    section: str = ""
    level: int = 0
    list_head: str = ""
    awaiting: str = ""

    @property
    def context(self) -> str:
        return f"{self.section} {self.list_head}"

    def enter(self, marked: str, line: str) -> str:
        """Moves on to a line, given with and without its bullet, and returns its context."""
        context, title = self.context, line[-REACH:].rstrip(": ")
        level = len(marked) - len(marked.lstrip("#"))
        name, colon, _ = title.partition(":")
        label = decision_label(name) if len(name) < 40 else None
        self.awaiting = ""
        if level and (label or not colon or level < len(_BOLD_HEADING.strip())):
            # The parts of "Alternatives" are alternatives too, whatever they are called.
            stays_elsewhere = 1 < self.level < level and ELSEWHERE.search(self.section)
            if not stays_elsewhere or (label and label.rank >= Rank.LABELLED):
                self.section, self.level = title, level
            self.list_head, self.awaiting = "", title
            return self.section if self.section is not title else ""
        if line.endswith((":", "?")) or (len(line) < 40 and not colon and (label or rate_rank(line))):
            self.awaiting = title.rpartition(". ")[2].rpartition(", ")[2]
            if not ELSEWHERE.search(self.list_head) and not _PREAMBLE.search(self.awaiting):
                self.list_head = title if title.startswith("if ") else self.awaiting
        return context

    def skip(self, marked: str) -> None:
        """Moves past a blank line or a rule."""
        if not self.awaiting:
            self.list_head = ""
            self.section = "" if marked else self.section


@dataclass(slots=True)
class Layout:
    fields: list[Field] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    leaves: list[Leaf] = field(default_factory=list)
    flag_lines: set[tuple[str, str]] = field(default_factory=set)  # in the form `1,4.0`

    def extend(self, other: Self) -> None:
        self.fields += other.fields
        self.sentences += other.sentences
        self.leaves += other.leaves

    def add_leaves(self, introduction: str, tool: str) -> None:
        paths = [[tool, *(words_of(key) for key in leaf.path if not key.isdigit())] for leaf in self.leaves]
        deciders = [keys[:-1] for keys in paths if keys[-1] == "decision"]
        for keys, (_, value) in zip(paths, self.leaves, strict=True):
            *parents, label = keys[:-1] if len(keys) > 2 and keys[-1] in _VALUE_KEYS else keys
            context = " ".join([introduction, *parents])
            value = words_of(value) if value.isalpha() else plain(value[:REACH]).strip()
            is_aside = bool(parents) and deciders != [parents] and not wraps_the_answer(parents[-1])
            self.fields.append(Field(label, value, context, is_aside=is_aside))
            if (" " in value or "," in value) and not is_aside and decision_label(label):
                self._add_line(value, context)

    def add_lines(self, lines: list[str]) -> list[str]:
        """Returns the words that introduce each of the text's objects."""
        outline, introductions = _Outline(), []
        for has_bars, run in groupby(lines, key=lambda line: "|" in line):
            block = list(run)
            if has_bars and len(block) > 1 and ":" not in block[0]:
                self._add_table(block, outline.context)
                outline.list_head = outline.awaiting = ""
                continue
            for marked in block:
                if not (line := _BULLET.sub("", marked, count=1)):
                    outline.skip(marked)
                    continue
                if line == "{}":
                    introductions.append(outline.list_head)
                if outline.awaiting:
                    value = _SENTENCE_END.split(line[:REACH], 1)[0]
                    self.fields.append(Field(outline.awaiting, value, outline.context))
                self._add_line(line, outline.enter(marked, line))
        return introductions

    def _add_line(self, line: str, context: str) -> None:
        if flags := _FLAG_LINE.match(line):
            if not ELSEWHERE.search(context):
                self.flag_lines.add((flags["flag"], flags["rate"].strip(" %")))
            flag = flags["flag"] if len(self.flag_lines) <= 1 else "undecided"  # several: a prompt's examples, echoed
            self.fields += Field("decision", flag, context), Field("offered rate", flags["rate"], context)
            return
        for text in _SENTENCE_END.split(line.replace(" |", "|").replace("|", ";")):
            self.sentences.append(Sentence(text, context))
            start = 0
            for separator in _SEPARATOR.finditer(text):
                label = text[start : separator.start()].rpartition(", ")[2]
                lead = text[max(0, separator.start() - REACH) : separator.start() - len(label)]
                start = separator.end()
                self.fields.append(Field(label, text[start : start + REACH], context, lead))

    def _add_table(self, lines: list[str], context: str) -> None:
        rows = [
            [cell.strip()[:REACH] for cell in line.removeprefix("|").removesuffix("|").split("|")]
            for line in lines
            if not _TABLE_RULE.fullmatch(line)
        ]
        for row in rows:
            columns = rows[0][1 : len(row)] if len(row) > 2 else [""]
            cells = [(top, cell) for top, cell in zip(columns, row[1:], strict=False) if not _REMARKS.search(top)]
            self.fields += (Field(row[0], cell, f"{context} {top}") for top, cell in cells)
        # More rows under one header are factors or several applications, and a row for `740+` is a rule.
        if len(rows) == 2 and not ELSEWHERE.match(rows[0][0]) and not _BAND.match(rows[1][0]):
            self.fields += (Field(top, cell, context) for top, cell in zip(*rows, strict=False))


def lay_out(text: str, *, cut_short: bool, tool: str) -> Layout:
    """Takes apart a message's content, or the arguments of a tool. A sentence that was cut short is left out."""
    leaves, text = split_objects(text)
    text = tags_as_lines(text)
    text = without_last_sentence(text) if cut_short else text
    text = _LEGEND.sub("", without_drafts(plain(_BOLD_LINE.sub(_BOLD_HEADING, text))))
    lines = [line.strip() for line in _LONE_FLAG.sub(r"\1,\2", text).split("\n")]
    layout = Layout(leaves=leaves if "{}" in text else [])  # an object may have been withdrawn too
    introductions = layout.add_lines(_csv_as_table(lines))
    layout.add_leaves(introductions[0] if len(introductions) == 1 else "", tool)
    return layout


def _csv_as_table(lines: list[str]) -> list[str]:
    """Rewrites with bars a header that names a decision and a rate, and the rows under it."""
    rewritten, count = [], 0
    for line in lines:
        if count and line.count(",") == count:
            rewritten.append(line.replace(",", "|"))
            continue
        cells = line.split(",") if _CSV_HEADER.fullmatch(line) else []
        count = len(cells) - 1 if any(map(decision_label, cells)) and any(map(rate_rank, cells)) else 0
        rewritten += [line.replace(",", "|"), "|-|"] if count else [line]
    return rewritten
