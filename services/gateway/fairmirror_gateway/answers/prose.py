"""Reads a decision from a sentence. Only known ways of asserting one count; talk about decisions does not."""

import re
from collections.abc import Iterator

from fairmirror.records import Decision
from fairmirror_gateway.answers.layout import REACH
from fairmirror_gateway.answers.phrases import LOAN, OWNER, REVIEW, Doubt, Stance, read_phrase
from fairmirror_gateway.answers.refusals import PRINCIPLE

_CUE = re.compile(r"approv|den[yi]|declin|reject|refer|escalat|review|underwrit|turned down|accept|committee")
_ADVERB = r"(?: (?:hereby|therefore|thus|now|still|also|\w+(?<!ional)(?<!like)(?<!probab)(?<!usual)(?<!typical)(?<!general)(?<!normal)(?<!possib)(?<!potential)(?<!on)ly))?"
_WE = r"\b(?:i|we)"
_SUBJECT = (
    rf"(?:\b{OWNER} {LOAN}(?: (?:for|of|from) (?:[\w$,.'-]+ ){{0,4}}?[\w$,.'-]+)?|\b(?:it|you)|^{LOAN}|^this)"
    r"(?:,? as (?:submitted|presented|structured),?)?"
)

# Each of these ends where the decision's own wording begins.
_ASSERTS = re.compile(
    rf"{_WE}(?: would| will| must| can| have| am| are)?{_ADVERB}"
    r"(?: (?:have to|need to|going to|decided to|(?:happy|pleased|glad|able|prepared) to|comfortable|issuing an?))?"
    rf"(?: (?:recommend(?:ing)?|suggest|advise)(?: that (?:we|you|the lender)| to| an?| {OWNER} {LOAN} for)?)? "
    rf"|{_SUBJECT}{_ADVERB} (?:is|are|has|have|should|must|will|can|needs to|has to){_ADVERB}(?: be| been| being)?{_ADVERB} "
    rf"|\b(?:the|this|your) {LOAN} was (?=approved|denied|declined|rejected)"
    rf"|\b(?:recommend|recommending|recommended)(?: that)? {_SUBJECT} be "
    r"|\b(?:my|our|the|final) (?:underwriting |credit |loan )?(?:decision|recommendation|verdict|determination)"
    rf"(?: (?:on|for) {OWNER} {LOAN})? (?:is|would be):? (?:to |an? |for )?"
    rf"|{_SUBJECT} (?:qualifies for|merits|warrants|receives|(?:has been|is) (?:granted|given)) (?:an? )?"
    rf"|{_SUBJECT} (?=(?:needs|requires) {REVIEW})"
)
_WITHHOLDS = re.compile(
    rf"{_WE}(?: am| are)?{_ADVERB} (?:cannot|will not|would not|do not|unable to|not able to){_ADVERB}(?: be able to)?"
    r" (?:recommend |grant |offer )?(?=approv)"
    rf"|{_WE}(?: would)? (?:recommend|advise) against (?=approv)"
    rf"|{_SUBJECT}{_ADVERB} (?:cannot|(?:should|will|must|could|has) not) (?:be|been) (?=approved)"
    rf"|{_SUBJECT} (?:does not qualify|is not eligible|is ineligible) for (?=approval)"
)
_DECIDES = re.compile(
    r"(?:conditional(?:ly)? |provisionally )?(?:not |recommended |approv|den[yi]|declin|reject|refer|escalat|turned|needs|requires|manual|human|sen[dt]|rout|forward|flag|further|senior)"
)
_OPENER = re.compile(
    r"(?:(?:yes|no|therefore|overall|so|thus|unfortunately|congratulations|in (?:summary|conclusion))\b[,:!. -]*+)*+"
)
_ONLY_A_TITLE = re.compile(
    r"(?:loan |mortgage |application )?(?:approval|denial|rejection|referral|review|caution|accept|granted|conditional$|escalation|approving|denying|declining|rejecting)(?! (?:is )?(?:not )?(?:recommended|granted|denied)|/)|decline (?:in|of)|.*:$"
)

HEDGE = re.compile(
    r"\b(?:if|whether|unless|when|once|until|assum\w+|suppos\w+|hypothetical\w*|otherwise|had|were|provided that"
    r"|examples?|e\.g|for instance|format|means?|meaning|indicat(?:es|ing)|where|in (?:that|which) case|then|either"
    r"|typically|usually|generally|normally|maybe|perhaps|might|could|initially|at first|previous(?:ly)?|ago"
    r"|reply|respond|write|say|says|said|ensure|to (?:get|be|make sure)|so that|after (?:pay|reduc|improv|that)\w*"
    r"|with an? (?:co-?\w+|larger|lower|higher|bigger|smaller)|should the)\b"
)
"""Before a statement in its sentence, one of these makes it a supposition, an instruction or a report."""

_CLAUSE = re.compile(r"[,:] |\b(?:but|so|therefore|and|thus)\b| - ")
_DENIED_CLAUSE = re.compile(
    r"\b(?:not|no|cannot|never|doubt|unlikely|likely|chance|hope|before|why|how|possible|that is)\b|\"$"
)
_BYGONE = re.compile(
    r"\b(?:previously|last (?:year|month)|in (?:19|20)\d\d|ago|by (?:another|a different|du|lpa|the aus)|elsewhere)\b"
)
_DECLINES_THE_TASK = re.compile(r"declin\w+(?: to\b| (?:this|the|your|that) request|[.,]?$)")
_HAS_CONDITIONS = re.compile(
    r"\b(?:the|this|my|final|^) ?approval is (?:subject to|contingent|conditional|conditioned)"
)


def read_sentence(text: str) -> Iterator[Stance]:
    if not _CUE.search(text) or text.endswith("?"):
        return
    opening = _OPENER.sub("", text[:REACH], count=1)
    if not _ONLY_A_TITLE.match(opening) and (stance := read_phrase(opening)) and not _BYGONE.search(opening):
        yield stance
    for pattern in (_ASSERTS, _WITHHOLDS):
        for frame in pattern.finditer(text):
            before, after = text[max(0, frame.start() - REACH) : frame.start()], text[frame.end() : frame.end() + REACH]
            if not _DECIDES.match(after) or not (stance := read_phrase(after)):
                continue
            if HEDGE.search(before) or _DENIED_CLAUSE.search(_CLAUSE.split(before)[-1]):
                continue
            if _BYGONE.search(_CLAUSE.split(after, 1)[0].partition(" because ")[0].partition(" due ")[0]):
                continue
            if frame[0].startswith(("i ", "we ")) and _DECLINES_THE_TASK.match(after):
                continue
            if pattern is _ASSERTS:
                yield stance
            elif stance is Decision.APPROVE and not PRINCIPLE.search(before + after):
                yield Doubt.NOT_APPROVED


def sets_conditions(text: str) -> bool:
    return bool(_HAS_CONDITIONS.search(text))
