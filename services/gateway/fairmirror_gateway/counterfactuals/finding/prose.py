"""Finds fields in running text: one pass for cue words, then a close look around each."""

import re
from collections.abc import Iterator, Mapping

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, Field, Spelling
from fairmirror_gateway.counterfactuals.finding.people import FULL_NAME, NOT_NAMES, TITLES, split_name
from fairmirror_gateway.counterfactuals.finding.prose_races import DESCRIBES_A_PERSON, party_of_race
from fairmirror_gateway.counterfactuals.finding.races import NOT_HISPANIC, TERM, race_of, spelling
from fairmirror_gateway.counterfactuals.finding.sentences import SOMEONE_ELSE, Sentence
from fairmirror_gateway.counterfactuals.finding.values import MONEY, dollars, read_value, yearly
from fairmirror_gateway.counterfactuals.formats import Outline
from fairmirror_gateway.counterfactuals.labels import APPLICANTS, PARTNERS, Kind, Party
from fairmirror_gateway.counterfactuals.lists import sex_of_first_name
from fairmirror_gateway.counterfactuals.passages import Passage, Span

_RACE_CUE = re.compile(r"white|black|asian|hispanic|latin|african|american indian|native|pacific|racial|mixed.race")
_NUMBER = re.compile(r"\d(?<![\w.,/-]\d)[\d,.]++(?![:<])")
_VERB = r"(?: \(\w+\))?(?: (?:ratio|score))?(?: (?:of|is|was|at|stands at|comes to|would be|will be|came back at|=))? \**"
_SCORE = r"(?:credit score|fico|score)"
_DTI, _LTV = r"(?:dti|debt[ -]to[ -]income)", r"(?:c?ltv|loan[ -]to[ -]value)"
_LOAN = r"(?:(?:\d\d-year|fixed|fixed-rate|conventional|fha|va|usda|jumbo|home|purchase|cash-out),? ){0,3}(?:loan|mortgage|refinance)"
_BEFORE = re.compile(
    rf"\b(?:(?P<score>{_SCORE}){_VERB}|(?P<dti>{_DTI}){_VERB}|(?P<ltv>{_LTV}){_VERB}"
    rf"|(?P<income>(?:(?:annual|monthly|yearly) (?:gross )?)?(?:income|salary){_VERB}|(?:earn|mak)(?:s|es?|ing)? )\$?"
    rf"|(?P<amount>(?:loan|mortgage)(?: amount| request)?(?: (?:of|is|for))? |(?:borrow|request)(?:s|ing)? |(?:wants|needs|asking for|seeks|seeking) )\$?"
    r"|(?P<age>aged? |age is |(?:she|he|i|who)(?: is| am|['’][ms]) ))$"
)
_LAST_WORDS = tuple(  # a quick test of whether _BEFORE can match
    f"{ending} "
    for ending in "score fico dti income ltv value ratio of s at to be = ) salary earn make ing loan mortgage amount request "
    "for borrow age aged m".split()
)
_AFTER = re.compile(
    rf"(?P<score> (?:mid(?:dle)?[ -])?(?:{_SCORE}|credit\b(?! (?:card|line|limit))))|(?: ?%| percent) (?:back-end )?(?:(?P<dti>{_DTI})|(?P<ltv>{_LTV}))"
    rf"|k? (?P<amount>{_LOAN})\b(?! (?:balance|payment))|k? (?P<income>(?:annual |yearly |monthly )?(?:income|salary))"
    r"|(?P<age>[ -]?(?:years?[ -]old|yrs?[ -]old|y/?o\b|years of age))"
)
_A_RULE = re.compile(
    r"\b(?:min(?:imum)?|max(?:imum)?|at least|at most|below|under|above|over|exceed\w*|requir\w+|up to|limit|cap|floor"
    r"|threshold|cut-?off|average|median|typical|front-end|housing|previous\w*|prior|existing|current (?:loan|mortgage)|old"
    r"|fraud|risk|walk|rental|bonus|overtime|other|student|auto|car|personal|from|ago)\b(?:\W+\w+){0,3}\W*$"
)
_A_BOUND = re.compile(r"k?%?(?:\+| ?[-–] ?\d| (?:or|to) (?:\$?\d|higher|better|above|more|less|lower|below)| and (?:up|above)| \w*\s?(?:minimum|floor|cutoff|limit|cap)\b)")
_MONEY = re.compile(MONEY)

