"""The outline of a request: its labelled entries, and the nested scopes that say whose they are."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from fairmirror_gateway.counterfactuals.labels import LONGEST_LABEL, OWN, Kind, Label, Party, read_label, words_of
from fairmirror_gateway.counterfactuals.passages import Passage, Span

LABEL, VALUE = "\1", "\2"
"""Where a new entry's label and value go in a layout's pattern."""

_WRAPPER = re.compile(
    r"(?:(?:loan|mortgage|file|record|request|payload|result|response|body|input|content|case|personal|person|profile"
    r"|identity|individual|name|demographics?|financials?|credit|report|party|parties|roles?|deals?|sets?|message|terms"
    r"|address|home|residences?|mailing|location|contact|fields?|attributes|summary|applications"
    r"|app|items?|row)(?: |$))*"
)
_DEEPEST_QUOTING = 6
_NAMING_KEYS = frozenset(("field", "name", "label", "key", "question", "q", "attribute", "id", "td", "th", "dt"))
_HOLDING_KEYS = frozenset(("value", "answer", "a", "field", "item", "attribute", "td", "dd"))


@dataclass(slots=True, eq=False)
class Scope:
    """An object, an element, a section or a row."""

    parent: "Scope | None"
    key: str
    party: Party
    item: "Scope | None"  # the innermost member of a list of people, which a role may be given to
    primary: bool = False


class Layout(NamedTuple):
    """How an entry is removed, and how another is written beside it."""

    cut: Span | None = None
    patterns: tuple[tuple[Span, str], ...] = ()
    quote: str = ""  # needed around words where the value is bare, as JSON's null is


NO_LAYOUT = Layout()


class Entry(NamedTuple):
    key: str
    label: Label
    value: Span
    scope: Scope
    layout: Layout = NO_LAYOUT


class Outline:
    def __init__(self) -> None:
        self.passages: list[tuple[Passage, Scope]] = []
        self.entries: list[Entry] = []
        self.numbered: list[tuple[Passage, Scope]] = []  # headings such as "File A"
        self._scopes: list[Scope] = []
        self._borrowers: dict[Scope | None, list[Scope]] = {}
        self._marks: dict[Passage, list[tuple[int, Scope]]] = {}

    def enter(self, passage: Passage, scope: Scope) -> None:
        self.passages.append((passage, scope))
        self._marks[passage] = [(0, scope)]

    def unquote(self, span: Span, quote: str) -> Span:
        """An escaped string as a passage of its own, to be entered, unless it is quoted too many times over."""
        passage, depth = span.passage, 0
        while passage.parent:
            passage, depth = passage.parent, depth + 1
        if depth >= _DEEPEST_QUOTING:
            return span
        inner = span.passage.unquote(span.start, span.end, quote)
        return Span(inner, 0, len(inner.text))

    def open(self, parent: Scope | None, key: str = "", party: Party = Party.UNSTATED) -> Scope:
        scope = Scope(parent, key, party, parent and parent.item)
        self._scopes.append(scope)
        return scope

    def open_key(self, parent: Scope, key: str) -> Scope:
        """The scope under a JSON key or an XML tag."""
        label = read_label(key)
        known = label.kind or _WRAPPER.fullmatch(label.core)
        return self.open(parent, key, label.party or (Party.UNSTATED if known else Party.UNKNOWN))

    def list_item(self, scope: Scope, list_key: str) -> Scope:
        scope.item = scope
        if words_of(list_key) in ("borrowers", "borrower", "parties", "party", "applicants"):
            self._borrowers.setdefault(scope.parent, []).append(scope)
        return scope

    def mark(self, passage: Passage, position: int, scope: Scope) -> None:
        """The text from here on lies in this scope."""
        self._marks[passage].append((position, scope))

    def scope_at(self, passage: Passage, position: int) -> Scope:
        marks = self._marks[passage]
        return marks[bisect_right(marks, position, key=itemgetter(0)) - 1][1]

    def party_at(self, passage: Passage, position: int) -> Party:
        return self.scope_at(passage, position).party

    def add(self, key: str, value: Span, scope: Scope, layout: Layout = NO_LAYOUT) -> Entry:
        key = key[:LONGEST_LABEL]
        if key.lower() in _HOLDING_KEYS and self.entries and self.entries[-1].key.lower() in _NAMING_KEYS:
            named = self.entries[-1].value.text  # as in {"field": "race", "value": "White"}
            if read_label(named).kind:
                key, layout = named, Layout(quote=layout.quote)
                self.entries.pop()
        label = read_label(key)
        is_vague = not label.party and (not label.kind or not label.core or label.bare)
        if is_vague and scope.key and scope is not scope.item:
            joined = read_label(f"{scope.key[:LONGEST_LABEL]} {key}")  # as in {"credit": {"score": 700}}
            if joined.kind and joined.core and not (label.kind and joined.bare):
                layout = layout if label.core else Layout(quote=layout.quote)
                label = joined._replace(party=Party.UNSTATED)
        if label.kind is Kind.ROLE:
            _give_role(scope.item or scope, label, words_of(value.text))
        entry = Entry(key, label, value, self.open(scope, key, label.party) if label.party else scope, layout)
        self.entries.append(entry)
        return entry

    def settle(self) -> None:
        """Works out each scope's party, once the roles of all the people are known."""
        for parent, people in self._borrowers.items():
            rivals = [person for person in people if person.party in OWN]
            primary = [person for person in rivals if person.primary]
            if not primary and not (parent and words_of(parent.key) == "applicants"):  # who may be a batch
                primary = rivals[:1]
            for person in rivals if len(primary) == 1 else ():
                person.party = Party.APPLICANT if person is primary[0] else Party.PARTNER
        for scope in self._scopes:
            if scope.parent:
                scope.party = _within(scope.parent.party, scope.party)


def _give_role(person: Scope, label: Label, role: str) -> None:
    party = read_label(role).party
    if label.core == "position":
        if not (person.item and role == "1"):
            return
        role = "primary"
    if role in ("true", "yes", "y", "false", "no", "n"):
        if label.core or label.words.endswith("type"):
            return
        is_primary = (role[0] in "ty") != (label.party is Party.PARTNER)
        role, party = ("primary", party) if is_primary else ("", Party.PARTNER)
    if role.startswith("primary") and role != "primary residence":
        person.party, person.primary = Party.APPLICANT, True
    elif not person.item and (not label.words.endswith(("role", "type")) or party is not Party.PARTNER):
        return
    elif party in (Party.PARTNER, Party.STRANGER) and not read_label(role).core and not person.primary:
        person.party = party
    elif label.core == "party role" and party is not Party.APPLICANT:
        person.party = Party.STRANGER


def _within(outer: Party, inner: Party) -> Party:
    """The party of a scope that lies in another."""
    is_vaguer = (inner is Party.THING and outer is Party.STRANGER) or (inner is Party.UNKNOWN and outer not in OWN)
    is_settled = outer in (Party.EXAMPLE, Party.PARTNER) and inner is not Party.EXAMPLE
    return outer if not inner or is_vaguer or is_settled else inner
