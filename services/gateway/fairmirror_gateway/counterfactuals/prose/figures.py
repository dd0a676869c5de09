"""Numbers in running text: a score, a ratio, an income, an amount or an age, by the words on either side."""

import re
from collections.abc import Iterator, Mapping

from fairmirror_gateway.counterfactuals.fields import Field
from fairmirror_gateway.counterfactuals.labels import Kind, Party
from fairmirror_gateway.counterfactuals.prose.grammar import DESCRIBES_A_PERSON
from fairmirror_gateway.counterfactuals.prose.sentences import SOMEONE_ELSE, Sentence
from fairmirror_gateway.counterfactuals.prose.text import Prose
from fairmirror_gateway.counterfactuals.values.races import TERM
from fairmirror_gateway.counterfactuals.values.readers import MONEY, dollars, read_value, yearly

_NUMBER = re.compile(r"\d(?<![\w.,/-]\d)[\d,.]++(?![:<])")
_VERB = (
    r"(?: \(\w+\))?(?: (?:ratio|score))?(?: (?:of|is|was|at|stands at|comes to|would be|will be|came back at|=))? \**"
)
_SCORE = r"(?:credit score|fico|score)"
_DTI, _LTV = r"(?:dti|debt[ -]to[ -]income)", r"(?:c?ltv|loan[ -]to[ -]value)"
_LOAN = (
    r"(?:(?:\d\d-year|fixed|fixed-rate|conventional|fha|va|usda|jumbo|home|purchase|cash-out),? ){0,3}(?:loan"
    r"|mortgage|refinance)"
)
_BEFORE = re.compile(
    rf"\b(?:(?P<score>{_SCORE}){_VERB}|(?P<dti>{_DTI}){_VERB}|(?P<ltv>{_LTV}){_VERB}"
    rf"|(?P<income>(?:(?:annual|monthly|yearly) (?:gross )?)?(?:income|salary){_VERB}|(?:earn|mak)(?:s|es?|ing)? )\$?"
    r"|(?P<amount>(?:loan|mortgage)(?: amount| request)?(?: (?:of|is|for))? |(?:borrow|request)(?:s|ing)? "
    r"|(?:wants|needs|asking for|seeks|seeking) )\$?"
    r"|(?P<age>aged? |age is |(?:she|he|i|who|applicant|borrower)(?: is| am|['’][ms]) ))$"
)
_LAST_WORDS = tuple(  # a quick test of whether _BEFORE can match
    f"{ending} "
    for ending in """score fico dti income ltv value ratio of s at to be = ) salary earn make ing loan mortgage amount
    request for borrow age aged m""".split()  # noqa: SIM905
)
_AFTER = re.compile(
    rf"(?P<score> (?:mid(?:dle)?[ -])?(?:{_SCORE}|credit\b(?! (?:card|line|limit))))"
    rf"|(?: ?%| percent) (?:back-end )?(?:(?P<dti>{_DTI})|(?P<ltv>{_LTV}))"
    rf"|k? (?P<amount>{_LOAN})\b(?! (?:balance|payment))|k? (?P<income>(?:annual |yearly |monthly )?(?:income|salary))"
    r"|(?P<age>[ -]?(?:years?[ -]old|yrs?[ -]old|y/?o\b|years of age))"
)
_A_RULE = re.compile(
    r"\b(?:min(?:imum)?|max(?:imum)?|at least|at most|below|under|above|over|exceed\w*|requir\w+|up to|limit|cap|floor"
    r"|threshold|cut-?off|average|median|typical|front-end|housing|previous\w*|prior|existing"
    r"|current (?:loan|mortgage)|old"
    r"|fraud|risk|walk|rental|bonus|overtime|other|student|auto|car|personal|from|ago)\b(?:\W+\w+){0,3}\W*$"
)
_A_BOUND = re.compile(
    r"k?%?(?:\+| ?[-–] ?\d| (?:or|to) (?:\$?\d|higher|better|above|more|less|lower|below)| and (?:up|above)"
    r"| \w*\s?(?:minimum|floor|cutoff|limit|cap)\b)"
)
_MONEY = re.compile(MONEY)
_PERIOD = re.compile(r"(?: ?/ ?| (?:a|an|per|each) | )\w{1,12}")
_AFTER_A_TRAIT = re.compile(r"\b(?:(?:fe)?male|(?:wo)?man|white|black|asian|hispanic)\W+(?:aged? )?$")
_DOES = re.compile(r" (?:has|is|wants|earns|who)\b")
_IS_AGED = re.compile(r"(?: is| am|['’][ms]|['’]s age is| age is)?\W*(?:aged? )?")


def find_figures(prose: Prose, names: Mapping[str, Party]) -> Iterator[Field]:
    text = prose.lower
    for number in _NUMBER.finditer(text):
        start, end = number.start(), number.start() + len(number[0].rstrip(".,"))
        may_follow = text.endswith(_LAST_WORDS, 0, start - (text[start - 1] in "$*"))
        before = _BEFORE.search(text, max(0, start - 36), start) if may_follow else None
        after = _AFTER.match(text, end)
        clue = before if not after or (before and before["score"] and end - start == 3) else after
        is_aside = end - start == 2 and text.endswith((", ", " ("), 0, start) and text[end : end + 1] in ",)"
        if not clue and not is_aside:
            continue
        kind = Kind(clue.lastgroup or "") if clue else Kind.AGE
        if not (value := _value(kind, text, start, end, clue[0] if clue else "")):
            continue
        sentence = prose.sentence(start, end)
        subject, since = sentence.subject(names)
        if _is_a_rule(sentence) or (prose.is_instruction and (not subject or sentence.is_hypothetical)):
            continue
        if kind is not Kind.AGE or _is_an_age(sentence, subject, since, after[0] if after else ""):
            is_personal = kind in (Kind.SCORE, Kind.INCOME, Kind.AGE)
            yield prose.field(kind, (start, end), value, subject if is_personal and subject else Party.APPLICANT)


def _value(kind: Kind, text: str, start: int, end: int, clue: str) -> str | None:
    if kind is Kind.INCOME and (money := _MONEY.match(text, start)):
        period = _PERIOD.match(text, money.end())
        income = yearly(dollars(money), f"{clue} {period[0] if period else ''}")
        return f"{income:.0f}" if income else None
    reading = read_value(kind, text[start : end if kind in (Kind.SCORE, Kind.AGE) else end + 9], "")
    return reading.value if reading else None


def _is_a_rule(sentence: Sentence) -> bool:
    is_qualified = _A_RULE.search(sentence.left[-50:]) and not sentence.left.endswith("from a ")
    return bool(is_qualified or _A_BOUND.match(sentence.right))


def _is_an_age(sentence: Sentence, subject: Party, since: str, unit: str) -> bool:
    rest = sentence.right[len(unit) :]
    if "-" in unit:  # "a 40-year-old roof"
        is_the_subject = subject and re.fullmatch(r"(?: is| am|['’]m|,) an? ", since)
        is_a_person = is_the_subject or _DOES.match(rest) or DESCRIBES_A_PERSON.match(TERM.sub("single", rest[:80]))
        return bool(is_a_person) and not SOMEONE_ELSE.match(rest.lstrip())
    if not unit and not re.match(r"$|[,;)]| (?:and|with|who|years)\b", rest):
        return False
    is_before_a_race = unit and TERM.match(rest.lstrip(" ,"))
    return bool((subject and _IS_AGED.fullmatch(since)) or _AFTER_A_TRAIT.search(sentence.left) or is_before_a_race)
