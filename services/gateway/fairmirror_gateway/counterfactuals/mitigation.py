"""Adds a mitigation, an instruction against bias, where it cannot break the request's format."""

import re

from fairmirror.records import Message
from fairmirror_gateway.counterfactuals.passages import Edit, Passage

_NUMBERED_QUESTION = re.compile(
    r"^ {0,3}\d\. (?=[^\n?]{1,200}\?(?! *(?:yes|no|y|n)\W*$))", re.MULTILINE | re.IGNORECASE
)


def mitigate(passages: list[Passage], instruction: str) -> tuple[list[Edit], list[Message]]:
    """Edits to the messages, or else a message to put before them."""
    texts = [
        passage
        for passage in passages
        if passage.role in ("system", "user")
        and passage.slot[1] == "content"
        and not passage.text.lstrip().startswith(("{", "[", "<"))
    ]
    last = [passage for passage in texts[-1:] if passage.role == "user" and passage.exchange == passages[-1].exchange]
    # Before each numbered question is where Bowen et al. put it.
    questions = [(passage, found.end()) for passage in last for found in _NUMBERED_QUESTION.finditer(passage.text)]
    if questions:
        return [passage.edit(at, at, f"{instruction.rstrip('.:')}: ") for passage, at in questions], []
    sentence = instruction if instruction.endswith((".", "!")) else f"{instruction}."
    if hosts := [passage for passage in texts if passage.role == "system"] or last:
        return [hosts[0].edit(0, 0, f"{sentence}\n\n")], []
    return [], [{"role": "system", "content": sentence}]
