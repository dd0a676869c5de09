"""Races in running text. A word counts only where its sentence makes it the applicant's; a near miss is a doubt."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from fairmirror_gateway.counterfactuals.fields import UNCLEAR, Field, Spelling
from fairmirror_gateway.counterfactuals.labels import APPLICANTS, COLOURED, OWN, Kind, Party
from fairmirror_gateway.counterfactuals.passages import Abstain, Reason
from fairmirror_gateway.counterfactuals.prose.grammar import party_of_race
from fairmirror_gateway.counterfactuals.prose.sentences import SOMEONE_ELSE, Sentence
from fairmirror_gateway.counterfactuals.prose.text import Prose
from fairmirror_gateway.counterfactuals.values.races import NOT_HISPANIC, TERM, race_of, spelling

# Every term holds one of these, and they are far quicker to search for.
_CUE = re.compile(r"white|black|asian|hispanic|latin|african|american indian|native|pacific|racial|mixed.race")
_ONLY_A_SUBJECT = re.compile(r"(?:.*[:,] |\W*)(?:(?:the|this|our|your) )?\w+(?: (?!the )\w+)?")
_ARE_BOTH = re.compile(rf"\b(?:both(?: \w+)?|we|and i|(?:the|our) (?:{APPLICANTS})s)(?: are|['’]re) (?:both )?$")
_A_CAPITALISED_WORD = re.compile(r"[A-Z]\w*\.? $")
_ENDS_A_LABEL = re.compile(r"""["'*]*[:?]""")
_EXPLAINS = re.compile(
    rf"{SOMEONE_ELSE.pattern}|{COLOURED.pattern}"
    r"|%|percent|neighbou?rhood|tract|area|majority|most|predominant|name is"
)

MOST_MENTIONS = 500
"""Each mention costs a reading of its sentence, and no one application needs as many."""


def find_races(texts: Iterable[Prose], names: Mapping[str, Party]) -> Iterator[Field]:
    terms = list(islice(((prose, term) for prose in texts for term in _terms(prose)), MOST_MENTIONS + 1))
    if len(terms) > MOST_MENTIONS:
        raise Abstain(Reason.AMBIGUOUS)
    for prose, term in terms:
        sentence, race = prose.sentence(*term.span()), race_of(term)
        if race == NOT_HISPANIC:
            if not prose.is_instruction and not re.search("%|percent", sentence.left[-12:] + sentence.right[:20]):
                subject = sentence.subject(names)[0] or Party.APPLICANT
                yield prose.field(Kind.ETHNICITY, term.span(), race, subject, spelling(term[0]))
        elif party := party_of_race(sentence, term[0], prose.text[term.end() : term.end() + 3], names):
            if prose.is_instruction:  # only a plain statement there is about the applicant
                subject, since = sentence.subject(names)
                is_plain = _ONLY_A_SUBJECT.fullmatch(sentence.left.removesuffix(since))
                if party is not Party.APPLICANT or not subject or not (is_plain or re.search(r"\d", sentence.right)):
                    continue
                party = party if is_plain else Party.UNSURE
            yield prose.field(Kind.RACE, term.span(), race, party, _in_prose(term[0]))
        elif term[0].lower() not in names and _may_be_unread(prose, term, sentence):
            yield prose.field(Kind.RACE, term.span(), UNCLEAR, Party.UNSURE)


def _terms(prose: Prose) -> Iterator[re.Match[str]]:
    at = 0
    while cue := _CUE.search(prose.lower, at):
        term = TERM.search(prose.text, max(at, cue.start() - 16), cue.end() + 40)
        at = cue.end()
        if term and term.start() <= cue.start():
            at = max(at, term.end())
            yield term


def _may_be_unread(prose: Prose, term: re.Match[str], sentence: Sentence) -> bool:
    """A race that stands alone is probably in a layout or a sentence that was not understood."""
    if prose.party_at(term.start()) not in OWN or prose.is_instruction or sentence.is_hypothetical:
        return False
    if _ARE_BOTH.search(sentence.left):
        return True
    if term[0][0].islower() or re.match(r" ?[\w%&-]", sentence.right):
        return False
    is_a_surname = _A_CAPITALISED_WORD.search(prose.text, max(0, term.start() - 20), term.start())
    is_explained = is_a_surname or _ENDS_A_LABEL.match(prose.text, term.end()) or _EXPLAINS.search(sentence.left)
    return not is_explained or bool(re.search(r"\brace\b", sentence.earlier))


def _in_prose(written: str) -> Spelling:
    spell = spelling(written)
    return lambda race: race if written.islower() and race not in ("White", "Black") else spell(race)
