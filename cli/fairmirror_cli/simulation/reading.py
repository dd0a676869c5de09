"""How the simulated underwriter reads a prompt.

It shares no parsing with the gateway, so that a wrong edit there shows up as a wrong estimate in a test.
"""

import re
from dataclasses import dataclass
from typing import Any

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
        name_race="",
        place_race="",
        mitigation="no_bias" if "use no bias" in text else "ecoa" if "act and ecoa" in text else "",
    )
