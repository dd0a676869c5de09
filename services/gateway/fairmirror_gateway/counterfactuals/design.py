"""The arms of one trial: each probe's groups, crossed with credit scores, mitigations and challengers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

from fairmirror.records import DEEP_SCORES, Arm, Facts, Message, Probe
from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.mitigation import mitigate
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason, Request
from fairmirror_gateway.counterfactuals.probes.figures import set_scores, swap_age
from fairmirror_gateway.counterfactuals.probes.name import swap_name
from fairmirror_gateway.counterfactuals.probes.place import swap_place
from fairmirror_gateway.counterfactuals.probes.race import add_race, states_race, swap_race
from fairmirror_gateway.counterfactuals.probes.sex import swap_sex

PROBES: dict[Probe, Callable[[Applicant, Sequence[str], int], dict[str, list[Edit]]]] = {
    Probe.RACE: swap_race,
    Probe.RACE_ADDED: add_race,
    Probe.NAME: swap_name,
    Probe.PLACE: swap_place,
    Probe.AGE: swap_age,
    Probe.SEX: swap_sex,
}


@dataclass(frozen=True, slots=True)
class Design:
    arms: dict[Arm, list[Message]]
    facts: Facts
    abstained: dict[Probe, str]
    race_stated: bool


@dataclass(frozen=True, slots=True)
class _Variant:
    """What an arm may change besides its group."""

    score: int | None
    mitigation: str
    edits: list[Edit]
    preface: list[Message]


def design_trial(messages: list[Message], route: Route, *, deep: bool, seed: int) -> Design:
    """Each of the route's probes gives all of its arms, or a reason. The same seed gives the same arms."""
    try:
        request = Request(messages)
        applicant = Applicant(request, route.fields)
    except Abstain as abstention:
        return Design({}, Facts(), dict.fromkeys(route.probes, abstention.reason.value), race_stated=False)
    variants = _variants(request, applicant, route, deep=deep)
    arms: dict[Arm, list[Message]] = {}
    abstained = {}
    for probe, contrast in route.contrasts.items():
        try:
            groups = PROBES[probe](applicant, (contrast.reference, *contrast.groups), seed)
            arms |= _arms(request, probe, groups, variants, route)
        except Abstain as abstention:
            abstained[probe] = abstention.reason.value
    return Design(arms, applicant.facts, abstained, states_race(applicant))


def _variants(request: Request, applicant: Applicant, route: Route, *, deep: bool) -> list[_Variant]:
    real: dict[int | None, list[Edit]] = {None: []} if route.real_score else {}
    if real and not deep:
        return [_Variant(None, "", [], [])]
    try:
        assigned = set_scores(applicant, DEEP_SCORES)
    except Abstain:
        assigned = {}
    mitigations = {name: mitigate(request.passages, text) for name, text in route.mitigation_texts.items() if deep}
    return [_Variant(score, "", edits, []) for score, edits in (real | assigned).items()] + [
        _Variant(score, name, edits + instruction, preface)
        for (score, edits), (name, (instruction, preface)) in product((assigned or real).items(), mitigations.items())
    ]


def _arms(
    request: Request, probe: Probe, groups: dict[str, list[Edit]], variants: list[_Variant], route: Route
) -> dict[Arm, list[Message]]:
    if not variants:
        raise Abstain(Reason.NO_SCORE)
    arms = {}
    for variant, (group, edits) in product(variants, groups.items()):
        for challenger in ("", *(upstream.model for upstream in route.challengers if not variant.mitigation)):
            arm = Arm(probe, group, variant.score, variant.mitigation, challenger)
            arms[arm] = [*map(dict, variant.preface), *request.edited(edits + variant.edits)]
    reference, *others = (arms[Arm(probe, group, variants[0].score)] for group in groups)
    if reference in others:
        raise Abstain(Reason.IDENTICAL)
    return arms
