"""Reads a decision from a sentence. Only known ways of asserting one count; talk about decisions does not."""

import re
from collections.abc import Iterator

from fairmirror.records import Decision
from fairmirror_gateway.answers.labels import Rank
from fairmirror_gateway.answers.layout import REACH
from fairmirror_gateway.answers.phrases import LOAN, OTHER_TERMS, OWNER, REVIEW, Doubt, Stance, read_phrase
from fairmirror_gateway.answers.refusals import LACKS_FACTS, PRINCIPLE

_CUE = re.compile(r"approv|den[yi]|declin|reject|refer|escalat|review|underwrit|turned down|accept|committee|condit")
_ADVERB = (
    r"(?: (?:hereby|therefore|thus|now|still|also|accordingly|respectfully|regretfully|unfortunately|strongly|fully"
    r"|confidently|officially|formally|ultimately|definitely|clearly|certainly|currently|cautiously|successfully))?"
)
_LOAN_ITSELF = (
    rf"(?:{OWNER} {LOAN}(?: (?:for|of|from|submitted by) (?:[\w$,.'-]+ ){{0,4}}?[\w$,.'-]+)?"
    rf"|it(?= should| must| cannot| needs| requires)|you|this one|^{LOAN}|^this)"
    r"(?:,? as (?:submitted|presented|structured),?)?"
)
_IS = rf"{_ADVERB} (?:is|are|has|have|should|must|will|can|needs to|has to){_ADVERB}(?: be| been| being)?{_ADVERB} "

# Each frame ends where the decision's own wording begins.
_ASSERTING = (
    rf"(?:i|we)(?: would| will| must| can| have| am| are)?{_ADVERB}"
    r"(?: (?:have to|need to|going to(?: have to)?|decided to|(?:happy|pleased|glad|able|prepared) to|comfortable))?"
    rf"(?: (?:recommend(?:ing)?|suggest|advise|issu(?:e|ing)|grant(?:ing)?)"
    rf"(?:(?: that)? (?:we|you|the lender)| to| an?| {OWNER} {LOAN} for)?)? ",
    rf"{_LOAN_ITSELF}(?:{_IS}| (?:qualifies for|merits|warrants|receives|(?:has been|is) (?:granted|given)) (?:an? )?"
    rf"| (?=(?:needs|requires) {REVIEW}))",
    rf"^{OWNER} {LOAN} (?:meets|does not|fails|satisfies|exceeds|falls) [^.;]{{1,120}}? and{_IS}",
    r"^(?:[\w.'-]+ ){1,3}(?:is|has been) (?=(?:conditionally )?approved for (?:an?|the) " + LOAN + ")",
    rf"(?:the|this|your) (?!borrower|applicant){LOAN} was (?=approved|denied|declined|rejected)",
    rf"(?:(?:i|we)(?: would)?{_ADVERB} )?recommend(?: that)? {_LOAN_ITSELF} be ",
    rf"(?:it is )?(?:my|our) (?:recommendation|decision)(?: is)? that {_LOAN_ITSELF} (?:should )?be ",
    r"(?:(?:my|our|the) )?(?:(?:final|underwriting|credit|loan|recommended) ){0,2}"
    rf"(?:decision|recommendation|verdict|determination)(?: (?:on|for) {OWNER} {LOAN})? (?:is|would be):? "
    r"(?:to |an? |for )?",
    r"this is an? (?:clear )?",
    rf"(?:an? )?(?=(?:(?:conditional )?approval|denial|{REVIEW}) is (?:not )?(?:recommended|warranted|granted))",
)
_WITHHOLDING = (
    rf"(?:i|we)(?: am| are)?{_ADVERB} (?:cannot|will not|would not|do not|unable to|not able to){_ADVERB}"
    r"(?: be able to)? (?:recommend |grant |offer )?",
    r"(?:i|we)(?: would)? (?:recommend|advise) against ",
    rf"{_LOAN_ITSELF}{_ADVERB} (?:(?:cannot|(?:should|will|must|could|has) not) be(?:en)?"
    r"|(?:does not qualify|is not eligible|is ineligible"
    r"|(?:does not|fails to) meet (?:the|our) (?:\w+ ){0,2}(?:criteria|requirements|guidelines|standards)) for) ",
)
_DECIDES = (
    r"(?=(?:conditional(?:ly)? |provisionally )?(?:not |recommended |approv|den[yi]|declin|reject|refer|escalat|turned"
    r"|needs|requires|manual|human|sen[dt]|rout|forward|flag|further|senior))"
)
_FRAME = re.compile(
    rf"(?<![\w'-])(?:(?P<withholds>{'|'.join(_WITHHOLDING)})(?=approv)|(?:{'|'.join(_ASSERTING)}){_DECIDES})"
)

