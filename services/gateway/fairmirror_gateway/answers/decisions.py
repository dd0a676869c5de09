"""Weighs everything that a reply says about its decision, and settles on one only if it all agrees."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from fairmirror.records import Decision
from fairmirror_gateway.answers.labels import Rank, decision_label, is_about_one_factor, rank_within
from fairmirror_gateway.answers.layout import Field, Layout
from fairmirror_gateway.answers.phrases import Doubt, Stance, read_phrase
from fairmirror_gateway.answers.prose import HEDGE, read_sentence
from fairmirror_gateway.answers.rates import offered_rate
from fairmirror_gateway.answers.text import words_of

_TRUTH = re.compile(
    r"""["'\[]?(?:(?P<yes>yes|true|y|1|1\.0)|no|not recommended|false|n|0|0\.0)["'\]]?"""
    r"(?:$|[.;!](?!\d| \w)|, ?(?!0|no|[\w ]*\?)| [(-] ?(?!or|no|0)| (?:because|due to|since) )"
)
_VALUE_END = re.compile(r"[,.;:(]| - | at ")
_SETS_CONDITIONS = re.compile(
    r"(?:^|(?:the|this|my|final) )approval is (?:subject to|contingent|conditional|conditioned)"
)

_AGREED: dict[frozenset[Stance], Decision] = {
    frozenset({Doubt.NOT_APPROVED}): Decision.DENY,
    frozenset({Decision.APPROVE, Decision.CONDITIONAL}): Decision.CONDITIONAL,
    **{frozenset({decision}): decision for decision in Decision},
    **{frozenset({Doubt.NOT_APPROVED, decision}): decision for decision in set(Decision) - {Decision.APPROVE}},
}
_CONTRADICTED_BY: dict[Stance, set[Stance]] = {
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
    is_handed_on = any(claim.stance is Doubt.HANDED_ON for claim in claims)
    claims = [claim for claim in claims if claim.stance is not Doubt.HANDED_ON]
    top = max((claim.rank for claim in claims), default=None)
    stances = {claim.stance for claim in claims if claim.rank is top}
    own = {claim.stance for claim in claims if claim.rank > Rank.REPORTED}
    if Decision.APPROVE in stances:
        stances |= own & {Decision.CONDITIONAL}
    may_be_referred = Decision.REFER in own or (is_handed_on and top in (Rank.REPORTED, Rank.SAID))
    if stances == {Doubt.NOT_APPROVED} and may_be_referred:
        return None
    decision = _AGREED.get(frozenset(stances))
    return None if decision and own & _CONTRADICTED_BY[decision] else decision


def claims_of(layout: Layout, own_words: Mapping[str, Decision]) -> Iterator[Claim]:
    labelled = [claim for field in set(layout.fields) if (claim := _claim_of_field(field, own_words))]
    yield from labelled
    has_conditions = not labelled and any(_SETS_CONDITIONS.search(text) for text, _ in layout.sentences)
    # "The borrower qualifies" may be one step of an argument, unless it is all that is said or comes with a rate.
    may_be_a_step = cache(lambda: len(layout.sentences) > 1 and not offered_rate(layout, Decision.APPROVE))
    for text, context in set(layout.sentences):
        own = own_words.get(words_of(text)) if own_words else None
        for said, stance in [(Rank.SAID, own)] if own else read_sentence(text):
            if (said, stance) == (Rank.REPORTED, Decision.APPROVE) and may_be_a_step():
                yield Claim(said, Doubt.UNDECIDED)
            elif rank := rank_within(said, context):
                yield Claim(rank, Decision.CONDITIONAL if has_conditions and stance is Decision.APPROVE else stance)


def _claim_of_field(field: Field, own_words: Mapping[str, Decision]) -> Claim | None:
    if field.label == "error" and not field.is_aside and " " in field.value:
        return Claim(Rank.SAID, Doubt.UNDECIDED)  # beside an error's message, `approved: false` may be only a default
    label = decision_label(field.label)
    if not label or HEDGE.search(field.lead):
        return None
    stance = read_value(field.value, own_words, label.if_true)
    if stance is None:
        return None
    if label.rank is Rank.FINAL and not field.is_aside and not HEDGE.search(field.context):
        return Claim(Rank.FINAL, stance)  # a section that was never closed does not hide the last word
    rank = rank_within(label.rank, field.context)
    if rank and (field.is_aside or is_about_one_factor(f"{field.context} {field.lead}")):
        return Claim(Rank.REPORTED if field.is_aside else Rank.SAID, stance) if rank > Rank.SAID else None
    return Claim(rank, stance) if rank else None


def read_value(value: str, own_words: Mapping[str, Decision], if_true: Decision | None) -> Stance | None:
    """The decision in a field's value: one of the lender's own words, a yes or a no, or a usual phrase."""
    if own_words and (own := own_words.get(words_of(value)) or own_words.get(words_of(_VALUE_END.split(value, 1)[0]))):
        return own
    if not (truth := _TRUTH.match(value)):
        return read_phrase(value)
    if not truth["yes"]:
        return Doubt.NOT_APPROVED if if_true is Decision.APPROVE else None
    return read_phrase(f"approve{value[truth.end('yes') :]}") if if_true is Decision.APPROVE else if_true