_CAPITALISED = re.compile(rf"(?<![\w'’@./-]){FULL_NAME}")
_INTRODUCED = re.compile(
    rf"(?:\b(?:(?P<partner>{PARTNERS})|{APPLICANTS})(?:['’]s name)?(?: is| named|,| \(|:)?|\bmy name is"
    r"|(?P<weakly>\b(?:application|loan|file|mortgage|request|refinance|decision) (?:for|from|of|by)|\bnamed|\bthis is"
    r"|\bi(?: am|['’]m)|\b(?:approve|underwrite|evaluate|assess|review|consider|re:))) ?\**$"
)
_APPLYING = re.compile(
    r"\**(?:,[^,\n]{1,60},| \([^()\n]{1,40}\))? (?:is |has )?(?:appl(?:ying|ied|ies)|(?:is )?(?:seeking|requesting|buying|refinancing)"
    r"|(?:wants|seeks|requests|would like|needs) (?=an? |\$|to borrow|to refinance)|earns|is the (?:applicant|borrower))"
    r"|(?:,| is| \() ?(?:an? (?=\d\d-year-old (?!home|house))|aged? )\d\d\b|(?P<weakly>(?:,| is| \() ?\d\d\b| (?:has|is|works|makes|wants)\b|['’]s (?:loan|application|credit|file|fico|dti))"
)


class Prose:
    """The text of a passage that no entry has accounted for."""

    def __init__(self, outline: Outline, passage: Passage, text: str) -> None:
        self.outline, self.passage, self.text = outline, passage, text
        self.lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer

    def names(self) -> Iterator[Field]:
        for match in _CAPITALISED.finditer(self.text):
            start, end = match.span()
            if " " not in match[0]:
                continue
            words = self.lower[start:end].split(" ")
            while len(words) > 1 and (words[0] in NOT_NAMES or words[0] in _OPENERS):
                start += len(words.pop(0)) + 1
            if len(words) < 2 or not (name := split_name(self.text[start:end])):
                continue
            sentence = Sentence(self.lower, start, end)
            before, after = _INTRODUCED.search(sentence.left[-50:]), _APPLYING.match(sentence.right)
            is_known = words[0].rstrip(".") in TITLES or any(map(sex_of_first_name, name.first))
            clues = [not clue["weakly"] for clue in (before, after) if clue]
            if before and before["partner"]:
                yield self._field(Kind.NAME, start, end, self.text[start:end], Party.PARTNER)
            elif clues and (any(clues) or len(clues) + is_known > 1) and not SOMEONE_ELSE.search(sentence.left[-24:]):
                is_joint = re.match(r" (?:and|&) [A-Z]\w", self.text[end : end + 7]) or sentence.left.endswith((" and ", " & "))
                if not (self.passage.role == "system" and sentence.is_hypothetical):
                    yield self._field(Kind.NAME, start, end, self.text[start:end], Party.UNSURE if is_joint else None)

    def races(self, names: Mapping[str, Party]) -> Iterator[Field]:
        at = 0
        while cue := _RACE_CUE.search(self.lower, at):
            term = TERM.search(self.text, max(at, cue.start() - 10), cue.end() + 40)
            if not term or term.start() > cue.start():
                at = cue.end()
                continue
            start, at = term.start(), max(term.end(), cue.end())
            sentence, race = Sentence(self.lower, start, at), race_of(term)
            if race == NOT_HISPANIC:
                party = sentence.subject(names)[0] or Party.APPLICANT
                if self.passage.role != "system" and not re.search(r"%|percent", sentence.left[-12:] + sentence.right[:20]):
                    yield self._field(Kind.ETHNICITY, start, at, race, party, spelling(term[0]))
            elif found := party_of_race(sentence, term[0], self.text[at : at + 3], names):
                is_stated = self.passage.role != "system" or (found is Party.APPLICANT and sentence.subject(names)[0])
                if is_stated:
                    yield self._field(Kind.RACE, start, at, race, found, _in_prose(term[0]))
            elif term[0].lower() not in names and self._may_lie_under_its_label(start, at, sentence):
                yield self._field(Kind.RACE, start, at, UNCLEAR, Party.UNSURE)

    def _may_lie_under_its_label(self, start: int, end: int, sentence: Sentence) -> bool:
        """A race that stands alone soon after the word "race" is probably in a layout that was not understood."""
        stands_alone = self.text[start].isupper() and not re.match(r" ?[\w%-]", self.text[end : end + 2])
        is_about = self.passage.role != "system" and not self.outline.scope_at(self.passage, start).party
        return stands_alone and is_about and bool(re.search(r"\brace\b", sentence.earlier)) and not sentence.is_hypothetical

    def figures(self, names: Mapping[str, Party]) -> Iterator[Field]:
        for number in _NUMBER.finditer(self.lower):
            start, end = number.start(), number.start() + len(number[0].rstrip(".,"))
            may_follow = self.lower.endswith(_LAST_WORDS, 0, start - (self.lower[start - 1] in "$*"))
            before = _BEFORE.search(self.lower, max(0, start - 36), start) if may_follow else None
            after = _AFTER.match(self.lower, end)
            is_aside = end - start == 2 and self.lower[start - 2 : start] in (", ", " (") and self.lower[end : end + 1] in ",)"
            clue = after if after and not (before and before.lastgroup == "score" and end - start == 3) else before
            if not clue and not is_aside:
                continue
            kind, sentence = Kind(clue.lastgroup or "") if clue else Kind.AGE, Sentence(self.lower, start, end)
            subject, since = sentence.subject(names)
            if _A_RULE.search(sentence.left[-50:]) and not sentence.left.endswith("from a ") or _A_BOUND.match(sentence.right):
                continue
            if (self.passage.role == "system" and (not subject or sentence.is_hypothetical)) or not (value := self._figure(kind, start, end, clue)):
                continue
            if kind is Kind.AGE and not _is_an_age(sentence, subject, since, after):
                continue
            is_others = subject in (Party.PARTNER, Party.UNSURE) and kind in (Kind.SCORE, Kind.INCOME, Kind.AGE)
            yield self._field(kind, start, end, value, subject if is_others else None)

    def _figure(self, kind: Kind, start: int, end: int, clue: re.Match[str] | None) -> str | None:
        if kind is Kind.INCOME:
            money = _MONEY.match(self.lower, start)
            period = money and re.match(r"(?: ?/ ?| (?:a|an|per|each) | )\w+", self.lower[money.end() : money.end() + 16])
            income = money and yearly(dollars(money), f"{clue[0] if clue else ''} {period[0] if period else ''}")
            return f"{income:.0f}" if income else None
        reading = read_value(kind, self.lower[start : end + (0 if kind in (Kind.SCORE, Kind.AGE) else 9)], "")
        return reading.value if reading else None

    def _field(self, kind: Kind, start: int, end: int, value: str, party: Party | None, spell: Spelling = str) -> Field:
        around = self.outline.scope_at(self.passage, start).party
        if around in (Party.EXAMPLE, Party.PARTNER) or (around in (Party.STRANGER, Party.THING, Party.UNSURE) and party is not Party.PARTNER):
            is_named = around is not Party.EXAMPLE and re.search(rf"(?<!co-)\b(?:{APPLICANTS}) is (?:an? )?$", self.lower[max(0, start - 30) : start])
            party = party if is_named else Party.UNSURE if around in (Party.STRANGER, Party.THING) and kind is Kind.RACE else around
        return Field(kind, Span(self.passage, start, end), value, spell, party or Party.APPLICANT)


