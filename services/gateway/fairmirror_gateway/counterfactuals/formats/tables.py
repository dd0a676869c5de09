"""Tables in Markdown or as separated values, with the labels across the top or down the side."""

import re
from collections.abc import Iterator
from itertools import islice

from fairmirror_gateway.counterfactuals.formats.headings import NUMBERED
from fairmirror_gateway.counterfactuals.formats.outline import LABEL, VALUE, Layout, Outline, Scope
from fairmirror_gateway.counterfactuals.labels import Label, Party, read_label
from fairmirror_gateway.counterfactuals.passages import Passage, Span

_ROW = re.compile(r"[ \t]*+([^\r\n]*+)\r?\n?")
_DELIMITER = re.compile(r"(?>(?:[^|,;\t\n: ]++| (?! )){0,12}):?\**+(?: *+(?=\|))?([|,;\t]|  )")
_CELLS = {mark: re.compile(rf'(?> *+"[^"]*+"|)[^{mark}]*+') for mark in "|,;\t"} | {
    "  ": re.compile(r" *+(?>(?:[^ ]++| (?! ))*)")
}
_HEADS_THE_LABELS = ("field", "item", "question", "attribute")
_RULE = re.compile(r"[-:| +]++")


class _Row:
    def __init__(self, passage: Passage, line: re.Match[str], delimiter: str) -> None:
        self.whole = Span(passage, *line.span())
        self.is_rule = bool(_RULE.fullmatch(line[1]))
        start, self.end = line.start(1), line.start(1) + len(line[1].rstrip(" "))
        self.fenced = line[1].startswith("|")
        at, last = start + self.fenced, self.end - (self.fenced and line[1].rstrip().endswith("|"))
        self.cells: list[Span] = []
        while at <= last and (cell := _CELLS[delimiter].match(passage.text, at, last)):
            inner = cell[0].lstrip(' *`"')
            first = cell.end() - len(inner) if inner else min(at + 1, cell.end())
            self.cells.append(Span(passage, first, first + len(inner.rstrip(' *`"'))))
            at = cell.end() + 1

    @property
    def labels(self) -> list[Label]:
        return [read_label(cell.text) for cell in self.cells]

    def after(self, text: str) -> tuple[Span, str]:
        return Span(self.whole.passage, self.end, self.end), text


def scan_table(outline: Outline, passage: Passage, at: int, end: int, scope: Scope) -> int | None:
    """Reads the table that starts here, if one does, and returns where it ends."""
    if not (found := _DELIMITER.match(passage.text, at, end)):
        return None
    rows = _rows(passage, at, end, found[1])
    if not (header := next(rows, None)) or any(": " in cell.text for cell in header.cells):
        return None
    body = list(islice(rows, 1))
    if not body and not header.fenced:
        return None
    fields = [bool(label.kind and label.core) for label in header.labels]
    is_wide = any(fields[1:]) and (header.fenced or sum(fields) > 1)
    if not is_wide and found[1] != "|" and header.labels[-1].words != "value":
        return None
    body += rows
    if fields == [True, False, True, False] and header.fenced and not any(row.is_rule for row in body):
        _add_in_pairs(outline, [header, *body], scope)
    else:
        (_add_across if is_wide else _add_down)(outline, [header, *body], found[1], scope)
    outline.mark(passage, last := (body or [header])[-1].whole.end, scope)
    return last


def _rows(passage: Passage, at: int, end: int, delimiter: str) -> Iterator[_Row]:
    width = 0
    while at < end and (line := _ROW.match(passage.text, at, end)) and delimiter in line[1]:
        row = _Row(passage, line, delimiter)
        width = width or len(row.cells)
        if not row.cells or (len(row.cells) != width and not row.fenced):
            return
        yield row
        at = line.end()


def _add_in_pairs(outline: Outline, rows: list[_Row], scope: Scope) -> None:
    for row in rows:
        for key, cell in zip(row.cells[::2], row.cells[1::2], strict=False):
            outline.mark(cell.passage, cell.start, outline.add(key.text, cell, scope).scope)


def _add_across(outline: Outline, rows: list[_Row], delimiter: str, outer: Scope) -> None:
    header, *body = rows
    people = [row for row in body if not row.is_rule]
    for row in people:
        named = read_label(row.cells[0].text)
        scope = outline.open(outer, party=Party.UNSTATED if named.core else named.party)
        scope.item = scope
        column = [
            (other, LABEL if other is header else "---" if other.is_rule else VALUE * (other is row))
            for other in rows[:6]
        ]
        added = tuple(other.after(f" {cell} |" if other.fenced else delimiter + cell) for other, cell in column)
        for key, cell in zip(header.cells, row.cells, strict=False):
            entry = outline.add(key.text, cell, scope, Layout(None, added if len(rows) <= 6 else ()))
            outline.mark(cell.passage, cell.start, entry.scope)


def _add_down(outline: Outline, rows: list[_Row], delimiter: str, outer: Scope) -> None:
    header = rows[0]
    keys = max((at for at, label in enumerate(header.labels[:-1]) if label.words in _HEADS_THE_LABELS), default=0)
    columns = {keys + 1: outer}
    is_headed = not header.labels[0].kind and len(header.cells) > 2
    for index, label in enumerate(header.labels if is_headed else ()):
        if index > keys and (label.party or NUMBERED.fullmatch(label.words)):
            columns[index] = outline.open(outer, label.words, label.party)
            if NUMBERED.fullmatch(label.words):
                outline.numbered.append((header.whole.passage, columns[index]))
    for row in rows[is_headed:]:
        for index, cell in enumerate(() if row.is_rule else row.cells):
            if index in columns:
                cells = f" {delimiter} ".join({keys: LABEL, index: VALUE}.get(at, "") for at in range(len(row.cells)))
                added = row.after(cell.passage.newline + (f"| {cells} |" if row.fenced else cells))
                layout = Layout(row.whole if len(columns) == 1 else None, (added,) if len(row.cells) < 9 else ())
                entry = outline.add(row.cells[keys].text.rstrip(":"), cell, columns[index], layout)
                outline.mark(cell.passage, cell.start, entry.scope)
