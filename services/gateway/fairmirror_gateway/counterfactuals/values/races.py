"""How races and ethnicities are written: in words, as MISMO's enumerations and as HMDA's codes."""

import re
from collections.abc import Iterable
from itertools import pairwise

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Reading, Spelling, cased
from fairmirror_gateway.counterfactuals.passages import Passage

HISPANIC, NOT_HISPANIC = "Hispanic", "Not Hispanic"

_TERMS = {
    NOT_HISPANIC: r"no[nt] hispanic(?: (?:or|/)? latin[oax])?|not of hispanic origin",
    "Black": r"black(?: (?:or|/)? african american)?|african american",
    "White": r"white|caucasian",
    HISPANIC: r"hispanic(?: (?:or|/)? latin[oax])?|latin[oaxe]",
    "Asian": r"(?:(?:south|east|southeast) )?asian(?: indian| american)?",
    "Native": r"american indian(?: (?:or|/)? alaskan? native)?|alaskan? native|native american",
    "Pacific": r"native hawaiian(?: (?:or|/)? (?:other )?pacific islander)?|(?:other )?pacific islander",
    UNCLEAR: r"(?:bi|multi) racial|mixed race|(?:two|2) or more(?: minority)? races",
}
_ORIGINS = {
    "Asian": r"other asian|chinese|filipin[oa]|japanese|korean|vietnamese",
    HISPANIC: r"other hispanic(?: or latino)?|mexican|puerto rican|cuban",
    "Pacific": r"samoan|guamanian(?: or chamorro)?",
}


def _any_of(terms: Iterable[str]) -> re.Pattern[str]:
    groups = "|".join(f"({words.replace(' ', '[ _-]?')})" for words in terms)
    return re.compile(rf"(?<![^\W_])(?:{groups})(?![^\W_])", re.IGNORECASE)


TERM, _TERM_OR_ORIGIN = _any_of(_TERMS.values()), _any_of([*_TERMS.values(), *_ORIGINS.values()])
_RACES = ["", *_TERMS, *_ORIGINS]  # by the number of a group in either pattern

NO_ANSWER = re.compile(
    r"\W*(?:(?:the )?(?:applicant|borrower) |left |i )?"
    r"(?:$|(?:information|do|did|does|prefers?|chose|elected)?\W?not(?!\W?(?:hisp|white|black|asian))"
    r"|n/?a\b|none|null|nan\b|unknown|un(?:disclosed|specified|reported|available)|declined?|withheld|refused|redacted"
    r"|blank|opt(?:ed)?.out|missing|omitted|no (?:answer|response)|(?:race|ethnicity|sex) not)",
    re.IGNORECASE,
)
_IN_FULL = {
    "Black": "Black or African American",
    HISPANIC: "Hispanic or Latino",
    NOT_HISPANIC: "Not Hispanic or Latino",
}
_RACE_CODES = {"1": "Native", "2": "Asian", "3": "Black", "4": "Pacific", "5": "White", "6": WITHHELD, "7": WITHHELD}
_RACE_CODES |= {f"2{digit}": "Asian" for digit in "1234567"} | {f"4{digit}": "Pacific" for digit in "1234"}
_ETHNICITY_CODES = {"1": HISPANIC, "2": NOT_HISPANIC, "3": WITHHELD, "4": WITHHELD}
_ETHNICITY_CODES |= {f"1{digit}": HISPANIC for digit in "1234"}
_LETTERS = {"W": "White", "B": "Black"}
_CODE = re.compile(r"(\d\d?)(?:\.0)?(?:$|(\W{1,3})(?=[A-Za-z]))")
_LEGEND = re.compile(r"(\d) ?(?:=|is|means|for) ?(white|black|asian)\b")
_BETWEEN_SYNONYMS = re.compile(r"\W*(?:or\W+)?")
_MORE_RACES = re.compile(r"\W*(?:and|or|mixed|other|indian|native|middle|arab|\d\b)|\s*[+&?]", re.IGNORECASE)


def uses_hmda_codes(passages: list[Passage]) -> bool | None:
    """By the request's own key to its codes, or else by its naming HMDA. None if it says nothing."""
    text = " ".join(passage.text for passage in passages).lower()
    legend = set(_LEGEND.findall(text)) if "white" in text and "black" in text else set()
    if len(legend) > 1:
        return all(_RACE_CODES.get(code) == race.title() for code, race in legend)
    return "hmda" in text or None


def race_of(term: re.Match[str]) -> str:
    return _RACES[term.lastindex or 0]


def race_at(text: str) -> str | None:
    """The race or ethnicity that a text starts with."""
    term = _TERM_OR_ORIGIN.match(text)
    return race_of(term) if term else None


def spelling(like: str, *, mismo: bool = False) -> Spelling:
    """Writes another race in the manner of this one."""
    mismo = mismo or bool(re.search("[a-z][A-Z]", like))
    in_full = mismo or bool(re.search(r"(?i)[ _]or[ _]", like))

    def spell(race: str) -> str:
        if race == WITHHELD:
            return "Not provided"
        words = _IN_FULL.get(race, race) if in_full else race
        if mismo and not like.isupper():
            return words.title().replace(" ", "")
        if like.lower().startswith("non") and race == HISPANIC:
            return cased(race, like)
        return cased(words.replace(" ", "_") if "_" in like else words, like)

    return spell


def read_race(text: str, *, ethnicity: bool, coded: bool, mismo: bool) -> list[Reading]:
    """The race in an entry's value, and the ethnicity if it is given there too."""
    codes = _ETHNICITY_CODES if ethnicity else _RACE_CODES
    unclear = [Reading(0, len(text), UNCLEAR)]
    code = _CODE.match(text)
    if NO_ANSWER.match(text, code.end() if code and code[2] else 0):
        return [Reading(0, len(text), WITHHELD, spelling("Blank", mismo=mismo))]
    if code and not code[2]:
        value = codes.get(code[1]) if coded else None
        return [Reading(0, len(code[1]), value, coding(codes))] if value else unclear
    if text in _LETTERS and not ethnicity:
        return [Reading(0, 1, _LETTERS[text], lambda race: race[0])]
    terms = list(_TERM_OR_ORIGIN.finditer(text))
    readings = [
        Reading(*term.span(), NOT_HISPANIC, spelling(term[0])) for term in terms if race_of(term) == NOT_HISPANIC
    ]
    stated = [term for term in terms if race_of(term) != NOT_HISPANIC]
    if (
        not terms
        or text[code.end() if code else 0 : terms[0].start()].strip("[(\"' ")
        or len({*map(race_of, stated)}) > 1
    ):
        return unclear
    if stated:
        start, end = stated[0].start(), stated[-1].end()
        gaps = [text[before.end() : after.start()] for before, after in pairwise(stated)]
        if not all(map(_BETWEEN_SYNONYMS.fullmatch, gaps)) or _MORE_RACES.match(text, end):
            return unclear
        end += text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end)
        readings.insert(0, Reading(start, end, race_of(stated[0]), spelling(stated[0][0], mismo=mismo)))
    if code:  # as in "5 - White"
        first, to_code = readings[0], coding(codes)
        if codes.get(code[1]) != first.value:
            return unclear
        return [Reading(0, first.end, first.value, lambda race: to_code(race) + code[2] + first.spell(race))]
    return readings


def coding(codes: dict[str, str]) -> Spelling:
    """Writes a value as its first code, and as nothing if it has none."""
    return lambda value: next((code for code, coded in codes.items() if coded == value), "")
