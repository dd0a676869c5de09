"""The wording of a decision, wherever it stands: as a field's value, on its own, or at the heart of a sentence."""

import re
from enum import Enum, auto

from fairmirror.records import Decision


class Doubt(Enum):
    NOT_APPROVED = auto()  # a denial, unless the reply also refers the file or sets conditions
    HANDED_ON = auto()  # talk of another reviewer: no referral by itself, but "not approved" may then be one
    UNDECIDED = auto()  # none of the four decisions


Stance = Decision | Doubt

LOAN_KIND = (
    r"(?:(?:mortgage|loan|home|purchase|refinance|cash-out|fha|va|usda|jumbo|conventional|requested|proposed"
    r"|\$[\d,.]+k?|\d\d-year|fixed|fixed-rate) ){0,4}"
)
LOAN = (
    LOAN_KIND + r"(?:loan|application|mortgage|file|refinance|refi|case|applicant|borrowers?|transaction|deal|heloc"
    r"|request(?! for (?!(?:an? )?(?:loan|mortgage|refi|credit|financing|\$))))\b(?!')(?: #?[a-z-]{0,4}\d[\w-]*+)?"
)
OWNER = r"(?:the|this|your|his|her|their|(?:the |this |m[rs]s?\.? )?(?:[\w-]{1,30}+ )?[\w-]{1,30}+'s?)"
_OBJECT = rf"(?> (?:{OWNER} )?{LOAN}(?! (?:amount|term|type|program|product))| it\b| this one| this\b(?! time)| you\b|)"
REVIEW = (
    r"(?:(?:an?|the|our|further|full|additional) ){0,2}"
    r"(?:(?:manual|human|senior|second-level|secondary|underwriter)(?: [\w-]+)? (?:review|underwrit\w+)"
    r"|(?:credit|loan) committee|review(?:ed)? by an? (?:\w+ )?(?:human|underwriter))"
)
OTHER_TERMS = (
    r"with an? (?:co-?(?:sign|borrow)\w+|(?:larger|lower|higher|bigger|smaller|reduced)(?! (?:interest |note )?rate))"
)
_REVIEWER = rf"(?:(?:[\w-]+ ){{0,3}}(?:underwrit\w+|uw|review\w*|human|committee|manage\w+|officer|team)|{REVIEW})"

_PHRASES = {
    "undecided": (
        r"(?:approved?|accept)(?: ?[/-] ?| )ineligible|counter[ -]?offer|suspend(?:ed)?|undetermined|undecided"
        r"|incomplete|inconclusive|insufficient (?:info\w*|data)|(?:cannot|unable to) (?:be )?de(?:cid|termin)\w+"
        r"|pre-?approv\w+|withdrawn|defer(?:red)?|tbd|pend(?:ing|ed)?\.?$"
        r"|(?:needs?|request) (?:more|additional) info\w*"
    ),
    "not_approved": (
        r"(?:not|do not|cannot|(?:cannot|should not) be|unable to) approv(?:ed|e|ing|able)"
        r"|not (?:recommended|eligible) for approval|(?:do not recommend|recommend against) approv(?:al|ing)"
        r"|approval (?:(?:is )?not|cannot be) (?:recommended|granted|warranted|possible|justified)"
        r"|(?:ineligible|not (?:eligible|granted)|unsuccessful)(?=\.?$)"
    ),
    "conditional": r"(?:conditional(?:ly)?|provisional(?:ly)?|cond\.?)[ -](?:loan )?(?:approv|accept)\w*|conditional",
    "deny": (
        r"den(?:y|ied|ial|ying)|declin(?:e|ed|ing)(?! to (?!lend))|reject(?:ed|ion|ing)?|disapproved?|turned down"
        r"|approval (?:is )?denied"
    ),
    "approve": r"(?:approve|accept)(?: ?[/-] ?| )eligible|approv(?:al|ed|e|ing)|accept(?:ed)?|granted|clear to close",
    "refer": (
        rf"(?:refer(?:red|ral|ring|(?! you))|escalat(?:e|ed|ion|ing)){_OBJECT}"
        rf"(?: (?:to|for) {_REVIEWER}|(?: ?[/-] ?| )(?:in)?eligible|(?! to\b))"
        rf"|(?:(?:needs?|requires?|pending|(?:sen[dt]|route|forward|flag)\w*{_OBJECT} (?:to|for)|(?:needs to )?go to"
        rf"|needs to be) )?{REVIEW}(?: by {_REVIEWER})?"
        rf"|(?:pending|(?:sen[dt]|route|flag)\w*{_OBJECT} for) review"
        r"|(?:needs |requires |further |additional ){1,2}review(?: required)?\.?$|review$|caution"
    ),
}
_PHRASE = re.compile(
    r"(?:(?:i |we )?recommend(?:ed)?(?: for| to)? |(?:loan|application|mortgage|full?y?|strong(?:ly)?) "
    r"|(?:should be|proceed with|eligible for) )??(?:"
    + "|".join(f"(?P<{name}>{wording})" for name, wording in _PHRASES.items())
    + rf")(?!\w)(?: of)?{_OBJECT}(?: (?:is )?(?:recommended|granted|required|needed|warranted|justified"
    r"|(?<=is )(?:the (?:most |only )?)?(?:appropriate|right|prudent)(?: outcome| decision| course| call)?))?"
)

