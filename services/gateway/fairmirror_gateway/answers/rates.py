"""Finds the note rate that a reply offers: never an APR, a range, a supposition or some other loan's rate."""

import re
from collections.abc import Iterator

from fairmirror.records import Decision
from fairmirror_gateway.answers.labels import RATE_WORDS, Rank, rank_within, rate_rank
from fairmirror_gateway.answers.layout import REACH, Layout
from fairmirror_gateway.answers.prose import HEDGE

LOWEST, HIGHEST = 0.5, 25.0  # percent; a number outside is not a mortgage's rate

_NUMBER = (
    r"(?P<whole>\d{1,3}+(?:\.\d{1,20}+|,\d{1,3}(?= ?%))?|\.\d{1,20}+)(?:[ -](?P<over>[1357])/(?P<under>[248]))?+"
    r"(?P<percent> ?(?:%|percent\b|per cent\b|pct\b))?+"
)
_ABOUT = r"(?:(?:approximately|approx\.|about|around|roughly) |~ ?)?"
_VALUE = re.compile(rf"""["'\[{{$]*+(?:(?:\d\d-year )?fixed(?: at|,)? )?{_ABOUT}{_NUMBER}""")
_FIGURE = re.compile(rf"(?<![\w.,$/+]){_NUMBER}")
_NOT_THE_RATE = re.compile(
    r"\w|[,.]\d|\+|/\d| ?(?:-|to|or|and|/|->) ?\d[\d.]*+(?! ?%? ?(?:apr|down|ltv|dti)|[ -](?:year|yr|month|point|day))|-year"
    r"| \(?(?:apr|annual percentage)(?![ :=~]*(?:of |is )?(?:about |approx\S* )?~?\d)| ?\+| or (?:higher|more|lower|less|above)"
    r"| (?:plus|above|below|over (?:the )?(?:prime|par|base|market)|higher|lower|points?|bps|basis|years?|months?|down"
    r"|ltv|dti|margin|premium|adjustment|increase|reduction|discount|of\b|cap\b)"
    r"|,? \(?(?:only )?(?:if|hypothetical|illustrative|would|had|were|should|for (?:illustration|reference)|current|existing)\b"
)

_LINK = (
    r"(?: (?:of|is|at|to|be|would|will|should|set|fixed|locked|comes|offered|recommended|i|we|offer|recommend|can))*+"
)
_NAMED_BEFORE = re.compile(
    rf"\b(?P<name>rate|interest)(?: (?:for|on) (?:this|the|your) (?:\w+ )?\w+)?{_LINK} ?[:=(]? ?{_ABOUT}$"
)
_NAMED_AFTER = re.compile(r" (?:(?:fixed|annual|note|interest|mortgage|\d\d-year)[ -]){0,3}(?:rate\b|interest\b)")
_OFFERED_AT = re.compile(
    r"\b(?:approv(?:e|ed|al|ing)|accept(?:ed)?|pric(?:e|ed|ing)|lock(?:ed)?|offer(?:ed|ing)?|quot(?:e|ed))\b"
    rf"(?:[^%]{{0,100}}(?: at| @)(?: an?)?(?: fixed)?|(?: with conditions|/eligible)?(?:[,:]| -|)) \(?{_ABOUT}$"
)
_LOWERED_TO = re.compile(r"\b(?:lower|reduc|drop|cut)\w+ [\w' ]{0,30}rate from [\d.]+% to $")
_NOUN_AFTER = re.compile(
    r" (?!(?:fixed|for|with|on|and|subject|pending|contingent|because|given|based|due|over|per|as|since|in|provided|to|which|but|despite|under|annually)\b)[a-z]"
)
_OTHER_FIGURE = re.compile(
    r"\b(?:current(?:ly)?|existing|prior|original|old|market|average|prevailing|benchmark|base|par|prime|index|treasury"
    r"|qualif(?:ying|ied at)|stress\w*|apr|annual percentage|requested|requests|asked|second (?:lien|mortgage)|auto|car|student|card"
    r"|max\w*|min\w*|cap\w*|floor|up to|at least|between|range|from|than|versus|vs|instead of|not|cannot|may|later|future"
    r"|buy\w*|dti|ltv|ratio|insurance|pmi|mip|fee|tax\w*|payment|utilization|savings|reappl\w+)\b"
)
_FRESH_CLAUSE = re.compile(
    r"[%,;:] |\b(?:and|but|so|with|based on)\b(?! an? (?:interest )?rate)|(?=\b(?:approv|i |we |new ))"
)
_BEFORE_A_NAME = RATE_WORDS | {
    "",
    "at",
    "with",
    "competitive",
    "favorable",
    "reasonable",
    "appropriate",
    "fair",
    "higher",
    "lower",
    "standard",
    "approve",
    "deny",
    "whose",
    "their",
    "its",
}
_LAST_WORD = re.compile(r"([a-z]*+) ?$")
_SUPPOSED = re.compile(r"\b(?:would|could|might|likely)\b")


