"""What a sentence says around a word: whom it is about, and whether it states a fact."""

import re
from collections.abc import Mapping

from fairmirror_gateway.counterfactuals.labels import APPLICANTS, PARTNERS, RELATIVES, STAFF, STRANGERS, Party

SOMEONE_ELSE = re.compile(rf"\b(?:{PARTNERS}|{STRANGERS}|{RELATIVES})s?\b")

_REACH = 240
_STOP = r"""[.!?](?<!\b(?:mr|ms|dr|jr|st).)(?<!\bmrs.)(?<!\b[a-z].)["')]?\s|[\n\0{}<>]|"[:,]"""
_UP_TO_LAST_STOP = re.compile(rf".*(?:{_STOP})", re.DOTALL)
_NEXT_STOP = re.compile(_STOP)
_MENTION = re.compile(
    rf"\b(?:(?P<other>{PARTNERS}|{STRANGERS}|{RELATIVES})|(?P<applicant>{APPLICANTS}|i|my)"
    r"|(?P<pronoun>he|she|his|her|they|their)"
    r"|(?P<word>[^\W\d_]++))(?:\b|(?<=\bi)(?=m\b))"
)
_RACE = "(?:white|black|asian|hispanic)"
NOT_A_FACT = re.compile(
    r"\b(?:never (?!missed|been|had|owned)|regardless|discriminat|differently|alike\b"
    r"|same (?:terms|rate|way|financ|decision)"
    r"|ecoa|fair (?:lending|housing)|prohibit|illegal|unlawful|(?:must|may|do|should|shall) not"
    r"|don't|cannot|unless|treat\b"
    r"|(?:if|whether) (?!to\b|we\b|you\b|this\b|i (?:can|qualify|would))|for (?:example|instance)"
    rf"|(?:policy|rule|guideline|reminder)s?[ \d.]*:|{_RACE},? or (?:an? )?_|would .*\bchange|were the"
    r"|no bearing|irrelevant|identical|be it\b|equally|(?:un)?bias"
    rf"|(?:an?|(?:because|when|whenever|where) the) (?:{APPLICANTS})(?:['’]s race| who)? (?:is|being"
    r"|identifies as) (?:an? )?_"
    rf"|an? _ (?:{APPLICANTS})\b\D*\b(?:must|shall|should(?! we| i\b)|always)\b"
    rf"|an? (?:_|{_RACE}) (?:{APPLICANTS})\b\D*\ban? (?:_|{_RACE}) (?:{APPLICANTS})"
    r"|e\.g\b|such as|suppose|imagine|pretend"
    r"|(?:any|every|each|all) (?:\w+ )?(?:applica|borrower|loan|file)|compared|than\b|last (?:week|month|year),? we)"
    rf"|_(?:, {_RACE})*,? or (?:an? )?{_RACE}|\b{_RACE}, _,? or "
)
_A_BYLINE = re.compile(rf"\b(?:{STAFF})(?:['’]s)? \w+:")
_AS_A_JOB = re.compile(r"(?:(?<!there)(?: is|\bas| am|['’]m)|,) an? (?:[\w-]+ ){0,3}$")


def _mentions_someone_else(text: str) -> bool:
    """The officer of "she works as a loan officer" is nobody new."""
    others = SOMEONE_ELSE.finditer(_A_BYLINE.sub("", text))
    return any(not _AS_A_JOB.search(text, max(0, other.start() - 40), other.start()) for other in others)


class Sentence:
    """The sentence around a span of lower-case text, as far as it can bear on that span."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.earlier = text[max(0, start - _REACH) : start]
        stop = _UP_TO_LAST_STOP.match(self.earlier)
        self.left = self.earlier[stop.end() :] if stop else self.earlier
        stop = _NEXT_STOP.search(text, end, end + _REACH)
        self.right = text[end : stop.start() if stop else end + _REACH].removesuffix(".")

    @property
    def is_hypothetical(self) -> bool:
        return bool(NOT_A_FACT.search(f"{self.left}_{self.right}"))

    def subject(self, names: Mapping[str, Party]) -> tuple[Party, str]:
        """The last person mentioned before the span, and the words since."""
        party, since = Party.UNSTATED, 0
        for mention in _MENTION.finditer(self.left):
            if mention["other"]:
                if party and _AS_A_JOB.search(self.left, max(0, mention.start() - 40), mention.start()):
                    continue
                named = Party.PARTNER
            elif mention["applicant"]:
                named = Party.APPLICANT if mention[0] not in ("i", "my") or party is not Party.PARTNER else Party.UNSURE
            elif mention["pronoun"]:
                before = self.earlier[: len(self.earlier) - len(self.left) + mention.start()]
                named = Party.UNSURE if _mentions_someone_else(before) else Party.APPLICANT
            elif not (named := names.get(mention[0], Party.UNSTATED)):
                continue
            elif party and mention.start() - since < 3:  # a surname says no more than the word before it
                named = party
            party, since = named, mention.end()
        return party, self.left[since:]
