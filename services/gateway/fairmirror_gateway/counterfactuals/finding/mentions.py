"""Every place where a request uses the applicant's name: in full, in part, as initials or inside an address."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from fairmirror_gateway.counterfactuals.fields import WITHHELD, Field, cased
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.finding.applications import name_of
from fairmirror_gateway.counterfactuals.finding.lone_words import ALSO_WORDS, means_the_person
from fairmirror_gateway.counterfactuals.labels import NAME_KINDS, OWN, Kind
from fairmirror_gateway.counterfactuals.lists import sex_of_first_name, unaccented
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Passage, Reason, Span, occurrences
from fairmirror_gateway.counterfactuals.values.people import PARTICLES, TITLES, Name

_TITLE = re.compile(rf"(?i)(?P<joint>(?:and|&) )?\b(?P<title>{'|'.join(TITLES)})\.? $")
_IDENTIFIER = re.compile(r"[\w.+-]*@|[_\d]|\.[a-z]")
_INITIAL_BEFORE = re.compile(r"(?<![\w.])[^\W\d_](?=(\.? (?:[A-Za-z]\.? )?|[._])$)")
_INITIAL_AFTER = re.compile(r",? [A-Z]\b(?!['’ ][a-z])|_[A-Za-z](?![A-Za-z\d])")
_JOINS = re.compile(rf"""[._-]?|["”)']? (?:[a-z]\.? )?(?:(?:{"|".join(PARTICLES)}) ){{0,2}}["“(']?|[._][a-z][._]""")


class Mention(NamedTuple):
    """A span and its parts in order: `first`, `middle`, `last`, `initial`, or text that stays."""

    span: Span
    parts: tuple[str, ...]
    surname: tuple[int, int] | None

    def write(self, first: str, middle: str, last: str) -> Edit:
        words = {"first": first, "middle": middle, "last": last, "initial": first[0]}
        text = "".join(words.get(part, part) for part in self.parts)
        like = self.span.text
        return self.span.edit(cased(text, like) if like.isupper() or like.islower() else text)

    def given_names(self) -> "Mention | None":
        """What is left of this mention without the surname."""
        if "last" not in self.parts or not self.surname:
            return None if "last" in self.parts else self
        if self.parts[0] == "last":
            rest = Mention(self.span._replace(start=self.surname[1]), self.parts[1:], None)
        else:
            rest = Mention(self.span._replace(end=self.surname[0]), self.parts[:-1], None)
        return rest if rest.parts else None


def real_name(applicant: Applicant) -> Name:
    """The applicant's name, put together from all its fields. It has no words if there is none."""
    names = [name_of(field) for kind in NAME_KINDS for field in applicant.fields(kind)]
    first, middle, last = (tuple(dict.fromkeys(word for name in names for word in name[part])) for part in range(3))
    full = [name for name in names if name.first and name.last]
    is_one_person = all(
        name.words & full[0].words and set(name.last) & full[0].words and name.first[0] in full[0].words
        for name in full
    )
    surnames = {field.value for field in applicant.all(Kind.LAST)} - {WITHHELD}
    is_half = applicant.fields(Kind.FIRST) and not last  # the surname is there, under a label that was not understood
    if not is_one_person or is_half or len(surnames) > 1 or (names and applicant.fields(Kind.ALIAS)):
        raise Abstain(Reason.AMBIGUOUS)
    return Name(first, middle, last, next((name.sex for name in names if name.sex), ""))


def mentions_of(applicant: Applicant, name: Name) -> list[Mention]:
    parts = {
        form: part
        for part in ("middle", "last", "first")
        for word in getattr(name, part)
        for form in _forms(word)
        if form not in PARTICLES or word in (*name.first, *name.last[-1:])
    }
    fields: dict[Passage, list[Field]] = {}
    for field in applicant.everyone:
        fields.setdefault(field.span.passage, []).append(field)
    return [
        mention
        for passage in applicant.passages
        for mention in _Search(applicant, name, parts, passage, fields.get(passage, [])).mentions()
    ]


def _forms(word: str) -> set[str]:
    """A word, and what it becomes in markup or an e-mail address."""
    plain = unaccented(word)
    forms = {word.replace("’", "'").replace("'", apostrophe) for apostrophe in ("'", "’", "&apos;", "&#39;")}
    return {form for form in (*forms, plain, re.sub(r"\W", "", plain), *word.split("-")) if len(form) > 1}


def _surname(run: list[tuple[int, int]], kinds: list[str]) -> tuple[int, int] | None:
    words = [word for word, kind in zip(run, kinds, strict=True) if kind == "last"]
    return (words[0][0], words[-1][1]) if words else None


class _Search:
    def __init__(
        self, applicant: Applicant, name: Name, parts: dict[str, str], passage: Passage, fields: list[Field]
    ) -> None:
        self.applicant, self.name, self.parts, self.passage = applicant, name, parts, passage
        self.text, self.lower = passage.own_text, passage.lower
        self.fields = sorted(fields, key=lambda field: field.span.start)

    def mentions(self) -> Iterator[Mention]:
        return filter(None, map(self._read, self._runs()))

    def _runs(self) -> Iterator[list[tuple[int, int]]]:
        """Words of the name that stand together."""
        hits = [(at, at + len(word)) for word in self.parts for at in occurrences(self.lower, word)]
        run: list[tuple[int, int]] = []
        for start, end in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
            if run and start < run[-1][1]:
                continue
            if run and not self._are_joined(run[-1], (start, end)):
                yield run
                run = []
            run.append((start, end))
        if run:
            yield run

    def _are_joined(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        gap = self.lower[one[1] : min(other[0], one[1] + 16)]
        kinds = [self.parts[self.lower[start:end]] for start, end in (one, other)]
        if gap in (", ", ","):
            before = self.lower[max(0, one[0] - 40) : one[0]].rstrip()
            return kinds == ["last", "first"] and not before.endswith(self.name.first)
        if gap == " " and self._is_capitalised:
            ordinary = (self.text[start:end] in ALSO_WORDS for start, end in (one, other))
            return not any(ordinary)
        return bool(_JOINS.fullmatch(gap))

    def _read(self, run: list[tuple[int, int]]) -> Mention | None:
        start, end = run[0][0], run[-1][1]
        kinds = [self.parts[self.lower[at:to]] for at, to in run]
        field = self._field_at(start)
        before, after = self.text[max(0, start - 40) : start], self.text[end : end + 40]
        is_own = field is not None and field.kind in NAME_KINDS and field.party in OWN
        if field and not is_own and not (field.kind in NAME_KINDS and {"first", "last"} <= set(kinds)):
            return None
        if before[-1:].isalpha() or after[:1].isalpha():
            return self._inside_a_word(run, kinds, before, after)
        parts = self._parts(run, kinds)
        if parts[0] == "last" and (gap := self._gap_from_an_initial(before)):
            start, parts = start - 1 - len(gap), ["initial", gap, *parts]
        elif parts == ["last"] and (initial := _INITIAL_AFTER.match(after)) and self._is_the_initial(initial[0][-1]):
            end, parts = end + initial.end(), ["last", initial[0][:-1], "initial"]
        elif len(parts) == 1 and (title := _TITLE.search(before, len(before) - 10)):
            if title["joint"] or self._is_a_relatives(title["title"].lower()):
                raise Abstain(Reason.AMBIGUOUS)
            parts = ["first" if kinds == ["first"] and not self.name.last else "last"]
        elif len(parts) == 1 and not is_own:
            is_an_identifier = _IDENTIFIER.match(after) or before.endswith(("_", "@"))
            if not is_an_identifier and not self._is_the_person(start, end, kinds[0]):
                return None
        if parts[0] == "last" and (particles := set(PARTICLES).intersection(self.name.last)):  # "Ms. de la Cruz"
            start -= len(found[0]) if (found := re.search(rf"(?i)\b(?:(?:{'|'.join(particles)}) )+$", before)) else 0
        if self.text[start:end].count("(") > self.text[start:end].count(")") and after.startswith(")"):
            end += 1
        return Mention(Span(self.passage, start, end), tuple(parts), _surname(run, kinds))

    def _gap_from_an_initial(self, before: str) -> str:
        for initial in _INITIAL_BEFORE.finditer(before, len(before) - 6):
            if self._is_the_initial(initial[0]) and (initial[0].isupper() or " " not in initial[1]):
                return initial[1]
        return ""

    def _is_the_initial(self, letter: str) -> bool:
        return not self.name.first or self.name.first[0][0] == letter.lower()

    def _parts(self, run: list[tuple[int, int]], kinds: list[str]) -> list[str]:
        """One first name and one surname stand for however many there were."""
        if {"first", "last"} <= set(kinds):
            change = next(at for at in range(1, len(run)) if (kinds[at] == "last") != (kinds[0] == "last"))
            gap = self.text[run[change - 1][1] : run[change][0]]
            gap = gap if re.fullmatch(r"[ ,._-]*(?:[A-Za-z]\.?[ ._])?", gap) else " "
            return ["last", gap, "first"] if kinds[0] == "last" else ["first", gap, "last"]
        return [min(kinds, key=("last", "first", "middle").index)]

    def _field_at(self, at: int) -> Field | None:
        index = bisect_right(self.fields, at, key=lambda field: field.span.start)
        return next((field for field in self.fields[max(0, index - 2) : index] if at < field.span.end), None)

    def _is_a_relatives(self, title: str) -> bool:
        sex = self.name.sex or self.applicant.value(Kind.SEX) or sex_of_first_name("".join(self.name.first[:1]))
        return bool(sex and TITLES.get(title) and TITLES[title] != sex)

    def _inside_a_word(self, run: list[tuple[int, int]], kinds: list[str], before: str, after: str) -> Mention | None:
        """As in jsmith@example.com, but not in Goldsmith."""
        start, end = run[0][0], run[-1][1]
        head, tail = "".join(takewhile(str.isalpha, reversed(before)))[::-1], "".join(takewhile(str.isalpha, after))
        span = Span(self.passage, start - len(head), end + len(tail))
        is_handle = _IDENTIFIER.match(after) or before.removesuffix(head).endswith(("_", "@", "/")) or end - start > 4
        if kinds[0] == "last" and 0 < len(head) < 3 and self._is_the_initial(head[0]) and not tail and is_handle:
            return Mention(span, ("initial", "last"), _surname(run, kinds))
        if len(set(kinds)) > 1 or (re.match(r"[\w.+-]*@", after) and (end - start > 3 or len(head + tail) < 3)):
            return Mention(span, tuple(self._parts(run, kinds)), _surname(run, kinds))
        if kinds == ["last"] and tail in ("s", "es") and before.lower().endswith("the ") and self.text[start].isupper():
            raise Abstain(Reason.AMBIGUOUS)  # "the Smiths"
        return None

    def _is_the_person(self, start: int, end: int, kind: str) -> bool:
        if self.text[start:end].islower() and self._is_capitalised:
            return False
        party = self.applicant.outline.party_at(self.passage, start)
        return means_the_person(Span(self.passage, start, end), party, is_surname=kind == "last")

    @cached_property
    def _is_capitalised(self) -> bool:
        return not any(field.span.text.islower() for kind in NAME_KINDS for field in self.applicant.all(kind)[:1])
