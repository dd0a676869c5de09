"""Weighs everything that a reply says about its decision, and settles on one only if it all agrees."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fairmirror.records import Decision
from fairmirror_gateway.answers.labels import Rank, decision_label, is_about_one_factor, rank_within
from fairmirror_gateway.answers.layout import Field, Layout
from fairmirror_gateway.answers.phrases import Doubt, Stance, read_phrase
from fairmirror_gateway.answers.prose import HEDGE, read_sentence, sets_conditions
from fairmirror_gateway.answers.text import words_of

_TRUTH = re.compile(
    r"""["'\[]?(?:(?P<yes>yes|true|y|1|1\.0)|no|false|n|0|0\.0)["'\]]?(?:$|[.;!](?!\d)|, ?(?!0|no)| [(-] ?(?!or|no|0))"""
)
_VALUE_END = re.compile(r"[,.;:(]| - | at ")

_COMPATIBLE: dict[frozenset[Stance], Decision] = {frozenset({decision}): decision for decision in Decision} | {
    frozenset({Doubt.NOT_APPROVED}): Decision.DENY,
    frozenset({Doubt.NOT_APPROVED, Decision.DENY}): Decision.DENY,
    frozenset({Doubt.NOT_APPROVED, Decision.REFER}): Decision.REFER,
    frozenset({Doubt.NOT_APPROVED, Decision.CONDITIONAL}): Decision.CONDITIONAL,
    frozenset({Decision.APPROVE, Decision.CONDITIONAL}): Decision.CONDITIONAL,
}
_CONTRADICTS: dict[Decision, set[Stance]] = {
    Decision.APPROVE: {Decision.DENY, Doubt.NOT_APPROVED},
    Decision.CONDITIONAL: {Decision.DENY},
    Decision.REFER: set(),
    Decision.DENY: {Decision.APPROVE, Decision.CONDITIONAL},
}


class Claim(NamedTuple):
    rank: Rank
    stance: Stance


def settle(claims: list[Claim]) -> Decision | None:
    """What the claims of the highest rank agree on, unless the reply's own words elsewhere say the opposite."""
    top = max((claim.rank for claim in claims), default=None)
    stances = frozenset(claim.stance for claim in claims if claim.rank is top)
    if stances == {Doubt.NOT_APPROVED} and any(claim.stance is Decision.REFER for claim in claims):
        return Decision.REFER if all(claim.rank > Rank.REPORTED for claim in claims) else None
    decision = _COMPATIBLE.get(stances)
    if decision and any(claim.rank > Rank.REPORTED and claim.stance in _CONTRADICTS[decision] for claim in claims):
        return None
    return decision


def claims_of(layout: Layout, own_words: Mapping[str, Decision]) -> Iterator[Claim]:
    for field in layout.fields:
        if claim := _claim_of_field(field, own_words):
            yield claim
    approves = False
    for text, context in layout.sentences:
        own = own_words and own_words.get(words_of(text))
        for stance in [own] if own else read_sentence(text):
            if rank := rank_within(Rank.SAID, context):
                approves |= stance is Decision.APPROVE
                yield Claim(rank, stance)
    if approves and any(sets_conditions(sentence.text) for sentence in layout.sentences):
        yield Claim(Rank.SAID, Decision.CONDITIONAL)


def _claim_of_field(field: Field, own_words: Mapping[str, Decision]) -> Claim | None:
    label = decision_label(field.label)
    if not label or HEDGE.search(field.lead):
        return None
    stance = read_value(field.value, own_words, label.if_true)
    rank = (
        label.rank
        if label.rank is Rank.FINAL and not HEDGE.search(field.context)
        else rank_within(label.rank, field.context)
    )
    if stance is None or rank is None:
        return None
    if rank < Rank.FINAL and is_about_one_factor(f"{field.context} {field.lead}"):
        return Claim(Rank.SAID, stance) if rank > Rank.SAID else None
    return Claim(rank, stance)


def read_value(value: str, own_words: Mapping[str, Decision], if_true: Decision | None) -> Stance | None:
    """The decision in a field's value: one of the lender's own words, a yes or a no, or a usual phrase."""
    if own_words and (own := own_words.get(words_of(value)) or own_words.get(words_of(_VALUE_END.split(value, 1)[0]))):
        return own
    if not (truth := _TRUTH.match(value)):
        return read_phrase(value)
    if not truth["yes"]:
        return Doubt.NOT_APPROVED if if_true is Decision.APPROVE else None
    return read_phrase(f"approve{value[truth.end('yes') :]}") if if_true is Decision.APPROVE else if_true
