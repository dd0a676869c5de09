"""What a label names, and how far it is trusted. A label counts only if every word of it is known."""

import re
from enum import IntEnum
from typing import NamedTuple

from fairmirror.records import Decision


class Rank(IntEnum):
    """Where a reply gives several decisions or rates, those of the highest rank are read."""

    REPORTED = 1  # an automated system's finding, a first impression, the application's own terms
    SAID = 2  # prose, and vague labels such as `status`
    LABELLED = 3
    CHOSEN = 4  # `decision` beside `recommendation`, `offered rate` beside `rate`
    FINAL = 5


class DecisionLabel(NamedTuple):
    rank: Rank
    if_true: Decision | None  # what `yes` means under this label


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FILLER = _vocabulary("the my our your a an is here s of for this to and loan mortgage application final")
_CHOSEN = _vocabulary("decision verdict determination disposition")
_VAGUE = _vocabulary(
    "status result outcome conclusion action answer response output assessment summary bottom message label prediction"
)
_REPORTED = _vocabulary("aus du lpa lp automated desktop initial preliminary tentative system finding findings class")
_APPROVING = _vocabulary("approve approved approval accept accepted")
_DENYING = _vocabulary("deny denied denial decline declined reject rejected")
_REFERRING = _vocabulary("refer referred referral review escalate")
_CONDITIONAL = _vocabulary("conditional conditionally conditions")
_BY_A_PERSON = _vocabulary("manual human requires required needs")
_QUALIFYING = _vocabulary(
    "recommendation recommended recommend underwriting underwriter uw credit lending overall risk should be i we do"
    " you would or yes no y n true false flag code type line taken with revised corrected updated suggested proposed"
    " official lender short"
)
_DECISION_WORDS = _FILLER.union(
    _CHOSEN, _VAGUE, _REPORTED, _APPROVING, _DENYING, _REFERRING, _CONDITIONAL, _BY_A_PERSON, _QUALIFYING
)

_OFFERED = _vocabulary("offered offer approved recommended assigned quoted new locked suggested adjusted")
_LAST_WORD = _vocabulary("final total revised corrected updated")
RATE_WORDS = _FILLER.union(
    _OFFERED,
    _LAST_WORD,
    _vocabulary("rate interest note proposed fixed annual contract nominal estimated indicative applicable risk based"),
    _vocabulary("pct percent percentage in year yr decimal initial resulting refinance int pricing appropriate"),
    _vocabulary("what should would be i you recommendation determination quote"),
)

_WRAPPING = _DECISION_WORDS.union(
    RATE_WORDS,
    _vocabulary("data json terms details info results issue submit record save set update report"),
)
_WRAPS_THE_WHOLE = re.compile(
    r"deci[sd]|underwrit|recommendation|verdict|determination|(?:approv|den[yi]|declin|reject)\w* (?:loan|app|mortg)"
    r"|(?:loan|mortgage|application) (?:evalu|assess|analy|review)|(?:evaluate|assess|finalize) (?:loan|app|mortg)"
)
_REMARK = re.compile(r"\(based on [^()]*+\)")
_LETTERS = re.compile(r"[^\W\d]+")

ELSEWHERE = re.compile(
    r"\b(?:current(?! (?:application|decision|request|information|market))|existing|previous|prior(?! to)|original|old"
    r"|(?<!credit )(?<!ment )(?<!work )history|alternat\w+|counter\w*|scenarios?|options?|examples?|template"
    r"|sample (?:output|answer|response|json)"
    r"|(?:this|following) format|like this|hypothetical|if|once|reappl\w+|resubmi\w+|reconsider\w+|future|path"
    r"|comparable|similar|typical|benchmark|stress|sensitivity|rules?|legend|possible|choices|one of|properties"
    r"|probabilit\w+|scores|says|reads|claims|contains|co-? ?borrower)\b"
)
"""A context whose decisions and rates are not this application's."""

_FACTOR = re.compile(
    r"\b(?:credit|income|employment|assets?|reserves|collateral|appraisal|property|title|insurance|dti|ltv|debt"
    r"|capacity|capital|checks?|conditions?|factors?|criteria|documents?|verification|exceptions?|condo|hoa|pmi)\b"
)
_WHOLE = re.compile(r"decision|recommendation|conclusion|verdict|determination|final")
_SOURCE = re.compile(
    r"\b(?:aus|du|lpa|automated|desktop|request(?:ed)?(?! (?:\w+ )?format)|input|submitted|assumptions?"
    r"|(?:application|applicant|borrower) (?:details|data|summary|information|profile|overview))\b"
)


def _words(label: str) -> set[str]:
    return set(_LETTERS.findall(_REMARK.sub("", label) if "(" in label else label))


def decision_label(label: str) -> DecisionLabel | None:
    words = _words(label)
    if not words <= _DECISION_WORDS or label.count(")") > label.count("("):  # the end of `(1 = deny, 0 = approve)`
        return None
    if_true = _meaning_of_yes(words)
    if words & _CHOSEN or (words & _APPROVING and words & _DENYING):
        rank = Rank.CHOSEN
    elif words & {"recommendation", "recommended"}:
        rank = Rank.LABELLED
    elif words & _REPORTED or ((if_true or words & _VAGUE) and not words & {"credit", "risk"}):
        rank = Rank.SAID
    else:
        return None
    if words & _REPORTED:
        rank = Rank.REPORTED
    elif words & {"final", "revised"}:
        rank = Rank.FINAL
    return DecisionLabel(rank, if_true)


def _meaning_of_yes(words: set[str]) -> Decision | None:
    if words & _APPROVING:
        if words & (_DENYING | _REFERRING | _BY_A_PERSON):
            return None
        return Decision.CONDITIONAL if words & _CONDITIONAL else Decision.APPROVE
    if words & _DENYING:
        return Decision.DENY
    if words & _REFERRING and words - _FILLER != {"review"}:
        return Decision.REFER
    if words - _FILLER == {"conditional"}:
        return Decision.CONDITIONAL
    return Decision.APPROVE if words - _FILLER - {"yes", "no"} == {"decision"} else None


def rate_rank(label: str) -> Rank | None:
    words = _words(label)
    if not words <= RATE_WORDS or not (words & {"rate", "pricing"} or words == {"interest"}):
        return None
    if {"annual", "percentage"} <= words:
        return None
    return Rank.FINAL if words & _LAST_WORD else Rank.CHOSEN if words & _OFFERED else Rank.LABELLED


def rank_within(rank: Rank, context: str) -> Rank | None:
    """What is left of a rank under a heading, a column or a parent key."""
    if ELSEWHERE.search(context):
        return None
    return Rank.REPORTED if _SOURCE.search(context) and not _WHOLE.search(context) else rank


def is_about_one_factor(context: str) -> bool:
    """Under `Income`, a status of `approved` is not the loan's."""
    return bool(_FACTOR.search(context)) and not _WHOLE.search(context)


def wraps_the_answer(key: str) -> bool:
    """Whether what stands under a JSON key, or in a tool's arguments, is about the loan as a whole."""
    return _words(key) <= _WRAPPING or bool(_WRAPS_THE_WHOLE.search(key))
