"""Replaces every form of the applicant's name with a name that signals a group."""

from collections.abc import Sequence

from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.finding.applications import name_of
from fairmirror_gateway.counterfactuals.finding.mentions import mentions_of, real_name
from fairmirror_gateway.counterfactuals.finding.sexes import signalled_sex
from fairmirror_gateway.counterfactuals.finding.traces import leaves_a_trace
from fairmirror_gateway.counterfactuals.labels import NAME_KINDS, Party
from fairmirror_gateway.counterfactuals.lists import people
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason


def swap_name(applicant: Applicant, groups: Sequence[str], seed: int) -> dict[str, list[Edit]]:
    name = real_name(applicant)
    if not name.words:
        raise Abstain(Reason.ABSENT)
    partners = (field for field in applicant.everyone if field.kind in NAME_KINDS and field.party is Party.PARTNER)
    if any(set(name.last) & set(name_of(field).last) for field in partners):
        raise Abstain(Reason.AMBIGUOUS)  # the family's surname would go on signalling the real group in every arm
    mentions = mentions_of(applicant, name)
    if leaves_a_trace(applicant, name, mentions):
        raise Abstain(Reason.AMBIGUOUS)
    sex = signalled_sex(applicant, name) or ("Female", "Male")[seed % 2]
    edits, real = {}, name.words
    for group in groups:
        strangers = [person for person in people(group, sex) if real.isdisjoint(map(str.lower, person))]
        person, namesake = (strangers[(seed // 2 + step) % len(strangers)] for step in (0, 7))
        edits[group] = [mention.write(person.first, namesake.first, person.last) for mention in mentions]
    return edits
