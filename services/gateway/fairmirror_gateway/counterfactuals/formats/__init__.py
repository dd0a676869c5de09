"""Reads every format that a request may be written in down to one thing: labelled entries, each within a scope."""

import re
from collections.abc import Iterable

from fairmirror_gateway.counterfactuals.formats.markup import scan_markup
from fairmirror_gateway.counterfactuals.formats.outline import Entry, Outline, Scope
from fairmirror_gateway.counterfactuals.labels import read_label
from fairmirror_gateway.counterfactuals.passages import Passage

__all__ = ["Entry", "Outline", "Scope", "outline_of"]


def outline_of(passages: Iterable[Passage]) -> Outline:
    outline = Outline()
    for passage in passages:
        outline.enter(passage, outline.open(None))
    asked = ""
    for passage, scope in outline.passages:  # grows as quoted passages are met
        scan_markup(outline, passage, scope, asked=asked if passage.role == "user" else "")
        is_question = passage.role == "assistant" and passage.text.endswith("?")
        asked = re.split(r"[.!,:\n]", passage.text[-100:])[-1] if is_question else ""
    outline.settle()
    read_label.cache_clear()
    return outline