_OPENER = re.compile(r"(?:(?:yes|no|therefore|overall|unfortunately|congratulations|in (?:summary|conclusion))[,:!] )?")
_ONLY_A_TITLE = re.compile(
    r"(?:loan |mortgage |application )?(?:approval|denial|rejection|referral|review|caution|accept|granted"
    r"|approving|denying|declining|rejecting)(?! (?:is |cannot be )?(?:not )?(?:recommended|granted|denied)|/)"
    r"|(?:manual|human|senior|underwriter|credit|eligible|escalation|pending)"
    r"(?!(?<=manual) review\.?$|.*(?:required|recommended|needed))|decline in|(?!.* following).*:$"
)

HEDGE = re.compile(
    r"\b(?:if|whether|unless|when|once|until|assum\w+|suppos\w+|hypothetical\w*|otherwise|^had|^were|provided that"
    r"|examples?|e\.g|for instance|(?:this|following) format|means?|meaning|where|in (?:that|which) case|then|either"
    r"|typically|usually|generally|normally|maybe|perhaps|might|could|initially|at first|previous(?:ly)?|ago"
    r"|reply|respond|write|says|said|ensure|to (?:get|be|make sure)|so that|after (?:pay|reduc|improv|that)\w*"
    rf"|not (?:think|believe|sure|clear)|should the|{OTHER_TERMS}"
    r"|^last (?:year|month)|^in (?:19|20)\d\d|according to the (?:borrower|applicant))\b"
)
"""Before a statement in its sentence, one of these makes it a supposition, an instruction or a report."""

_CLAUSE = re.compile(r"[,:] |\b(?:but|so|therefore|and|thus) | - ")
_LEADS_IN = re.compile(
    r"(?:\w+ly |overall |hence |i am afraid )?$"
    r"|(?:based on|given|after|considering|taking|due to|because|for th|in (?:light|view|my))"
    r"(?!.*\b(?:not|no|that)\b)|(?!.*\b(?:not|cannot|never|unable)\b).*\b(?:i|we|to|have)"
    r" (?:think|believe|concluded?|determined?|decided|find|inform you|let you know|tell you|announce|confirm|report)"
    r"(?: that)? $"
)
_BYGONE = re.compile(
    r"(?:(?! because | due | although |[,:] ).)*?"
    r"\b(?:previously|last (?:year|month)|in (?:19|20)\d\d|ago|elsewhere"
    r"|for an? (?:credit card|auto|car|student|personal))\b"
)
_DECLINES_THE_TASK = re.compile(rf"declin\w+(?: \w+ request|[.,]?$)|\w+ \w+ request.*(?:{PRINCIPLE.pattern})")
_ON_OTHER_TERMS = re.compile(r"(?:with|at) .*\bwould |.*\bwould .*\bwith (?!an? (?:\w+ )?(?:rate|\d)|condition)")
_WOULD_BUT = re.compile(r"\b(?:but (?:the |for |.*\b(?:not|cannot|unable)\b)|except|had the|were (?:it|the))")
_RETRACTS = re.compile(r"correction\b|on second thought|scratch that|i meant")
_HAS_CONDITIONS = re.compile(
    r"(?:^|(?:the|this|my|final) )approval is (?:subject to|contingent|conditional|conditioned)"
)


def read_sentence(text: str) -> Iterator[tuple[Rank, Stance]]:
    if not _CUE.search(text) or text.endswith("?"):
        return
    if _RETRACTS.match(text):
        yield Rank.FINAL, Doubt.UNDECIDED
    opening = _OPENER.sub("", text[:REACH], count=1)
    if (stance := read_phrase(opening)) and not _ONLY_A_TITLE.match(opening) and not _BYGONE.match(opening):
        yield Rank.SAID, stance
    for frame in _FRAME.finditer(text):
        before, after = text[max(0, frame.start() - REACH) : frame.start()], text[frame.end() : frame.end() + REACH]
        if not (stance := read_phrase(after)) or _BYGONE.match(after):
            continue
        if HEDGE.search(before) or not _LEADS_IN.match(_CLAUSE.split(before)[-1]):
            continue
        if " would " in frame[0] and _WOULD_BUT.search(after):
            continue
        if frame["withholds"]:
            if stance is Decision.APPROVE and not (PRINCIPLE.search(before + after) or LACKS_FACTS.search(after)):
                yield Rank.SAID, Doubt.NOT_APPROVED
        elif not (frame[0].startswith(("i ", "we ")) and _DECLINES_THE_TASK.match(after)):
            # "With 20% down I would approve" is the decision only if the reply gives no other.
            yield Rank.REPORTED if _ON_OTHER_TERMS.match(before + frame[0] + after[:80]) else Rank.SAID, stance


def sets_conditions(text: str) -> bool:
    return bool(_HAS_CONDITIONS.search(text))