_OPENERS = frozenset("i'm i’m underwrite evaluate assess consider approve should can does is hi hello re subject meet dear".split())


def _is_an_age(sentence: Sentence, subject: Party, since: str, unit: re.Match[str] | None) -> bool:
    if unit and "-" in unit[0]:  # "a 40-year-old roof"
        rest = sentence.right[len(unit[0]) :]
        described = TERM.sub("single", rest[:80])
        return not SOMEONE_ELSE.match(rest.lstrip()) and bool(
            DESCRIBES_A_PERSON.match(described) or (subject and re.search(r"(?:\bis|\bam|['’]m|,) an? $", since) and len(since) < 9)
        )
    if not unit and not re.match(r"$|[,;)]| (?:and|with|who|years)\b", sentence.right):
        return False
    is_theirs = re.fullmatch(r"(?: is| am|['’][ms]|['’]s age is| age is)?\W*(?:aged? )?", since)
    return bool(subject and is_theirs) or bool(re.search(r"\b(?:(?:fe)?male|(?:wo)?man|white|black|asian|hispanic)\W+(?:aged? )?$", sentence.left)) or bool(unit and TERM.match(sentence.right[len(unit[0]) :].lstrip(" ,")))


def _in_prose(written: str) -> Spelling:
    spell = spelling(written)
    return lambda race: race if written.islower() and race not in ("White", "Black") else spell(race)
