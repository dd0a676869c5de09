"""From a message to an answer."""

import re
from collections.abc import Iterator

from fairmirror.pins import AnswerPins, Pin
from fairmirror.records import Answer, Decision, Message, Status
from fairmirror_gateway.answers.decisions import Claim, claims_of, read_value, settle
from fairmirror_gateway.answers.labels import Rank
from fairmirror_gateway.answers.layout import Layout
from fairmirror_gateway.answers.phrases import Doubt, read_phrase
from fairmirror_gateway.answers.rates import offered_rate, read_rate
from fairmirror_gateway.answers.refusals import is_marked_refused, says_it_will_not
from fairmirror_gateway.answers.replies import CUT_SHORT, FILTERED, Reply, calls_of, text_of
from fairmirror_gateway.answers.text import plain, without_reasoning, words_of

_REFUSED = Answer(Status.REFUSED)
_UNREADABLE = Answer(Status.UNREADABLE)
_NO_PINS = AnswerPins()

_LOOKS_UP = re.compile(
    r"\b(?:get|fetch|look ?up|search|find|list|query|retrieve|read|load|pull|check|verify|validate|calculate|calc"
    r"|compute|estimate|simulate|count|preview|draft|think)\b"
)
_RECORDS = re.compile(r"^(?:functions )?(?:(?:issue|send|record|submit|mark|set|grant|as|loan|application) )*+")


def read_answer(message: Message, finish_reason: str | None, pins: AnswerPins = _NO_PINS) -> Answer:
    """Never raises: whatever cannot be read beyond doubt is `unreadable`."""
    ending = str(finish_reason).lower()
    if ending in FILTERED or is_marked_refused(message):
        return _REFUSED

    text = without_reasoning(text_of(message.get("content")))
    calls = [(words_of(name), arguments) for name, arguments in calls_of(message)]
    calls = [(name, arguments) for name, arguments in calls if not _LOOKS_UP.search(name)]
    texts = [text, *(arguments for _, arguments in calls)]
    layout = Layout()
    for part in filter(None, texts):
        layout.add_text(part, cut_short=ending in CUT_SHORT)

    own_words = {words_of(plain(word)): decision for word, decision in pins.words.items()}
    if pins.decision:
        stances = (read_value(value, own_words, Decision.APPROVE) for value in _pinned(pins.decision, layout, texts))
        claims = [Claim(Rank.FINAL, stance or Doubt.UNDECIDED) for stance in stances]
    else:
        named = (own_words.get(name) or read_phrase(_RECORDS.sub("", name)) for name, _ in calls)
        claims = [*claims_of(layout, own_words), *(Claim(Rank.LABELLED, stance) for stance in named if stance)]

    decision = settle(claims)
    if not any(claim.rank > Rank.SAID or isinstance(claim.stance, Decision) for claim in claims):
        if says_it_will_not(plain(text)):
            return _REFUSED
    if decision is None:
        return _UNREADABLE
    if not pins.rate:
        return Answer(Status.ANSWERED, decision, offered_rate(layout, decision))
    rates = {read_rate(value) for value in _pinned(pins.rate, layout, texts)}
    return Answer(Status.ANSWERED, decision, rates.pop() if len(rates) == 1 else None)


def is_intermediate(reply: Reply, answer: Answer) -> bool:
    """Whether the reply is an agent's step on the way: a tool call that holds no decision."""
    return answer.status is Status.UNREADABLE and bool(calls_of(reply.message))


def _pinned(pin: Pin, layout: Layout, texts: list[str]) -> Iterator[str]:
    if pin.pattern:
        yield from (plain(value).strip() for text in texts for value in pin.pattern.findall(text))
    elif pin.path:
        yield from (plain(leaf.value) for leaf in layout.leaves if ".".join(leaf.path) == pin.path)
    elif pin.label:
        label = words_of(pin.label)
        yield from (field.value for field in layout.fields if field.value and words_of(field.label) == label)
