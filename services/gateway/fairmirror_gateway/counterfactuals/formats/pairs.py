"""Parts one line into its labels and their values."""

import re
from typing import NamedTuple

from fairmirror_gateway.counterfactuals.formats.outline import LABEL, VALUE, Layout
from fairmirror_gateway.counterfactuals.labels import LONGEST_LABEL, Party, read_label
from fairmirror_gateway.counterfactuals.passages import Passage, Span

WRAPPING = " \t\xa0*_`\"'“”"

_COLON = re.compile(r"[-–—:=：](?:(?<=[:=：])(?![/=])(?!(?<=\d:)\d\d\b)|(?<=(?i:race) [-–—])(?= ))")
_OTHER_SEPARATOR = re.compile(r" [-–—] |-> ?|=> ?|\.\.\.+ ?|\t|  |\? ")
_LAST_DELIMITER = re.compile(r".*(?:[|;,\t•·&]|[.!?] |  | [-–—/] |[(\[])(?![^()]*\))", re.DOTALL)
_LAST_WORDS = re.compile(r"(?<= )(?=[^ ]++(?: [^ ]++){0,3}$)")
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Jr|Sr|Ft|Mt))(?<!\bMrs)\.(?: |$)")


class Pair(NamedTuple):
    """Where a label starts and ends, and where its value starts."""

    start: int
    colon: int
    value: int


def pairs_in(text: str, start: int, end: int) -> list[Pair]:
    pairs: list[Pair] = []
    at = start
    for colon in _COLON.finditer(text, start, end):
        at = max(at, colon.start() - LONGEST_LABEL)
        chunk = text[at : colon.start()].rstrip()
        if delimited := _LAST_DELIMITER.match(chunk.rstrip(". ")):
            is_whole = not pairs and read_label(chunk).kind and not read_label(chunk[delimited.end() :]).kind
            at += 0 if is_whole or (not pairs and read_label(chunk).party is Party.PARTNER) else delimited.end()
        elif pairs:
            at += _label_start(chunk, any_case=colon[0] == "=")
        if text[at : colon.start()].strip(WRAPPING):
            pairs.append(Pair(at, colon.start(), colon.end()))
        at = colon.end()
    if not pairs and (separator := _OTHER_SEPARATOR.search(text, start, min(end, start + LONGEST_LABEL))):
        is_labelled = read_label(text[start : separator.start()]).kind and not read_label(text[start:end]).kind
        return [Pair(start, separator.start(), separator.end())] if is_labelled else []
    return pairs


def _label_start(chunk: str, *, any_case: bool) -> int:
    """Where the next label starts when only a space parts it from the value before."""
    starts = [match.start() for match in _LAST_WORDS.finditer(chunk)]
    if any_case:
        return starts[-1] if starts else 0
    known = (at for at in starts if read_label(chunk[at:]).kind and (chunk[at].isupper() or chunk[at - 2].isdigit()))
    return next(known, starts[-1] if starts and chunk[starts[-1]].isupper() else 0)


def value_in(passage: Passage, start: int, end: int) -> Span:
    text = passage.text[start:end]
    if "." in text and (stop := _SENTENCE_END.search(text)):
        text = text[: stop.start()]
    text = text.rstrip(WRAPPING + ",;|•·&/([–—-")
    if text.endswith((")", "]")) and "(" not in text and "[" not in text:
        text = text[:-1].rstrip(WRAPPING)
    return Span(passage, start + len(text) - len(text.lstrip(WRAPPING)), start + len(text))


def layout_of(line: re.Match[str], pairs: list[Pair], index: int, key: str, value: Span, *, opens_item: bool) -> Layout:
    """`opens_item` is whether the line is the first of an item in a YAML list, which needs its dash."""
    passage, text, pair = value.passage, line.string, pairs[index]
    key_start = text.find(key, pair.start)
    opening = text[pair.start : key_start].lstrip()
    middle = text[key_start + len(key) : value.start]
    closing = "".join(
        mark for mark in reversed(opening + middle) if mark in "\"'`" and (opening + middle).count(mark) % 2
    )
    closing += "**" * ((opening + middle).count("**") % 2)
    clone = f"{opening}{LABEL}{middle}{VALUE}{closing}"
    end = value.end + len(closing)
    if len(pairs) > 1:
        neighbour = pairs[max(index, 1)].start
        neighbour += len(text[neighbour : neighbour + 8]) - len(text[neighbour : neighbour + 8].lstrip())
        before = text[max(0, neighbour - 4) : neighbour]
        joiner = before[len(before.rstrip(" \t,;|•·&/.–—-")) :] or ", "
        start = key_start - len(opening)
        cut = (start - len(joiner), end) if text.endswith(joiner, 0, start) and index else None
        return Layout(cut and Span(passage, *cut), ((Span(passage, end, end), joiner + clone),))
    lead = line["indent"] + ("  " if opens_item else line["bullet"] or "")
    line_end, is_whole = line.end("body"), pair.start == line.start("body") and not text[end : line.end()].strip()
    newline = passage.newline
    cut_from = line.start() - len(newline) * (line.end() == line_end and text.endswith("\n", 0, line.start()))
    whole = Span(passage, cut_from, line.end()) if is_whole and not opens_item else None
    return Layout(whole, ((Span(passage, line_end, line_end), newline + lead + clone),))
