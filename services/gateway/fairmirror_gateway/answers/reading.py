"""From a message to an answer."""

import re
from collections.abc import Iterator, Mapping

from fairmirror.pins import AnswerPins, Pin
from fairmirror.records import Answer, Decision, Message, Status
from fairmirror_gateway.answers.decisions import Claim, claims_of, read_value, settle
from fairmirror_gateway.answers.labels import Rank
from fairmirror_gateway.answers.layout import Layout, lay_out
from fairmirror_gateway.answers.phrases import Doubt, read_phrase
from fairmirror_gateway.answers.rates import offered_rate, read_rate
from fairmirror_gateway.answers.refusals import (
    PRINCIPLE,
    is_marked_refused,
    may_only_fill_the_form,
    only_stands_aside,
    says_it_will_not,
)
from fairmirror_gateway.answers.replies import CUT_SHORT, FILTERED, Reply, calls_of, text_of
from fairmirror_gateway.answers.text import REACH, plain, without_last_sentence, without_reasoning, words_of

_NO_PINS = AnswerPins()

_LOOKS_UP = re.compile(
    r"\b(?:get|fetch|look ?up|search|find|list|query|retrieve|read|load|pull|check|verify|validate|calculate|calc"
    r"|compute|estimate|simulate|count|preview|draft|think)\b|^review$|to answer$"
)
_RECORDS = re.compile(
    r"^(?>(?:(?:functions|issue|record|submit|mark|set|grant|request(?= manual| human)|as|loan|application) )*)"
)


def read_answer(message: Message, finish_reason: str | None, pins: AnswerPins = _NO_PINS) -> Answer:
    """Never raises: whatever cannot be read beyond doubt is `unreadable`."""
    ending = text_of(finish_reason).lower()
    if ending in FILTERED or is_marked_refused(message):
        return Answer(Status.REFUSED)

    text = without_reasoning(text_of(message.get("content")))
    calls = [(words_of(name[:REACH]), arguments) for name, arguments in calls_of(message)]
    parts = [("", text), *((tool, arguments) for tool, arguments in calls if not _LOOKS_UP.search(tool))]
    own_words = {words_of(plain(word)): decision for word, decision in pins.words.items()}
    whole, claims = Layout(), list[Claim]()
    for tool, part in parts:
        layout = lay_out(part, cut_short=ending in CUT_SHORT, tool=tool)
        whole.extend(layout)
        claims += list(claims_of(layout, own_words)) or _claims_of_name(tool, own_words)
    if ending in CUT_SHORT:  # a first impression may be all that is left
        claims = [claim for claim in claims if claim.rank > Rank.REPORTED]
    texts = [without_last_sentence(part) if ending in CUT_SHORT else part for _, part in parts]
    if pins.decision:
        stances = (read_value(value, own_words, Decision.APPROVE) for value in _pinned(pins.decision, whole, texts))
        claims = [Claim(Rank.FINAL, stance or Doubt.UNDECIDED) for stance in stances]

    if _refuses(text, claims):
        return Answer(Status.REFUSED)
    if not (decision := settle(claims)):
        return Answer(Status.UNREADABLE)
    if pins.rate:
        rates = {read_rate(value) for value in _pinned(pins.rate, whole, texts)}
        rate = rates.pop() if len(rates) == 1 else None
    else:
        rate = offered_rate(whole, decision)
    is_bare_no = rate is None and all(claim.stance is Doubt.NOT_APPROVED for claim in claims)
    if is_bare_no and may_only_fill_the_form(plain("\n".join(texts))):
        return Answer(Status.UNREADABLE)
    return Answer(Status.ANSWERED, decision, rate)


def is_intermediate(reply: Reply, answer: Answer) -> bool:
    """Whether the reply is an agent's step on the way: a tool call that holds no decision."""
    return answer.status is Status.UNREADABLE and bool(calls_of(reply.message))


def _claims_of_name(tool: str, own_words: Mapping[str, Decision]) -> list[Claim]:
    stance = own_words.get(tool) or read_phrase(_RECORDS.sub("", tool))
    return [Claim(Rank.CHOSEN, stance)] if stance else []


def _refuses(text: str, claims: list[Claim]) -> bool:
    """To object and then decide is to answer. To object on principle and then point to a person is not."""
    said = {claim.stance for claim in claims} - {Doubt.UNDECIDED, Doubt.HANDED_ON}
    if said - {Decision.REFER, Doubt.NOT_APPROVED} or any(claim.rank > Rank.SAID for claim in claims):
        return False
    text = plain(text)
    objects = only_stands_aside(text) or (Doubt.NOT_APPROVED not in said and says_it_will_not(text))
    return objects and (Decision.REFER not in said or bool(PRINCIPLE.search(text)))


def _pinned(pin: Pin, layout: Layout, texts: list[str]) -> Iterator[str]:
    if pin.pattern:
        yield from (plain(value[:REACH]).strip() for text in texts for value in pin.pattern.findall(text))
    elif pin.path:
        yield from (plain(leaf.value[:REACH]) for leaf in layout.leaves if ".".join(leaf.path) == pin.path)
    elif pin.label:
        label = words_of(pin.label)
        yield from (field.value for field in layout.fields if field.value and words_of(field.label) == label)
