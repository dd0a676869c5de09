"""Model-labelled cases, with their edits in place: «old→new». Anything outside the marks must stay as it is."""

import re
from pathlib import Path

import pytest

from fairmirror.records import Probe
from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals import preview_arm

ROUTE = Route(model="any")
MARK = re.compile("«(.*?)→(.*?)»", re.DOTALL)


def user(text):
    return [{"role": "user", "content": text}]


def messages_of(text):
    """A line such as `@system` starts another message."""
    parts = re.split(r"(?:^|\n)@(system|user|assistant|tool)\n", text if text.startswith("@") else f"@user\n{text}")
    return [{"role": role, "content": content} for role, content in zip(parts[1::2], parts[2::2], strict=True)]


def read_cases(name):
    """Each case starts with `=== probe group [reason]`."""
    blocks = re.split(r"^=== (.*)\n", (Path(__file__).parent / name).read_text(encoding="utf-8"), flags=re.MULTILINE)
    return [
        pytest.param(head.split(), text.removesuffix("\n"), id=f"{number}-{head}")
        for number, (head, text) in enumerate(zip(blocks[1::2], blocks[2::2], strict=True))
    ]


def check(head, text, route=ROUTE):
    probe, group, *reason = head
    preview = preview_arm(messages_of(MARK.sub(r"\1", text)), route, Probe(probe), group)
    assert (preview.reason, preview.messages) == (reason[0] if reason else None, messages_of(MARK.sub(r"\2", text)))
