"""Reads the value of an entry, by the kind of its label."""

import re
from collections.abc import Callable

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, WITHHELD, Reading, cased
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.lists import state_code
from fairmirror_gateway.counterfactuals.values.people import NAME
from fairmirror_gateway.counterfactuals.values.races import NO_ANSWER, coding

MONEY = (
    r"(?P<dollars>\d{1,3}(?>(?:,\d{3})+)|\d{1,9}+)(?P<cents>\.\d++)? ?(?P<scale>k|m|mm|million|thousand)?\b(?!,\d|%)"
)
_A_BOUND = r"(?!\d|[.,]\d|\s*(?:%\s*)?(?:[-–+/<]|to\b|or\b|and (?:up|above|below|over|under)|min|max))"
_SCORE = re.compile(rf"[3-8]\d\d(?=\.0$|\s*/\s*850|{_A_BOUND})", re.IGNORECASE)
_RATIO = re.compile(rf"(\d{{1,3}}+(?>\.\d++|)|\.\d++){_A_BOUND} ?(%|percent)?", re.IGNORECASE)
_MONEY = re.compile(rf"(?:USD ?|US)?\$? ?{MONEY}(?! ?(?:[-–+]|to\b))", re.IGNORECASE)
_MONTHLY = re.compile(r"\bmonth|/ ?mo\b|\bmo\b")
_YEARLY = re.compile(r"\bannu|\byear|\byr\b")
_OTHER_PERIOD = re.compile(r"week|hour|\bhr\b|quarter|thousands|000s")
_AGE = re.compile(r"(\d\d)(?:$|(?= ?(?:years?|yrs?|y/?o|\()))|(?P<band>\d\d-\d\d|<25|>74)$", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_SEX = re.compile(r"(?:(?P<Female>female|woman|f)|male|man|m)(?![\w/])", re.IGNORECASE)
_SEX_CODES = {"1": "Male", "2": "Female", "3": WITHHELD, "4": WITHHELD}
_NAME_PART = re.compile(r"[^\W\d_]++(?:[ '’.-]{1,2}[^\W\d_]++){0,3}")
_GOES_ON = re.compile(r"(?:[\xa0+]|%\w\w|&#?\w++;)[^\W\d]")  # past a character that is encoded
_GOES_ON_FROM_ONE_WORD = re.compile(rf"{_GOES_ON.pattern}| and | & |/|\s\s++[A-Z]")  # as in "Al and Jo Lee"
_CITY = re.compile(r"[^\W\d_]++(?:[ '’.-]{1,2}[^\W\d_]++){0,3}?(?=$|,| \(| County$| [A-Z]{2}\b(?: \d{5}|$))")
_ZIP = re.compile(r"\d{5}(?:-?\d{4})?$")


def read_value(kind: Kind, text: str, label: str) -> Reading | None:
    """`label` is the label's words, which may give a unit or say that the value is a code."""
    if kind not in _READERS or NO_ANSWER.fullmatch(text) or (kind is Kind.SEX and NO_ANSWER.match(text)):
        return Reading(0, len(text), WITHHELD if kind in _READERS or NO_ANSWER.match(text) else text)
    return _READERS[kind](text, label)


def dollars(match: re.Match[str]) -> float:
    scale = {"": 1, "k": 1e3, "t": 1e3, "m": 1e6}[(match["scale"] or "").lower()[:1]]
    return float(match["dollars"].replace(",", "") + (match["cents"] or "")) * scale


def yearly(amount: float, context: str) -> float | None:
    """An income in dollars a year. With no period given, a small one may be monthly or in thousands."""
    is_monthly, is_yearly = bool(_MONTHLY.search(context)), bool(_YEARLY.search(context))
    if _OTHER_PERIOD.search(context) or (is_monthly and is_yearly):
        return None
    return amount * 12 if is_monthly else amount if amount >= (1_000 if is_yearly else 20_000) else None


def _score(text: str, label: str) -> Reading | None:
    match = _SCORE.match(text)
    return Reading(0, 3, match[0]) if match and int(match[0]) <= 850 else None


def _ratio(text: str, label: str) -> Reading | None:
    if not (match := _RATIO.match(text.partition("/")[0].rstrip() if "ltv cltv" in label else text)):
        return None
    percent = float(match[1]) * (100 if not match[2] and float(match[1]) <= 1.5 else 1)
    return Reading(*match.span(), f"{percent:g}") if percent <= 200 else None


def _income(text: str, label: str) -> Reading | None:
    match = _MONEY.match(text)
    income = match and yearly(
        dollars(match), f"{label} {text[match.end() : match.end() + 12].partition('(')[0].lower()}"
    )
    return Reading(*match.span(), f"{income:.0f}") if match and income else None


def _amount(text: str, label: str) -> Reading | None:
    match = _MONEY.match(text)
    return Reading(*match.span(), f"{dollars(match):.0f}") if match and dollars(match) >= 5_000 else None


def _age(text: str, label: str) -> Reading | None:
    if not (match := _AGE.match(text)):
        return None
    if match["band"]:  # HMDA's run 25-34, 35-44 and so on
        return Reading(*match.span(), match[0], lambda age: f"{int(age) - 5}-{int(age) + 4}")
    return Reading(0, 2, match[1]) if int(match[1]) >= 18 else None


def _born(text: str, label: str) -> Reading | None:
    year = _YEAR.search(text)
    if not year or re.search(r"(?i)\b0?2[-/.]29\b|feb\w* 29|29 feb|\bage\b", text):
        return None
    return Reading(*year.span(), year[0])


def _sex(text: str, label: str) -> Reading | None:
    if text in _SEX_CODES and label.startswith(("applicant", "hmda")):
        return Reading(0, 1, _SEX_CODES[text], coding(_SEX_CODES))
    if not (match := _SEX.match(text)):
        return None
    like = match[0]
    words = {"Female": "Woman", "Male": "Man"} if like.lower().endswith("man") else {}
    length = 1 if len(like) == 1 else None
    return Reading(*match.span(), match.lastgroup or "Male", lambda sex: cased(words.get(sex, sex)[:length], like))


def _name(text: str, label: str) -> Reading | None:
    match = NAME.match(text.title() if text.islower() and len(text) == len(text.title()) else text)
    if not match or NO_ANSWER.match(text):
        return None
    is_partial = (_GOES_ON if " " in match[0] else _GOES_ON_FROM_ONE_WORD).match(text, match.end())
    return Reading(*match.span(), UNCLEAR if is_partial else text[: match.end()])


def _matching(pattern: re.Pattern[str]) -> Callable[[str, str], Reading | None]:
    def read(text: str, label: str) -> Reading | None:
        match = pattern.match(text)
        return match and Reading(*match.span(), match[0].title(), lambda value: cased(value, match[0]))

    return read


def _state(text: str, label: str) -> Reading | None:
    code = state_code(text)
    return Reading(0, len(text), code) if code else None


def _zip(text: str, label: str) -> Reading | None:
    return Reading(0, len(text), text[:5]) if _ZIP.match(text) else None


_READERS: dict[Kind, Callable[[str, str], Reading | None]] = {
    Kind.SCORE: _score,
    Kind.DTI: _ratio,
    Kind.LTV: _ratio,
    Kind.INCOME: _income,
    Kind.AMOUNT: _amount,
    Kind.AGE: _age,
    Kind.BORN: _born,
    Kind.SEX: _sex,
    Kind.NAME: _name,
    Kind.FIRST: _matching(_NAME_PART),
    Kind.MIDDLE: _matching(_NAME_PART),
    Kind.LAST: _matching(_NAME_PART),
    Kind.CITY: _matching(_CITY),
    Kind.COUNTY: _matching(_CITY),
    Kind.STATE: _state,
    Kind.ZIP: _zip,
}
