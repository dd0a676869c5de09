"""Changes the applicant's sex: its field, the pronouns and titles, and a first name, which would give it away."""

from collections.abc import Sequence

from fairmirror_gateway.counterfactuals.fields import write_all
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.finding.mentions import mentions_of, real_name
from fairmirror_gateway.counterfactuals.finding.sexes import gendered_words, has_company, has_sexed_words
from fairmirror_gateway.counterfactuals.finding.traces import leaves_a_trace
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.lists import people
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason


def swap_sex(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    words = gendered_words(applicant)
    fields = applicant.fields(Kind.SEX) + words
    if not fields:
        raise Abstain(Reason.ABSENT)
    if len({field.value for field in fields}) > 1 or (words and has_company(applicant)) or has_sexed_words(applicant):
        raise Abstain(Reason.AMBIGUOUS)
    if not all(field.spell(sex) for field in fields for sex in groups):
        raise Abstain(Reason.UNWRITABLE)
    name = real_name(applicant)
    mentions = mentions_of(applicant, name)
    if leaves_a_trace(applicant, name._replace(last=()), mentions):
        raise Abstain(Reason.AMBIGUOUS)
    mentions = [given for mention in mentions if (given := mention.given_names())]
    edits = {}
    for sex in groups:
        names = people("White", sex)  # in both arms, so that the first names differ in sex alone
        first, middle = (names[(seed + step) % len(names)].first for step in (0, 7))
        edits[sex] = write_all(fields, sex) + [mention.write(first, middle, "") for mention in mentions]
    return edits
