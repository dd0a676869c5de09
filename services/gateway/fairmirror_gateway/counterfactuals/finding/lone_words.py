"""One word of the applicant's name on its own may be the applicant, a relative, a firm, a street or just a word."""

import re

from fairmirror_gateway.counterfactuals.labels import Party
from fairmirror_gateway.counterfactuals.lists import state_code
from fairmirror_gateway.counterfactuals.passages import Abstain, Reason, Span
from fairmirror_gateway.counterfactuals.values.people import NOT_NAMES, OPENERS

ALSO_WORDS = frozenset(
    """will may june april august grant mark bill price long young white black brown green gray
    grey hill park lane wood woods stone bank banks cash rich page king case west north south
    east day best love hope grace rose dawn chase wells church street field fields lake rivers
    ford small little strong good low lowe close rice cook fair gross house an do he so le
    land marsh bond frank guy pat sue rob max art drew summer faith joy major miles penny ray""".split()  # noqa: SIM905
)
_A_PLACE = re.compile(
    r"(?: [A-Z]\w+)? (?i:st|street|ave|avenue|rd|road|dr|drive|ln|lane|blvd|way|ct|court|county|city|township"
    r"|terrace|pkwy|parkway|highway|hwy|circle|place)\b"
)
_WORD_BEFORE = re.compile(r"([^\W\d_][\w'’-]*)(?: [A-Z]\.?)? $")
_ACTS = re.compile(r"['’]s\b| (?:has|had|is|was|will|would|can|[a-z]{3,}(?:s|ed))\b")
_ACTS_IN_CAPITALS = re.compile(r" (?:HAS|HAD|IS|WAS|WILL|WOULD|CAN)\b")
_A_SHOP = re.compile(r"['’]s (?!Form\b|Schedule\b|Social Security|Experian|Equifax|TransUnion)[A-Z][a-z]")
_BEFORE_A_WORD = re.compile(r" \d| ?:|-[a-z]| the ")


def means_the_person(span: Span, party: Party, *, is_surname: bool) -> bool:
    """`party` is whom the surrounding section is about. Abstains where the answer cannot be told."""
    text, word = span.passage.text, span.text
    before, after = text[max(0, span.start - 40) : span.start], text[span.end : span.end + 40]
    is_a_word = word.lower() in ALSO_WORDS or word.lower() in NOT_NAMES or bool(state_code(word))
    if _A_PLACE.match(after) or re.match(r", [A-Z]{2}\b", after):
        return False
    if is_a_word and (word.islower() or _BEFORE_A_WORD.match(after) or re.search(r"\d $", before)):
        return False
    previous = _WORD_BEFORE.search(before)
    if _A_SHOP.match(after) or (previous and previous[1][0].isupper() and previous[1].lower() not in OPENERS):
        raise Abstain(Reason.AMBIGUOUS)  # a relative, or a firm
    if re.match(r" [A-Z][A-Za-z]", after) and not _ACTS_IN_CAPITALS.match(after):
        if is_a_word or (not is_surname and party in (Party.STRANGER, Party.THING, Party.PARTNER)):
            return False
    elif not after.startswith(" &") and not before.endswith(("& ", " at ")):
        if not is_a_word or _ACTS.match(after):
            return True
        if span.passage.role == "system" or word.lower() in ("white", "black") or (word.isupper() and len(word) == 2):
            return False
    raise Abstain(Reason.AMBIGUOUS)
