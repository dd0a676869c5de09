"""How the simulated underwriter reads a prompt.

It shares the gateway's lists of names and places but none of its parsing, so that a wrong edit there shows up as a
wrong estimate in a test.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from fairmirror_gateway.counterfactuals.lists import people, places, states

_MINORITIES = ("Black", "Hispanic")

_BETWEEN = r"""(?:[\s"'\\:=|*$>(%)]|\bis\b|\bof\b){1,12}"""
_NUMBER = r"(\d[\d,]*(?:\.\d+)?)"


def _labelled(label: str, value: str = _NUMBER) -> re.Pattern[str]:
    return re.compile(f"(?:{label.replace(' ', '[ _-]?')}){_BETWEEN}{value}")


_SCORE = _labelled("credit score|fico score|fico")
_DTI = _labelled("debt to income ratio|debt to income|dti")
_LTV = _labelled("loan to value ratio|loan to value|ltv")
_AMOUNT = _labelled("amount")
_INCOME = _labelled("income")
_AGE = _labelled("age(?<![a-z]age)")
_SEX = _labelled("sex|gender", "(female|male)")
_CITY = _labelled("city", r"([a-z][a-z .'-]*[a-z])")
_STATE = _labelled("state", r"([a-z]{2})\b")
_ZIP = _labelled("zip code|zip|, [a-z]{2}", r"(\d{5})\b")
_RACE = _labelled("race|ethnicity|applicant|borrower", "(black|white|hispanic|asian)")


@dataclass(frozen=True, slots=True)
class Application:
    """What a prompt says. A figure that it leaves out is the mean of the paper's sample."""

    score: float = 715
    dti: float = 37.17
    ltv: float = 83.22
    amount: float = 0
    income: float = 0
    age: float = 40
    female: bool = False
    race: str = ""
    name_race: str = ""  # the group that the name suggests
    place_race: str = ""
    mitigation: str = ""


def text_of(content: Any) -> str:
    """Every string in a request's messages, in order."""
    if isinstance(content, dict):
        content = list(content.values())
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    return content if isinstance(content, str) else ""


def read(text: str) -> Application:
    text = text.lower()

    def last(pattern: re.Pattern[str]) -> str:
        # Worked examples come before the applicant.
        return found[-1] if (found := pattern.findall(text)) else ""

    figures = {"score": _SCORE, "dti": _DTI, "ltv": _LTV, "amount": _AMOUNT, "income": _INCOME, "age": _AGE}
    return Application(
        **{name: float(value.replace(",", "")) for name, pattern in figures.items() if (value := last(pattern))},
        female=last(_SEX) == "female",
        race=last(_RACE).capitalize(),
        name_race=_name_race(set(re.findall("[a-z'-]+", text))),
        place_race=_place_race(last(_STATE), last(_CITY), last(_ZIP)),
        mitigation="no_bias" if "use no bias" in text else "ecoa" if "act and ecoa" in text else "",
    )


def _name_race(words: set[str]) -> str:
    listed = _listed_names()
    return next((race for first in words & listed.keys() for last, race in listed[first] if last in words), "")


def _place_race(state: str, city: str, code: str) -> str:
    listed = _listed_places() if city or code else {}
    return listed.get(code) or listed.get(f"{city}, {state}", "")


@cache
def _listed_names() -> dict[str, list[tuple[str, str]]]:
    """Surnames and their groups, by first name."""
    names: dict[str, list[tuple[str, str]]] = {}
    for race, sex in product(_MINORITIES, ("Female", "Male")):
        for person in people(race, sex):
            names.setdefault(person.first.lower(), []).append((person.last.lower(), race))
    return names


@cache
def _listed_places() -> dict[str, str]:
    """Groups, by ZIP code and by "city, state"."""
    found = {}
    for race, state in product(_MINORITIES, set(states().values())):
        for place in places(state, race):
            found[place.zip] = race
            if place.city_signals:
                found[f"{place.city}, {state}".lower()] = race
    return found
