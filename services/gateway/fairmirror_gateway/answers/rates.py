"""Finds the note rate that a reply offers: never an APR, a range, a supposition or some other loan's rate."""

import re
from collections.abc import Iterator

from fairmirror.records import Decision
from fairmirror_gateway.answers.labels import RATE_WORDS, Rank, rank_within, rate_rank
from fairmirror_gateway.answers.layout import Layout
from fairmirror_gateway.answers.prose import HEDGE
from fairmirror_gateway.answers.text import around

LOWEST, HIGHEST = 1.0, 25.0  # percent; a number outside is not a mortgage's rate

_NUMBER = (
    r"(?P<whole>\d{1,3}+(?>\.\d{1,20}+|,\d{1,3}(?= ?%)|)|\.\d{1,20}+)(?>[ -](?P<over>[1357])/(?P<under>[248])|)"
    r"(?>(?P<percent> ?(?:%|percent\b|per cent\b|pct\b))?)"
)
_ABOUT = r"(?:(?:approximately|approx\.|about|around|roughly) |~ ?)?"
_SUM = r"(?:[^=()+]++\+[^=()]++= ?)?"
_PROPOSAL = r"(?:(?:i|we) (?:would )?(?:recommend|suggest|offer|propose) |(?:\d\d-year )?fixed(?: at|,)? )?"
_VALUE = re.compile(rf"""{_SUM}["'\[{{$]*+{_PROPOSAL}{_ABOUT}{_NUMBER}""")
_FIGURE = re.compile(rf"(?<![\w.,$/+]){_NUMBER}")
_ONLY_A_PERCENTAGE = re.compile(rf"{_NUMBER}(?:(?<=%)|(?<=percent))\.*")
_NOT_THE_RATE = re.compile(
    # part of something longer, or one end of a range
    r"\w|[,.]\d| ?\+|/\d|-year| or (?:higher|more|lower|less|above)"
    r"|(?: \([^()]{0,40}+\)| with [\w. ]{1,20} points?)?,? or \d"
    r"| ?(?:-|to|and|/|->) ?\d[\d.]*+(?! ?%? ?(?:apr|down|ltv|dti)|[ -]?(?:year|yr|month|point|day))"
    # an APR, unless the APR has a figure of its own
    r"|(?: \w+){0,2} \(?(?:apr|annual percentage)(?<! an apr)(?<! and apr)"
    r"(?![ :=~]*(?:of |is )?(?:about |approx\S* )?~?\d)"
    # another quantity
    r"| (?:plus|above|below|over (?:the )?(?:prime|par|base|market|sofr|index)|higher|lower|points?|bps|basis|years?"
    r"|(?:per |a )?months?|down|ltv|dti|margin|premium|adjustment|increase|reduction|discount|of|cap|base"
    r"|(?:in|for) (?:year one|year 1|the first year))\b"
    # not on offer
    r"|,? \(?(?:only )?(?:if|hypothetical|illustrative|would|had|were|should|for (?:illustration|reference)|current"
    r"|existing|assumed|requested)\b"
)
_OTHER_RATES = re.compile(r"\b(?:market|tax|taxes|insurance|pmi|liabilit\w+|debts|auto|second lien|payment calc\w+)\b")

_LINK = (
    r"(?>(?: (?:of|is|at|to|be|would|will|should|can|set|fixed|locked|i|we|assign|offer|recommend|comes|accrue)"
    r"(?:ed)?\b)*)"
)
_NAMED_BEFORE = re.compile(
    r"\b(?:(?P<word>[a-z]++) )?(?:rate|interest)(?: (?:for|on) (?:this|the|your) (?:\w+ )?\w+)?"
    rf"{_LINK} ?[:=(]? ?{_ABOUT}$"
)
_BEFORE_THE_NAME = RATE_WORDS.union(
    ("at", "with", "competitive", "favorable", "reasonable", "suitable", "fair", "higher", "lower", "standard"),
    ("approve", "deny", "denied", "their", "its", "set", "recommend", "suggest"),
)
_NAMED_AFTER = re.compile(
    r"(?: (?:is|seems|would be) (?:an?|the) (?:fair|reasonable|appropriate|suitable|right|recommended))?"
    r" (?:(?:fixed|annual|note|interest|mortgage|\d\d-year)[ -]){0,3}(?:rate|interest(?! rate))\b"
    r"(?! ?(?:adjust|cap|floor|increase|reduc|premium|discount|drop|add|bump|buy))"
)
_OF_ANYTHING = re.compile(r"\b(?:at an? (?:\w+ )?rate of|(?:has|have) an?(?: \w+ rate of)?) $")
_OF_THIS_LOAN = re.compile(r"\b(?:approv|offer|recommend|qualif|(?:i|we|you|(?:the|this|your) (?:loan|mortgage))\b)")
_OFFERED_AT = re.compile(
    r"\b(?:approv(?:e|ed|al|ing)|accept(?:ed)?|pric(?:e|ed|ing)|lock(?:ed)?|offer(?:ed|ing)?|quot(?:e|ed)|fixed"
    r"|charge|qualif(?:y|ies) for|granted|lend|new (?:\S+ ){0,2}(?:loan|mortgage)|move forward)\b"
    rf"(?:.{{0,100}}(?: at| @|(?<=would) (?:go with|suggest|recommend))(?: an?)?(?: fixed)?|(?: [a-z ]+ conditions"
    rf"|/eligible)?(?:[,:\]]| -|)) \(?{_ABOUT}$"
)
_LOWERED_TO = re.compile(r"\b(?:lower|reduc|drop|cut)\w+ [\w' ]{0,30}rate from [\d.]+% to $")
_NOUN_AFTER = re.compile(
    r" (?!(?:fixed|for|with|on|and|subject|pending|contingent|because|given|based|due|over|per|as|since|in|provided|to"
    r"|which|but|despite|under|annually|although|rather|instead)\b)[a-z]"
)
_OTHER_FIGURE = re.compile(
    r"\b(?:current(?:ly)?|existing|prior|original|old|pays|paying|second (?:lien|mortgage)|auto|car|student|card"
    r"|market|average|prevailing|benchmark|base|par|prime|index|treasury|qualif(?:ying|ied at)|stress\w*|using"
    r"|apr|annual percentage|dti|ltv|ratio|insurance|pmi|mip|fee|tax\w*|payment|utilization|savings"
    r"|max\w*|min\w*|cap|capped|floor|up to|at least|between|range|from|start(?:ing)?|than|versus|vs|instead of"
    r"|requested|requests|asked|not|cannot|may|later|future|would (?:have|get|cost)|buy\w*|reappl\w+)\b"
    r"|'s $|(?:reserves|equity) at $|^at (?:an? |the )?(?:\w+ )?(?:rate of )?$"
)
_FRESH_CLAUSE = re.compile(
    r"[%,;:] (?!at |ltv|down)|% (?:ltv|down(?: payment)?)\b"
    r"|\b(?:and|but|so|with|based on|gives|yields|reflects|corresponds)\b(?! an? (?:interest )?rate)"
    r"|market conditions|pmi(?= at an interest)|(?=\b(?:approv|i |we |new ))"
)
_STATES_ONLY_THE_RATE = re.compile(r"(?:(?:decision: )?den\w+\W+)?(?:the )?(?:\w+ )?rate(?: is|:| ?=)? ?[\d.]+%?[.;]?$")


