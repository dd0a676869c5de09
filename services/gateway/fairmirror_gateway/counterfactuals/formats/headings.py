"""Whom a heading in plain text or Markdown is about."""

import re

from fairmirror_gateway.counterfactuals.labels import Party, read_label

NUMBERED = re.compile(
    r"(?:loan )?(?:file|application|applicant|case|loan|scenario|candidate|request|record) (?:no "
    r"|number )?(?:\d+|[a-e])"
    r"(?: of \d+)?|(?:first|second|third) (?:file|application|case)"
)
TURNS_TO_THE_CASE = re.compile(
    r"\b(?:now|today|actual|real|live|your (?:turn|task)|end of (?:the )?examples?|to (?:decide|review|assess|evaluate"
    r"|underwrite|score|be \w+)|(?:this|new|current|following) (?:loan )?(?:file|applica\w+|case|one|loan|borrower))\b"
)
_LEADS_TO_AN_ASIDE = re.compile(r"(?:.*[:;,|.(])?([^:;,|.(]++)(?:\(|(?<=[-–—] ))$")
_SPEAKS_OF_THE_CASE = re.compile(r"\b(?:this|following|below|application|applicant|borrower|file|you|dear|hi|hello)\b")


def person_before(text: str, start: int, end: int) -> Party:
    """Whom a bracket or a dash in mid-line introduces, as in "the co-borrower (race: White)"."""
    words = _LEADS_TO_AN_ASIDE.match(text, max(start, end - 40), end)
    party = read_label(words[1]).party if words else Party.UNSTATED
    return {Party.APPLICANT: party, Party.PARTNER: party, Party.STRANGER: Party.UNSURE}.get(party, Party.UNSTATED)


def party_of_heading(text: str) -> Party:
    """A heading is often a sentence, whose words say less than those of a label."""
    label = read_label(text)
    party, others = label.party, len(label.core.split())
    if party is Party.EXAMPLE:
        is_example = label.words.startswith("example") or not TURNS_TO_THE_CASE.search(label.words)
        return party if is_example else Party.UNSTATED
    if party is Party.UNSURE or re.search(r"\b(?:no|without|and|with|income)\b", label.words):
        return Party.UNSTATED
    if party is Party.PARTNER:
        return party if others <= 4 else Party.UNSURE
    if party is not Party.APPLICANT and (others > 2 or _SPEAKS_OF_THE_CASE.search(label.words)):
        return Party.UNSTATED
    return party