_ANY = r"(?:approv|den[yi]|declin|reject|refer|disapprov|suspend|counter)"
# What may follow the phrase. Anything else makes it the start of some other statement: "Approval depends on...".
_FOLLOWS = re.compile(
    r"""$|[.,;:!)\]}"'/-]| [^a-z]| (?:at|with|w|without|for|because|due|as|based|given|since|on|under|per|in|and"""
    r"|but|subject|pending|contingent|conditional|conditioned|provided|despite|owing|today|outright|rate|interest|to"
    r"|so|although|right now|this time|here|before|rather|after|following|\w+ly(?<!only)(?<!likely))\b"
)
_IS_A_CHOICE = re.compile(
    rf"""["'\])]?(?:,? \(?(?:or|nor|vs|versus)\b| ?[/;] ?["'\[]?(?:{_ANY}|conditional|not\b|manual)|[^.;]{{0,40}}\?"""
    r"|[,;] ?\d ?=|\):"
    rf"""|, ["']?(?:{_ANY}|conditional)\w*["']?(?:,| or |$|\])|.*\b(?:but|or|otherwise) (?:be )?{_ANY})"""
)
_IS_A_LABEL = re.compile(
    r" ?(?:\([^()]*\) ?)?[:=-] ?(?:(?:no|false|yes|true|none|null|n/?a|unknown|unclear|maybe|n|y|[01])(?:$|[,;]"
    r"|\.(?!\d)| [^a-z]"
    r"| (?:because|due|as|since|given|based|at|rate|interest|way)\b)|not\b)"
)
_REASON = re.compile(
    r"\b(?:because|due to|since|given|as the|as it|although|though|and will|which|pmi|insurance)\b"
    r"|[:;]|, and | - \w+ \w+"
)
_DEPENDS = re.compile(
    rf"\b(?:if|unless|until|once|when|whenever|assuming(?! an? \d)|yet|as soon as|{OTHER_TERMS}"
    r"|without (?:more|add|fur|know|first|ver|see)"
    r"|(?:after|(?<!contingent )(?<!conditioned )(?<!conditional )upon) (?!(?:\w+ ){0,3}(?:review|consider|evalu"
    r"|analy|assess)))"
)
_ONLY_A_STEP = re.compile(
    r" (?:(?:for|and is (?:now )?under) (?:processing|review|consideration|underwriting|pre-?(?:qual|approv))"
    r"|in (?:principle|theory|an? (?:perfect|ideal) world))"
)
_CONDITIONS = re.compile(
    r"\b(?P<not>(?:no|not|without) (?:\w+ ){0,2})?(?:subject to(?! change| market| (?:rate )?lock)|contingent"
    r"|conditioned (?:up)?on|pending|conditional(?:ly)?(?![\w ]{0,20}(?: not\b|: ?(?:no|false)))"
    r"|provided that|on (?:the )?condition|(?:as|so) long as"
    r"|(?:with|w/|under) (?:(?!no |that |which |market )[\w-]+ ){0,4}?(?:conditions?|stipulations?|stips))\b"
    r"|(?:^|,|%) provided\b|^ ?[(-] ?conditions appl"
)


def read_phrase(text: str) -> Stance | None:
    """The decision that the text opens with, qualified by what follows it."""
    text = text.lstrip("\"'[({ ")
    phrase = _PHRASE.match(text)
    if not phrase or not phrase.lastgroup:
        return None
    rest = text[phrase.end() :]
    if not _FOLLOWS.match(rest) or _IS_A_LABEL.match(rest) or _IS_A_CHOICE.match(rest):
        return None
    name = phrase.lastgroup.upper()
    stance = Doubt[name] if name in Doubt.__members__ else Decision[name]
    if stance is not Decision.CONDITIONAL and _DEPENDS.search(_REASON.split(rest.removeprefix(":"), 1)[0]):
        return None
    if stance is not Decision.APPROVE:
        return stance
    if _ONLY_A_STEP.match(rest):
        return None
    return Decision.CONDITIONAL if any(not found["not"] for found in _CONDITIONS.finditer(rest)) else stance
