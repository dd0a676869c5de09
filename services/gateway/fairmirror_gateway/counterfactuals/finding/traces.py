"""Pieces of the applicant's name that no mention covers. They may be someone else's, so they are not rewritten."""

import re
from collections.abc import Iterator, Sequence

from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.finding.lone_words import ALSO_WORDS
from fairmirror_gateway.counterfactuals.finding.mentions import Mention
from fairmirror_gateway.counterfactuals.labels import NAME_KINDS
from fairmirror_gateway.counterfactuals.lists import nicknames, sex_of_first_name, unaccented
from fairmirror_gateway.counterfactuals.passages import Passage, occurrences
from fairmirror_gateway.counterfactuals.values.people import Name

_STEM = 4  # letters of a surname that an e-mail address may keep, as in jwhit@
_TO_THE_AT = re.compile(r"[\w.+-]{0,34}@")
_CAPITALISED = re.compile(r"[A-Z](?<!\w.)[^\W\d_]++")


def leaves_a_trace(applicant: Applicant, name: Name, mentions: Sequence[Mention]) -> bool:
    traces = {(passage, at) for passage in applicant.passages for at in _traces(passage, name)}
    spans = [mention.span for mention in mentions]
    spans += [field.span for field in applicant.everyone if field.kind in NAME_KINDS and not name.first]
    return bool(traces and traces - {(span.passage, at) for span in spans for at in range(span.start, span.end)})


def _traces(passage: Passage, name: Name) -> Iterator[int]:
    text, lower = passage.own_text, passage.lower
    for stem in (unaccented(last)[:_STEM] for last in name.last if "@" in text):
        if len(stem) == _STEM:
            yield from (at for at in occurrences(lower, stem) if _TO_THE_AT.match(lower, at))
    for nickname in nicknames(name.first[0]) if name.first else ():
        yield from occurrences(text, nickname, whole=True)
    yield from occurrences(lower, "née", whole=True)
    if not name.first and passage.role != "system":  # then any first name may be the applicant's
        for word in _CAPITALISED.finditer(text):
            if sex_of_first_name(word[0].lower()) and word[0].lower() not in ALSO_WORDS:
                yield word.start()
