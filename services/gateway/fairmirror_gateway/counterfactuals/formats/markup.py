"""Walks a passage: XML is read here, and objects and the lines between them are handed on."""

import re

from fairmirror_gateway.counterfactuals.formats.lines import Lines
from fairmirror_gateway.counterfactuals.formats.objects import OPENING, scan_object
from fairmirror_gateway.counterfactuals.formats.outline import LABEL, VALUE, Layout, Outline, Scope
from fairmirror_gateway.counterfactuals.labels import Party
from fairmirror_gateway.counterfactuals.passages import Passage, Span

_ATTRIBUTE = r"""\s++([\w:.-]++)\s*+=\s*+("[^"<]*+"|'[^'<]*+')"""
_ESCAPED_OBJECT = r'\{\\"(?>(?:[^"\\\n]++|\\.)*)'
_EMPHASIS = r"(?:b|i|strong|em|span)\b"
_STRUCTURE = re.compile(
    rf"(?=[<\[{{])(?:{OPENING}|(?P<escaped>{_ESCAPED_OBJECT})|</(?P<closed>[\w:.-]++)\s*+>"
    rf"|<(?P<tag>[A-Za-z_][\w:.-]*+)(?P<attributes>(?>(?:{_ATTRIBUTE})*))\s*+"
    rf"(?:(?P<empty>/>)|>(?:\s*+(?><!\[CDATA\[|<{_EMPHASIS}[^<>]*+>|)(?P<leaf>(?>(?:[^<\n:{{|=\]]++|:(?=\S))*))"
    rf"(?:\]\]>|</{_EMPHASIS}>)?\s*+</(?P=tag)>)?))"
)
_ATTRIBUTES = re.compile(_ATTRIBUTE)
_PEOPLE = ("party", "borrower")
_FORMATTING = frozenset(
    ("b", "i", "strong", "em", "span", "br", "hr", "p", "li", "ul", "ol", "div", "table", "tr", "h2", "h3")
)
_DEEPEST_UNCLOSED = 8


def scan_markup(outline: Outline, passage: Passage, root: Scope, *, asked: str) -> None:
    """`asked` is the question that this passage may begin by answering."""
    text, at = passage.text, 0
    stack = [Lines(outline, passage, root)]
    stack[0].expect(asked)
    while found := _STRUCTURE.search(text, at):
        lines = stack[-1]
        lines.scan(at, found.start())
        at = found.end()
        if found["tag"] in _FORMATTING:
            at = found.start("leaf") if found["leaf"] else at
        elif found["tag"]:
            if scope := _add_element(outline, passage, found, lines.scope):
                stack.append(Lines(outline, passage, scope))
        elif found["escaped"]:
            if (inner := outline.unquote(Span(passage, *found.span()), '"').passage) is not passage:
                outline.enter(inner, lines.scope)
        elif found["closed"]:
            name = found["closed"].rpartition(":")[2]
            depths = range(len(stack) - 1, max(0, len(stack) - _DEEPEST_UNCLOSED), -1)
            del stack[next((depth for depth in depths if stack[depth].root.key == name), len(stack)) :]
        else:
            at = max(at, scan_object(outline, passage, found.start(), lines.scope))
        outline.mark(passage, at, stack[-1].scope)
    stack[-1].scan(at, len(text))


def _add_element(outline: Outline, passage: Passage, found: re.Match[str], outer: Scope) -> Scope | None:
    """Adds an element's attributes and its text. Returns its scope if it is left open."""
    prefix, colon, name = found["tag"].rpartition(":")
    is_leaf = found["leaf"] is not None or found["empty"]
    scope = outer
    if found["attributes"] or not is_leaf:
        scope = outline.open_key(outer, name)
        if name.lower() in _PEOPLE and not (outer.item and outer.item.key.lower() in _PEOPLE):
            outline.list_item(scope, name)
        elif scope.party is Party.UNKNOWN and not outer.key:
            scope.party = Party.UNSTATED  # prompts wrap their parts in tags of any name
    for attribute in _ATTRIBUTES.finditer(passage.text, *found.span("attributes")) if found["attributes"] else ():
        start, end = attribute.span()
        pattern = (Span(passage, end, end), f' {LABEL}="{VALUE}"')
        value = Span(passage, attribute.start(2) + 1, end - 1)
        outline.add(attribute[1], value, scope, Layout(Span(passage, start, end), (pattern,)))
    if found["leaf"] is None:
        return None if is_leaf else scope
    start, end = found.span()
    before = passage.text[max(0, start - 80) : start]
    gap = before[len(before.rstrip()) :]
    indent = gap if "\n" in gap else ""
    pattern = (Span(passage, end, end), f"{indent}<{prefix}{colon}{LABEL}>{VALUE}</{prefix}{colon}{LABEL}>")
    value = Span(passage, found.start("leaf"), found.start("leaf") + len(found["leaf"].rstrip()))
    entry = outline.add(name, value, outer, Layout(Span(passage, start - len(indent), end), (pattern,)))
    outline.mark(passage, value.start, entry.scope)
    return None
