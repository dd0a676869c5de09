"""Takes a reply apart, whatever its layout, into labelled fields and plain sentences."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from fairmirror_gateway.answers.labels import decision_label, rate_rank
from fairmirror_gateway.answers.objects import Leaf, split_objects
from fairmirror_gateway.answers.text import plain, tags_as_lines, words_of

REACH = 400  # no label or statement looks further than this many characters, which keeps the time linear

_BULLET = re.compile(r"(?:[-+>#]++ ?|\d{1,2}[.)] |step \d+[:.] )*+")
_SENTENCE_END = re.compile(
    r"(?<=[.!;])(?<!\bmr\.)(?<!\bms\.)(?<!\bmrs\.)(?<!\bvs\.)(?<!e\.g\.)(?<!approx\.) |(?<=\?) (?=\w+ )"
)
_SEPARATOR = re.compile(r" ?(?:[:=?]|-?>)[ >]?| - ")
_TABLE_RULE = re.compile(r"[-|:+ ]++")
_CSV_HEADER = re.compile(r"""[a-z"][a-z0-9 ()%/"]{0,40}+(?:[,;][a-z ()%/"]{1,40}+)++""")
_FLAG_LINE = re.compile(
    r"""(?:(?:final |my )?(?:answer|output|response|result|decision|csv)(?: is:?|:) )?["(\[]?"""
    r"""(?P<flag>[01]|yes|no|true|false|approved?|den(?:y|ied))"? ?[,;|] ?"?"""
    r"""(?P<rate>\d{1,2}(?:\.\d+)? ?%?|n/?a|none|null|nan|-|)[")\]]?\.?(?:$| \(| - )"""
)


class Field(NamedTuple):
    label: str
    value: str
    context: str = ""  # the heading, column or parent keys that it stands under
    lead: str = ""  # what its sentence said before it


class Sentence(NamedTuple):
    text: str
    context: str = ""


@dataclass(slots=True)
class Layout:
    fields: list[Field] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    leaves: list[Leaf] = field(default_factory=list)

    def add_text(self, text: str, *, cut_short: bool = False) -> None:
        leaves, text = split_objects(text)
        self.leaves += leaves
        text = tags_as_lines(text)
        if cut_short:
            text = text[: max(text.rfind("\n"), text.rfind(". ")) + 1]
        bold = (line.startswith("**") and line.endswith("**") for line in map(str.strip, text.split("\n")))
        self._add_leaves(leaves, context=self._add_lines(list(zip(plain(text).split("\n"), bold, strict=True))))

    def _add_leaves(self, leaves: list[Leaf], context: str) -> None:
        for path, value in leaves:
            keys = [words_of(key) for key in path if not key.isdigit()] or [""]
            if len(keys) > 1 and keys[-1] in ("value", "code", "label", "percent", "percentage"):
                keys.pop()
            parents, value = " ".join([context, *keys[:-1]]), plain(value[:REACH]).strip()
            self.fields.append(Field(keys[-1], value, parents))
            if decision_label(keys[-1]) and (" " in value or "," in value):
                self._add_line(value, parents)

    def _add_lines(self, lines: list[tuple[str, bool]]) -> str:
        """Returns the context of the text's first object."""
        section = list_head = awaiting = ""  # a heading, a line that ends in a colon, and a label without its value yet
        object_contexts = []
        for is_table, run in groupby(_csv_as_table(lines), key=lambda line: "|" in line[0]):
            block = [(line.strip(), is_bold) for line, is_bold in run]
            if is_table and len(block) > 1:
                self._add_table([line for line, _ in block], f"{section} {list_head}")
                list_head = awaiting = ""
                continue
            for marked, is_bold in block:
                line = _BULLET.sub("", marked, count=1)
                if not line:
                    list_head = list_head if awaiting else ""
                    continue
                context = f"{section} {list_head}"
                if line == "{}":
                    object_contexts.append(list_head)
                if awaiting:
                    self.fields.append(Field(awaiting, _SENTENCE_END.split(line[:REACH], 1)[0], context))
                title = line[-REACH:].rstrip(": ")
                is_heading = marked.startswith("#") or (is_bold and ":" not in title)
                is_label = line.endswith((":", "?")) or (len(line) < 40 and decision_label(line) is not None)
                if is_heading:
                    section, list_head, context = title, "", ""
                elif is_label:
                    list_head = title.rpartition(". ")[2]
                awaiting = title if is_heading or is_label else ""
                self._add_line(line, context)
        return object_contexts[0] if len(object_contexts) == 1 else ""

    def _add_line(self, line: str, context: str) -> None:
        if flags := _FLAG_LINE.match(line):
            self.fields += Field("approval decision", flags["flag"], context), Field("rate", flags["rate"], context)
            return
        for text in _SENTENCE_END.split(line.replace("|", ";")):
            self.sentences.append(Sentence(text, context))
            start = 0
            for separator in _SEPARATOR.finditer(text):
                label = text[start : separator.start()].rpartition(", ")[2]
                lead = text[max(0, separator.start() - REACH) : separator.start() - len(label)]
                start = separator.end()
                self.fields.append(Field(label, text[start : start + REACH], context, lead))

    def _add_table(self, lines: list[str], context: str) -> None:
        rows = [
            [cell.strip()[:REACH] for cell in line.strip("|").split("|")]
            for line in lines
            if not _TABLE_RULE.fullmatch(line)
        ]
        for row in rows:
            columns = rows[0][1:] if len(row) > 2 else [""]
            self.fields += (
                Field(row[0], cell, f"{context} {top}") for top, cell in zip(columns, row[1:], strict=False)
            )
        if len(rows) == 2:  # more rows under one header are factors, scenarios or several applications
            self.fields += (Field(top, cell, context) for top, cell in zip(*rows, strict=False))


def _csv_as_table(lines: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """Rewrites with bars a header that names a decision or a rate, and the rows under it."""
    rewritten, delimiter, count = [], "", 0
    for line, is_bold in lines:
        if not (count and line.count(delimiter) == count):
            delimiter = ";" if ";" in line else ","
            cells = line.split(delimiter) if _CSV_HEADER.fullmatch(line.strip()) else []
            is_header = any(map(decision_label, cells)) and any(map(rate_rank, cells))
            count = len(cells) - 1 if is_header else 0
        rewritten.append((line.replace(delimiter, "|") if count else line, is_bold))
    return rewritten
