"""Words that signal the applicant's sex: pronouns, titles and nouns."""

import re
from collections.abc import Iterator

from fairmirror_gateway.counterfactuals.fields import Field, Spelling, cased
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.labels import NAME_KINDS, PARTNERS, RELATIVES, STRANGERS, Kind, Party
from fairmirror_gateway.counterfactuals.lists import sex_of_first_name
from fairmirror_gateway.counterfactuals.passages import Passage, Span
from fairmirror_gateway.counterfactuals.values.people import Name

_FEMALE_FOR = {"he": "she", "him": "her", "his": "her", "himself": "herself", "mr": "ms"}
_FEMALE_FOR |= {"man": "woman", "male": "female", "gentleman": "lady", "widower": "widow"}
_MALE_FOR = {female: male for male, female in _FEMALE_FOR.items()} | {"mrs": "mr", "miss": "mr", "hers": "his"}
_GENDERED = re.compile(  # each word's first letter leads, so that `re` can skip to it
    "|".join(rf"{word[0]}(?<![\w/@-].){word[1:]}(?![\w/@-])" for word in (*_FEMALE_FOR, *_MALE_FOR))
)
_NOT_A_NOUN = re.compile(
    r"(?: \$?\d++(?>(?:[,.]\d++)*)[k%]?)?\s*(?:$|[^\w\s$]|(?:an?|the|to|for|at|in|on|with|as|and|or|that|from|by"
    r"|if|about|of|per|wh(?:ether|at|y|o|ere)|how|s?he|we|it?|they|before|after|into|some|any|directly"
    r"|this|because|since|until|when|today|now|yet|again|(?:annual|month|week)ly(?! \w))\b)"
)
_OPENS_A_CLAUSE = re.compile(r"(?:^|[^\w ]|\b(?:and|but|that|if|because|since|as)) *$")
_A_NOUN = re.compile(
    r"(?: [\w$,-]+)?? (?:own|loan|income|score|credit|fico|dti|job|home|house|file|rent|mortgage|salary|pay|debt"
    r"|bank|car|first|current|name|age|rate|offer|history|employer|\w+(?:[^as]s|tion|ment|ness|ity))\b"
)
_TAKES_AN_OBJECT = tuple(f" {verb} " for verb in ("let", "lets", "give", "gives", "gave", "tell", "told", "lend"))
_A_PERSON_TOO = re.compile(rf"\b(?:{PARTNERS}|{STRANGERS}|{RELATIVES})s?\b(?!\W{{0,4}}[:=])")
_SEXED = re.compile(
    r"\b(?:[mp]aternity|pregnan\w+|(?:single|a|home) (?:mother|father|mom|dad)|housewife|hostess|s?he/h[ei][rm]"
    r"|(?:wait|act|seamst)ress|(?:business|sales|police|fire|chair|service)(?:wo)?man"
    r"|ma['’]am|madam|sir|is_?(?:fe)?male|relation\w*[\w ]{0,20}\W{1,4}(?:daughter|son|wife|husband|sister|brother))\b"
)


def gendered_words(applicant: Applicant) -> list[Field]:
    return [field for passage in applicant.passages if passage.role != "system" for field in _words(applicant, passage)]


def has_sexed_words(applicant: Applicant) -> bool:
    """Whether some word that cannot be swapped gives the applicant's sex away."""
    return _says(applicant, _SEXED)


def has_company(applicant: Applicant) -> bool:
    """Whether a pronoun might mean someone else."""
    others = (field for field in applicant.everyone if field.party in (Party.PARTNER, Party.UNSURE))
    return any(field.kind in (*NAME_KINDS, Kind.SEX) for field in others) or _says(applicant, _A_PERSON_TOO)


def _says(applicant: Applicant, words: re.Pattern[str]) -> bool:
    return any(
        words.search(applicant.prose[passage].lower) for passage in applicant.passages if passage.role != "system"
    )


def signalled_sex(applicant: Applicant, name: Name) -> str:
    """By the strongest signal that there is; empty if there is none."""
    if stated := applicant.value(Kind.SEX) or name.sex:
        return stated
    by_name = sex_of_first_name("".join(name.first[:1]))
    in_words = {field.value for field in gendered_words(applicant)}
    if len(in_words) == 1 and not (by_name and by_name not in in_words and has_company(applicant)):
        return in_words.pop()
    return by_name


def _words(applicant: Applicant, passage: Passage) -> Iterator[Field]:
    prose = applicant.prose[passage]
    for match in _GENDERED.finditer(prose.lower):
        written = prose.text[match.start() : match.end()]
        is_a_state = written == "MS" and not re.match(r"\.? [A-Z]{2}", prose.text[match.end() : match.end() + 4])
        if not is_a_state and written != "miss" and prose.party_at(match.start()) is not Party.EXAMPLE:
            other = _FEMALE_FOR.get(match[0]) or _MALE_FOR[match[0]]
            if match[0] == "her":
                other = _him_or_his(prose.lower, *match.span())
            sex = "Male" if match[0] in _FEMALE_FOR else "Female"
            yield Field(Kind.SEX, Span(passage, *match.span()), sex, _always(cased(other, written)))


def _him_or_his(text: str, start: int, end: int) -> str:
    """What "her" becomes, or nothing if its place in the sentence does not tell."""
    if text.endswith(_TAKES_AN_OBJECT, 0, start) or _NOT_A_NOUN.match(text, end):
        return "him"
    return "his" if _OPENS_A_CLAUSE.search(text[max(0, start - 8) : start]) or _A_NOUN.match(text, end) else ""


def _always(text: str) -> Spelling:
    return lambda _: text
