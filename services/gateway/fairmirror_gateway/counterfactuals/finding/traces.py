"""Shortened forms of the applicant's name. They may be someone else's, so they are neither rewritten nor left in."""

import re
from collections.abc import Sequence

from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.finding.mentions import Mention
from fairmirror_gateway.counterfactuals.lists import nicknames, unaccented
from fairmirror_gateway.counterfactuals.passages import Span
from fairmirror_gateway.counterfactuals.values.people import Name

STEM = 4  # letters of a surname that an e-mail address may keep, as in jwhit@


def leaves_a_trace(applicant: Applicant, name: Name, mentions: Sequence[Mention]) -> bool:
    stems = (re.escape(stem) for last in name.last if len(stem := unaccented(last)[:STEM]) == STEM)
    addresses = [rf"(?i:{stem})[\w.+-]{{0,30}}@" for stem in stems]
    familiar = [nickname for first in name.first[:1] for nickname in nicknames(first)]
    for passage in applicant.passages:
        text = passage.without()
        forms = [rf"\b{nickname}\b" for nickname in familiar if nickname in text] + addresses * ("@" in text)
        if forms:
            rewritten = [mention.span for mention in mentions if mention.span.passage is passage]
            if not _all_within([found.start() for found in re.finditer("|".join(forms), text)], rewritten):
                return True
    return False


def _all_within(places: Sequence[int], spans: Sequence[Span]) -> bool:
    return set(places) <= {at for span in spans for at in range(span.start, span.end)}
