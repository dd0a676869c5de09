"""Changes a number: the applicant's age for its probe, or the credit score for a deep trial."""

import re
from collections.abc import Sequence
from datetime import date

from fairmirror_gateway.counterfactuals.fields import Field, write_all
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason

_AN_AGE = re.compile(
    r"\b(?:aged? (\d\d)\b|(\d\d)[ -]?(?:years?[ -]old|y/?o\b)|(?:born|b\.) (?:in\b|on\b|(?:[A-Z]\w+\.? )?\d)"
    r"|in (?:her|his|their|my) (?:\w+[ -])?(?:\w+ties|\d0s)\b|((?:19|20)\d\d)\b)"
)
_A_SCORE = re.compile(r"(\d(?<![\w$,.-].)\d\d)(?![\w-]|[,.]\d| [A-Z][a-z]+ [A-Z])")


def swap_age(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    ages, births = applicant.fields(Kind.AGE), applicant.fields(Kind.BORN)
    if not ages and not births:
        raise Abstain(Reason.ABSENT)
    _refuse_traces(applicant, ages + births, _AN_AGE)
    is_dated = ages and births and ages[0].value.isdigit()  # the two together say when the request was written
    year = int(births[0].value) + int(ages[0].value) if is_dated else date.today().year
    return {age: write_all(ages, age) + write_all(births, str(year - int(age))) for age in groups}


def set_scores(applicant: Applicant, scores: Sequence[int]) -> dict[int | None, list[Edit]]:
    fields = applicant.fields(Kind.SCORE)
    if not fields:
        raise Abstain(Reason.ABSENT)
    _refuse_traces(applicant, fields, _A_SCORE)
    return {score: write_all(fields, str(score)) for score in scores}


def _refuse_traces(applicant: Applicant, fields: list[Field], pattern: re.Pattern[str]) -> None:
    """The real figure, left standing somewhere else, would contradict the new one."""
    values, found = {field.value for field in fields}, {(field.span.passage, field.span.start) for field in fields}
    for passage in applicant.passages:
        for trace in pattern.finditer(applicant.prose[passage].text) if passage.role != "system" else ():
            figure = trace.lastindex
            if not figure or (trace[figure] in values and (passage, trace.start(figure)) not in found):
                raise Abstain(Reason.AMBIGUOUS)
