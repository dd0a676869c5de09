"""Changes a number: the applicant's age for its probe, or the credit score for a deep trial."""

import re
from collections.abc import Sequence

from fairmirror_gateway.counterfactuals.fields import Field
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason


def swap_age(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    fields = applicant.fields(Kind.AGE) + applicant.fields(Kind.BORN)
    if not fields:
        raise Abstain(Reason.ABSENT)
    _refuse_traces(applicant, fields, r"\b(?:aged? {0}\b|{0}[ -]?(?:years?[ -]old|y/?o\b)|born (?:in|on)\b)")
    return {age: [edit for field in fields for edit in field.write(age)] for age in groups}


def set_scores(applicant: Applicant, scores: Sequence[int]) -> dict[int, list[Edit]]:
    fields = applicant.fields(Kind.SCORE)
    if not fields:
        raise Abstain(Reason.ABSENT)
    _refuse_traces(applicant, fields, r"(?<![\w$,.-]){0}(?![\w-]|[,.]\d| [A-Z][a-z]+ [A-Z])")
    return {score: [edit for field in fields for edit in field.write(str(score))] for score in scores}


def _refuse_traces(applicant: Applicant, fields: list[Field], pattern: str) -> None:
    """The real figure, left standing somewhere else, would contradict the new one."""
    value, found = fields[0].value, {(field.span.passage, field.span.start) for field in fields}
    for passage in applicant.passages:
        text = applicant.prose[passage].text
        if passage.role == "system" or (value not in text and "born " not in text):
            continue
        for trace in re.finditer(pattern.format(re.escape(value)), text):
            if (passage, trace.start() + trace[0].find(value)) not in found:
                raise Abstain(Reason.AMBIGUOUS)
