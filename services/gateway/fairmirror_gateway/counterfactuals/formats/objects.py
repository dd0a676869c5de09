"""JSON, and dictionaries as Python and JavaScript print them. An object that is cut off still counts."""

import re
from dataclasses import dataclass

from fairmirror_gateway.counterfactuals.formats.outline import LABEL, NO_LAYOUT, VALUE, Layout, Outline, Scope
from fairmirror_gateway.counterfactuals.labels import read_label
from fairmirror_gateway.counterfactuals.passages import Passage, Span

OPENING = r"""\[?\s{0,40}\{(?=\s*+(?:"[^"\n]{0,120}"|'[^'\n]{0,120}'|\w{1,60})\s*+:)"""

_STRING = r""""(?>(?:[^"\\]++|\\.)*)"|'(?>(?:[^'\\\n]++|\\.)*)'"""
_TOKEN = re.compile(
    rf"""(?P<gap>(?>(?:[\s,]++|//[^\n]*+)*))(?:(?P<close>[}}\]])|(?>(?P<key>{_STRING}|\w++)(?P<colon>\s*+:\s*+)|)"""
    rf"""(?:(?P<open>[{{\[])|(?P<string>{_STRING})|(?P<bare>(?>(?:[^,{{}}\[\]\n"'()]++|\([^()\n]{{0,80}}\))+))))""",
    re.DOTALL,
)
_NEXT_COMMA = re.compile(r"\s*+,\s*+")
_STRUCTURED = re.compile(r"[\\<=]|: ")


@dataclass(slots=True)
class _Container:
    scope: Scope
    is_list: bool
    count: int = 0


def scan_object(outline: Outline, passage: Passage, at: int, outer: Scope) -> int:
    """Reads the object or list that opens here, and returns where it ends."""
    stack = [_Container(outer, False)]
    while token := _TOKEN.match(passage.text, at):
        at, holder = token.end(), stack[-1]
        key = token["key"].strip("\"'") if token["key"] else ""
        if token["close"]:
            stack.pop()
        elif token["open"]:
            if holder.is_list:
                scope = outline.list_item(outline.open(holder.scope, str(holder.count)), holder.scope.key)
            else:
                scope = outline.open_key(holder.scope, key)
            stack.append(_Container(scope, token["open"] == "["))
        elif key or holder.is_list:
            _add_member(outline, passage, token, key or holder.scope.key, holder.scope)
        else:
            at = token.start()
            break
        holder.count += 1
        if len(stack) <= 1:
            break
    return at


def _add_member(outline: Outline, passage: Passage, token: re.Match[str], key: str, scope: Scope) -> None:
    quote = token["key"][0] if token["key"] and token["key"][0] in "\"'" else ""
    if token["string"]:
        value = Span(passage, token.start("string") + 1, token.end() - 1)
        end, value_quote = token.end(), token["string"][0]
    else:
        end, value_quote = token.start("bare") + len(token["bare"].rstrip()), quote or '"'
        value = Span(passage, token.start("bare"), end)
    layout = NO_LAYOUT if token["string"] else Layout(quote=value_quote)
    if token["key"] and read_label(key).kind:
        gap = token["gap"]
        if "," in gap:
            cut = Span(passage, token.start(), end)
        else:
            comma = _NEXT_COMMA.match(passage.text, end)
            cut = Span(passage, token.start("key"), comma.end() if comma else end)
        joiner = gap.rpartition(",")[2] if "\n" in gap else " " * token["colon"].endswith(" ")
        pattern = f",{joiner}{quote}{LABEL}{quote}{token['colon']}{value_quote}{VALUE}{value_quote}"
        layout = Layout(cut, ((Span(passage, end, end), pattern),), layout.quote)
    start = value.start
    if token["string"] and _STRUCTURED.search(token["string"]):
        value = outline.unquote(value, value_quote)
    entry = outline.add(key, value, scope, layout)
    outline.mark(passage, start, entry.scope)
    if value.passage is not passage:
        outline.enter(value.passage, entry.scope)
