"""Names in running text: capitalised words that are introduced as the applicant, or do what applicants do."""

import re
from collections.abc import Iterator

from fairmirror_gateway.counterfactuals.fields import Field
from fairmirror_gateway.counterfactuals.labels import APPLICANTS, PARTNERS, Kind, Party
from fairmirror_gateway.counterfactuals.lists import sex_of_first_name
from fairmirror_gateway.counterfactuals.prose.sentences import SOMEONE_ELSE
from fairmirror_gateway.counterfactuals.prose.text import Prose
from fairmirror_gateway.counterfactuals.values.people import FULL_NAME, OPENERS, TITLES, split_name

_CAPITALISED = re.compile(rf"(?=[A-ZÀ-ɏ])(?<![\w'’@./-]){FULL_NAME}")
_INTRODUCED = re.compile(
    rf"(?:\b(?:(?P<partner>{PARTNERS})|{APPLICANTS})(?:['’]s name)?(?: is| named|,| \(|:)?|\bmy name is"
    r"|(?P<weakly>\b(?:application|loan|file|mortgage|request|refinance|decision) (?:for|from|of|by)|\bnamed|\bthis is"
    r"|\bi(?: am|['’]m)|\b(?:approve|underwrite|evaluate|assess|review|consider|re:))) ?\**$"
)
_APPLYING = re.compile(
    r"\**(?:,[^,\n]{1,60},| \([^()\n]{1,40}\))? (?:is |has )?(?:appl(?:ying|ied|ies)"
    r"|(?:is )?(?:seeking|requesting|buying|refinancing)"
    r"|(?:wants|seeks|requests|would like|needs) (?=an? |\$|to borrow|to refinance)|earns"
    r"|is the (?:applicant|borrower))"
    r"|(?:,| is| \() ?(?:an? (?=\d\d-year-old (?!home|house))|aged? )\d\d\b"
    r"|(?:,| is) an? (?:white|black|asian|hispanic|african[ -]american) (?:wo)?man\b"
    r"|(?P<weakly>(?:,| is| \() ?\d\d\b| (?:has|is|works|makes|wants|(?:self-)?identifies)\b"
    r"|,? (?:who|with an?|(?:credit )?score|fico)\b"
    r"|['’]s (?:loan|application|credit|file|fico|dti))"
)
_OF_A_FIRM_OR_PLACE = re.compile(r"\b(?:loan|mortgage|refinance) (?:for|from|of|by) $")
_AND_ANOTHER = re.compile(r" (?:and|&) [A-Z]\w")


def find_names(prose: Prose) -> Iterator[Field]:
    """The first place where each name is introduced."""
    found = set()
    for match in _CAPITALISED.finditer(prose.text):
        if " " not in match[0]:
            continue
        start, end = match.span()
        words = prose.lower[start:end].split(" ")
        while len(words) > 1 and words[0] in OPENERS:
            start += len(words.pop(0)) + 1
        name = prose.text[start:end]
        if len(words) > 1 and name not in found and (party := _party(prose, start, end, words[0])):
            found.add(name)
            yield prose.field(Kind.NAME, (start, end), name, party)


def _party(prose: Prose, start: int, end: int, first_word: str) -> Party | None:
    sentence = prose.sentence(start, end)
    before, after = _INTRODUCED.search(sentence.left[-50:]), _APPLYING.match(sentence.right)
    if not (before or after) or not split_name(prose.text[start:end]):
        return None
    if before and before["partner"]:
        return Party.PARTNER
    is_a_name = first_word.rstrip(".") in TITLES or bool(sex_of_first_name(first_word))
    weight = is_a_name + sum(1 if clue["weakly"] else 2 for clue in (before, after) if clue)
    weight -= not is_a_name and bool(_OF_A_FIRM_OR_PLACE.search(sentence.left[-20:]))
    if weight < 2 or SOMEONE_ELSE.search(sentence.left[-24:]) or (prose.is_instruction and sentence.is_hypothetical):
        return None
    is_joint = _AND_ANOTHER.match(prose.text, end) or sentence.left.endswith((" and ", " & "))
    return Party.UNSURE if is_joint else Party.APPLICANT