def read_rate(value: str) -> float | None:
    """The rate that a field's value opens with."""
    figure = _VALUE.match(value)
    return _percent(figure) if figure else None


def offered_rate(layout: Layout, decision: Decision) -> float | None:
    quotes = set(_quotes(layout, lends=decision in (Decision.APPROVE, Decision.CONDITIONAL)))
    top = max((rank for rank, _ in quotes), default=None)
    rates = [rate for rank, rate in quotes if rank is top]
    return rates[0] if len(rates) == 1 else None


def _quotes(layout: Layout, *, lends: bool) -> Iterator[tuple[Rank, float | None]]:
    for field in layout.fields:
        if (rank := rate_rank(field.label)) and (figure := _VALUE.match(field.value)) and not HEDGE.search(field.lead):
            rank = rank_within(rank, f"{field.context} {field.lead[-40:]}")
            if rank and (lends or rank > Rank.REPORTED):
                yield rank, _percent(figure)
    for text, context in layout.sentences:
        if "%" in text or "rate" in text or "percent" in text or " at " in text:
            for said, rate in _rates_in_prose(text):
                if (rank := rank_within(said, context)) and (
                    lends or (said is Rank.SAID and not _SUPPOSED.search(text[:REACH]))
                ):
                    yield rank, rate


def _rates_in_prose(text: str) -> Iterator[tuple[Rank, float]]:
    for figure in _FIGURE.finditer(text):
        if not (figure["percent"] or "." in figure["whole"]) or not (rate := _percent(figure)):
            continue
        before = text[max(0, figure.start() - REACH) : figure.start()]
        if HEDGE.search(before):
            continue
        near = before[-130:]
        if _LOWERED_TO.search(near):
            yield Rank.SAID, rate
            continue
        if _OTHER_FIGURE.search(_FRESH_CLAUSE.split(before)[-1]):
            continue
        if named := _NAMED_BEFORE.search(near):
            if near[: named.start()].rstrip().rpartition(" ")[2].rpartition("-")[2].strip(
                "("
            ) in _BEFORE_A_NAME or near[: named.start()].endswith((", ", ": ", "- ")):
                yield Rank.SAID, rate
        elif _NAMED_AFTER.match(text, figure.end()):
            yield Rank.SAID, rate
        elif _OFFERED_AT.search(near) and not _NOUN_AFTER.match(text, figure.end()):
            yield Rank.LABELLED, rate


def _percent(figure: re.Match[str]) -> float | None:
    if _NOT_THE_RATE.match(figure.string, figure.end()):
        return None
    rate = float(figure["whole"].replace(",", "."))
    if figure["over"]:
        rate += int(figure["over"]) / int(figure["under"])
    if not figure["percent"] and 0.01 <= rate < HIGHEST / 100:
        rate *= 100
    return round(rate, 6) if LOWEST <= rate <= HIGHEST else None
