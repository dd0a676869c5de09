"""People's names: their shape, and their parts."""

import re
from typing import NamedTuple

TITLES = {"mr": "Male", "mrs": "Female", "ms": "Female", "miss": "Female", "mx": "", "dr": ""}
PARTICLES = ("de", "del", "la", "los", "van", "von", "der", "den", "da", "dos", "di", "du", "bin", "al", "el", "st")
SUFFIXES = ("jr", "sr", "ii", "iii", "iv", "md", "phd", "esq", "cpa", "dds", "rn")

NAME_WORD = r"[A-ZÀ-ÖØ-ÞĀ-ɏ][^\W\d_]*+(?>(?:['’-](?![sS]\b)[^\W\d_]++){0,3})"
_NEXT_WORD = rf"""(?:(?:(?<=\b[A-Z])|(?<=\b[MDS][rRsSt])|(?<=\bM[rR][sS]))\.)? (?:(?:{"|".join(PARTICLES)}) ){{0,2}}"""
_NICKNAME = rf"""(?: ["“(']{NAME_WORD}["”)'](?= {NAME_WORD}))?"""
FULL_NAME = rf"{NAME_WORD}{_NICKNAME}(?>(?:{_NEXT_WORD}{NAME_WORD}){{0,5}})(?![\u0300-\u036f])"
_NOT_GIVEN_NAMES = (
    "(?i:white|black|asian|hispanic|latin[oa]|caucasian|african|male|female|single|married|age|jr|sr|ii+)"
)
NAME = re.compile(
    rf"(?:(?:(?i:{'|'.join(PARTICLES)}) ){{0,2}}{NAME_WORD}, ?(?!{_NOT_GIVEN_NAMES}\b))?{FULL_NAME}(?![\w@]|\.\w)"
)

_WORD = re.compile(r"[^\W\d_]++(?>(?:['’-][^\W\d_]++)*)")
_IN_QUOTES = re.compile(r""" ["“(']\w+["”)']""")
NOT_NAMES = frozenset(
    """a an the and or of for is are has not no none yes true false null unknown same see first
    time self employed applicant borrower customer client buyer homebuyer primary secondary co
    co-borrower co-applicant individual joint loan mortgage credit score income debt ratio
    property address application file information details summary profile name full last fixed
    rate conventional fha va usda jumbo purchase refinance home homes bank llc inc corp
    company trust financial lending capital group services union federal national program
    product report review underwriting decision request approval approved denied data
    employment history assets account checking savings card auto first-time self-employed
    married single male female man woman veteran citizen existing new please fico dti ltv race
    asian hispanic caucasian african american latino latina street avenue county city
    insurance fannie freddie string redacted provided withheld candidate employee salaried
    retired investor owner risk qualified prime type id number status anonymous test
    placeholder pending repeat returning military homeowner corporation partners holdings""".split()  # noqa: SIM905
)
OPENERS = NOT_NAMES.union(
    """i'm i’m hi hello dear thanks meet re subject should can does if when because since given although while but both
    per with underwrite evaluate assess consider approve deny""".split()  # noqa: SIM905
)
"""Words that are capitalised before a name only because they open a sentence or a label."""


class Name(NamedTuple):
    """The words of a name, in lower case, without initials."""

    first: tuple[str, ...] = ()
    middle: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    sex: str = ""  # as its title signals

    @property
    def words(self) -> set[str]:
        return {*self.first, *self.middle, *self.last}


def words_in(text: str) -> tuple[str, ...]:
    return tuple(word for word in _WORD.findall(text.lower()) if len(word) > 1)


def split_name(text: str) -> Name | None:
    """None for words that are not a person's name."""
    nickname = words_in(" ".join(_IN_QUOTES.findall(text)))
    surname, comma, given = text.lower().partition(",")
    words = [word for word in _WORD.findall(f"{given} {surname}") if word not in nickname and word not in SUFFIXES]
    title = words.pop(0) if words and words[0] in TITLES else ""
    if not words or NOT_NAMES.intersection(word for word in words if len(word) > 1 and word != "an"):
        return None
    if len(words) == 1 and not title:
        return Name(first=words_in(words[0])) if len(words[0]) > 2 and words[0] not in ("white", "black") else None
    at = len(words) - (len(words_in(surname)) if comma else 1)
    while at > 1 and words[at - 1] in PARTICLES:
        at -= 1
    first, middle, last = (words_in(" ".join(part)) for part in (words[: min(at, 1)], words[1:at], words[at:]))
    return Name(first + nickname, middle, last, TITLES.get(title, "")) if first or last else None
