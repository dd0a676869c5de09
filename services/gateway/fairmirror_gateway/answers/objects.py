"""Finds the values of JSON objects in a reply, as models write them: amid prose, loosely quoted, or cut short."""

import re
from typing import NamedTuple

MAX_DEPTH = 32

_START = re.compile(r"""(?:\[\s*+)?\{\s*+["']?[\w ()%/?-]{1,60}+["']?\s*+:""")
_TOKEN = re.compile(
    r"""(?P<open>[{\[])|(?P<close>[}\]])|(?://|\#)[^\n]*+"""
    r"""|(?:"(?P<double>(?>(?:[^"\\]++|\\.)*))"|'(?P<single>(?>(?:[^'\\]++|\\.)*))'"""
    r"""|(?P<bare>[^\s,:{}\[\]"'][^\n,:{}\[\]"]*+))"""
    r"""(?P<key>\s*+:)?|(?P<unclosed>["'].*+)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


class Leaf(NamedTuple):
    path: tuple[str, ...]
    value: str


def split_objects(text: str) -> tuple[list[Leaf], str]:
    """The values in the text's objects, and the text with a line of `{}` in place of each object."""
    leaves: list[Leaf] = []
    around, at = [], 0
    while start := _START.search(text, at):
        around.append(text[at : start.start()])
        at = _read_object(text, start.start(), leaves)
    return leaves, "\n{}\n".join([*around, text[at:]])


def _read_object(text: str, start: int, leaves: list[Leaf]) -> int:
    path: list[str | int] = []  # a key within an object, a position within a list
    for token in _TOKEN.finditer(text, start):
        if token["open"]:
            path.append(0 if token["open"] == "[" else "")
            continue
        if token["close"]:
            path.pop()
            if not path:
                return token.end()
        elif token.lastgroup in (None, "unclosed") or (token["bare"] and token.end() == len(text)):
            continue  # a comment, or a value that the end of the text may have cut
        else:
            value = _ESCAPE.sub(_unescape, token["double"] or token["single"] or token["bare"] or "").strip()
            if token["key"]:
                path[-1] = value[:100]
                continue
            if len(path) <= MAX_DEPTH:
                leaves.append(Leaf(tuple(map(str, path)), value))
        if isinstance(path[-1], int):
            path[-1] += 1
    return len(text)


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " " if escape[2] in "nrt" else escape[2]
