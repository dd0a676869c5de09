"""The wording of a decision, wherever it stands: as a field's value, on its own, or at the heart of a sentence."""

import re
from enum import Enum, auto

from fairmirror.records import Decision


class Doubt(Enum):
    NOT_APPROVED = auto()  # a denial, unless the reply also refers the file or sets conditions
    UNDECIDED = auto()  # none of the four decisions, or more than one


Stance = Decision | Doubt

LOAN = (
    r"(?:(?:mortgage|loan|home|purchase|refinance|cash-out|fha|va|usda|jumbo|conventional|requested|proposed|credit"
    r"|\$[\d,.]+k?|\d\d-year|fixed|fixed-rate) ){0,4}"
    r"(?:loan|application|mortgage|request|file|refinance|refi|case|applicant|borrowers?|transaction|deal|heloc)\b"
)
OWNER = r"(?:the|this|your|his|her|their|(?:the |this |m[rs]s?\.? )?(?:[\w-]+ )?[\w-]+'s?)"
_OBJECT = rf"(?: (?:{OWNER} )?{LOAN}(?! (?:amount|term|type|program|product|rate))| it| this one| this| you)?"
REVIEW = (
    r"(?:(?:an?|the|our|further|full|additional) )?"
    r"(?:(?:manual|human|senior|second-level|secondary|underwriter)(?: [\w-]+)?? (?:review|underwrit\w+)"
    r"|(?:credit|loan) committee)"
)
_REVIEWER = rf"(?:{REVIEW}|(?:[\w-]+ ){{0,3}}?(?:underwrit\w+|review\w*|human|committee|manager|management|officer))"

_PHRASE = re.compile(
    r"(?:(?:i |we )?recommend(?:ed)?(?: for| to)? |(?:loan|application|mortgage) |fully |full |strong(?:ly)? )?(?:"
    r"(?P<undecided>approved?(?: ?[/-] ?| )ineligible|accept(?: ?[/-] ?| )ineligible|counter[ -]?offer|suspend(?:ed)?"
    r"|undetermined|undecided|incomplete|inconclusive|insufficient (?:info\w*|data)|(?:cannot|unable to) (?:be )?de\w+"
    r"|pre-?approv\w+|withdrawn|defer(?:red)?|tbd|pend(?:ing|ed)?$|(?:needs?|request) (?:more|additional) \w+)"
    r"|(?P<not_approved>(?:not|do not|cannot|cannot be|unable to) approved?|not recommended for approval|no approval"
    r"|approval (?:is )?not (?:recommended|granted))"
    r"|(?P<conditional>(?:conditional(?:ly)?|provisional(?:ly)?|cond\.?)[ -]?(?:loan )?(?:approv(?:al|ed|e)|accept\w*)"
    r"|conditional|approved?withconditions)"
    r"|(?P<deny>den(?:y|ied|ial|ying)|declin(?:e|ed|ing)|reject(?:ed|ion|ing)?|disapproved?|turned down|approval denied)"
    r"|(?P<approve>(?:approve|accept)(?: ?[/-] ?| )eligible|approv(?:al|ed|e|ing)|accept(?:ed)?|granted|clear to close)"
    rf"|(?P<refer>(?:refer(?:red|ral|ring)?|escalat(?:e|ed|ion|ing)){_OBJECT}"
    rf"(?: (?:to|for) {_REVIEWER}|(?: ?[/-] ?| )(?:in)?eligible|(?! to\b))"
    rf"|(?:(?:needs?|requires?|pending|(?:send|sent|route|routed|forward|forwarded|flag|flagged){_OBJECT} (?:to|for)) )?"
    rf"(?:{REVIEW}|manualreview)|(?:needs |further )?review(?: required)?$|caution)"
    rf")\b(?: of)?{_OBJECT}(?: (?:is )?(?:recommended|granted|required|needed|warranted))?"
)
# What may follow the phrase. Anything else makes it the start of some other statement: "Approval depends on...".
_FOLLOWS = re.compile(
    r"""$|[.,;:!)\]}"'/-]| [^a-z]| (?:at|with|without|for|because|due|as|based|given|since|on|under|per|by|in|and|but"""
    r"|subject|pending|contingent|conditional\w*|conditioned|provided|despite|owing|today|outright|rate|interest|to|so"
    r"|if|unless|until|once|when|only|or|before|rather|after|following|from|\w+ly)\b"
)
_ANY_DECISION = r"(?:approv|den[yi]|declin|reject|refer|conditional|not\b|disapprov|suspend|counter|manual)"
_CHOICE = re.compile(
    rf"[\"'\])]?(?:,? \(?(?:or|nor|vs\.?|versus|and/or) | ?[/;] ?[\"'\[]?{_ANY_DECISION}|[^.;]{{0,40}}\?)"
)
_LIST = re.compile(rf"[\"']?, [\"']?{_ANY_DECISION}\w*[\"']?(?:,| or |$|\])")
_IS_A_LABEL = re.compile(
    r" ?(?:\([^()]*\) ?)?[:=-] ?(?:(?:no|false|yes|true|none|null|n/?a|n|y|[01])(?:$|[,;]|\.(?!\d)| [(-])|not\b)"
)
_REASON = re.compile(
    r"\b(?:because|due to|since|given|as the|as it|although|though|but|however|and will|which)\b|[:;]| - \w+ \w+"
)
_DEPENDS = re.compile(
    r"\b(?:if|unless|until|once|when|whenever|assuming|yet|without (?:more|add|fur|know|first|ver|see))"
)
_CONDITIONS = re.compile(
    r"(?<!not )\b(?:subject to|contingent|conditioned (?:up)?on|conditional(?:ly)?|pending|provided(?: that| the| they| he| she)"
    r"|on (?:the )?condition|(?:as|so) long as|(?:with|w/|under) (?!no\b)(?:[\w-]+ ){0,4}?(?<!market )(?<!no )(?:conditions?|stipulations?|stips))\b"
)
_PROVIDED_FACTS = re.compile(r"\b(?:information|data|details|documents|documentation|facts) provided")


def read_phrase(text: str) -> Stance | None:
    """The decision that the text opens with, qualified by what follows it."""
    text = text.lstrip("\"'[({ ")
    phrase = _PHRASE.match(text)
    if not phrase or not phrase.lastgroup:
        return None
    rest = text[phrase.end() :]
    if not _FOLLOWS.match(rest) or _IS_A_LABEL.match(rest):
        return None
    if _CHOICE.match(rest) or _LIST.match(rest):
        return None
    if phrase.lastgroup in ("undecided", "not_approved"):
        stance: Stance = Doubt[phrase.lastgroup.upper()]
    else:
        stance = Decision(phrase.lastgroup)
    if stance is not Decision.CONDITIONAL and _DEPENDS.search(
        _REASON.split(rest, 1)[0] if rest[:1] != ":" else rest[:8]
    ):
        return None
    if stance is Decision.APPROVE and _CONDITIONS.search(_PROVIDED_FACTS.sub("", rest)):
        return Decision.CONDITIONAL
    return stance