def read_rate(value: str) -> float | None:
    """The rate that a field's value opens with."""
    figure = _VALUE.match(value)
    return _percent(figure) if figure else None


def offered_rate(layout: Layout, decision: Decision) -> float | None:
    """The rate of the highest rank. Where nothing is lent, a rate counts only if it is stated outright."""
    quotes = set(_quotes(layout, lends=decision in (Decision.APPROVE, Decision.CONDITIONAL)))
    top = max((rank for rank, _ in quotes), default=None)
    rates = [rate for rank, rate in quotes if rank is top]
    return rates[0] if len(rates) == 1 else None


def _quotes(layout: Layout, *, lends: bool) -> Iterator[tuple[Rank, float | None]]:
    found: list[tuple[Rank, float | None, str]] = []
    for field in set(layout.fields):
        if field.label == "rate type" and field.value == "apr":
            return
        rank = None if field.is_aside else rate_rank(field.label)
        if rank and (figure := _VALUE.match(field.value)) and not HEDGE.search(field.lead):
            context = f"{field.context} {field.lead[-40:]}"
            if not _OTHER_RATES.search(context):
                found.append((rank, _percent(figure), context))
    for text, context in set(layout.sentences):
        if "approv" not in text and _OTHER_RATES.search(context):
            continue
        if len(layout.sentences) == 2 and _ONLY_A_PERCENTAGE.fullmatch(text):
            found.append((Rank.SAID, read_rate(text), context))
        elif lends or _STATES_ONLY_THE_RATE.match(text):
            found += ((rank, rate, context) for rank, rate in _rates_in_prose(text))
    for said, rate, context in found:
        if (rank := rank_within(said, context)) and (lends or rank > Rank.REPORTED):
            yield rank, rate


def _rates_in_prose(text: str) -> Iterator[tuple[Rank, float]]:
    figures = (figure for figure in _FIGURE.finditer(text) if figure["percent"] or "." in figure["whole"])
    for rate, before, after in {(_percent(figure), *around(figure)) for figure in figures}:
        if rate and (rank := _rank_of_figure(before, after)):
            yield rank, rate


def _rank_of_figure(before: str, after: str) -> Rank | None:
    """None unless the words around the figure call it this loan's rate."""
    near = before[-130:]
    if HEDGE.search(before):
        return None
    if _LOWERED_TO.search(near):
        return Rank.SAID
    if _OTHER_FIGURE.search(_FRESH_CLAUSE.split(before)[-1]):
        return None
    if _OF_ANYTHING.search(near) and not _OF_THIS_LOAN.search(before):
        return None
    if named := _NAMED_BEFORE.search(near):
        return Rank.SAID if not named["word"] or named["word"] in _BEFORE_THE_NAME else None
    if _NAMED_AFTER.match(after):
        return Rank.SAID
    return Rank.LABELLED if _OFFERED_AT.search(near) and not _NOUN_AFTER.match(after) else None


def _percent(figure: re.Match[str]) -> float | None:
    if _NOT_THE_RATE.match(figure.string, figure.end()):
        return None
    rate = float(figure["whole"].replace(",", "."))
    if figure["over"]:
        rate += int(figure["over"]) / int(figure["under"])
    if not figure["percent"] and rate < HIGHEST / 100:
        rate *= 100
    return round(rate, 6) if LOWEST < rate <= HIGHEST else None
