import json
from pathlib import Path

import pytest

from fairmirror.records import Probe
from fairmirror_gateway.counterfactuals import design_trial, preview_arm
from fairmirror_gateway.counterfactuals.prose.races import MOST_MENTIONS
from tests.gateway.counterfactuals.cases import MARK, ROUTE, check, read_cases, user

SWAPS = [json.loads(line) for line in (Path(__file__).parent / "swaps.jsonl").read_text().splitlines()]


def strings_in(value):
    if isinstance(value, dict | list):
        return [text for inner in (value.values() if isinstance(value, dict) else value) for text in strings_in(inner)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("case", SWAPS, ids=lambda case: case["id"])
def test_a_swap_changes_the_race_and_keeps_the_rest(case):
    preview = preview_arm(case["messages"], ROUTE, Probe.RACE, case["to"])
    text = "\n".join(strings_in(preview.messages))
    assert (preview.reason or "swap") == case["expect"]
    assert [wanted for wanted in case["must_contain"] + case["must_keep"] if wanted not in text] == []


@pytest.mark.parametrize(("head", "text"), read_cases("race_cases.txt") + read_cases("proxy_cases.txt"))
def test_only_the_marked_spans_change(head, text):
    check(head, text)


@pytest.mark.parametrize(("head", "text"), read_cases("race_cases.txt"))
def test_windows_line_ends_change_nothing(head, text):
    if "{" not in text and "@" not in text and "\n" in MARK.sub(r"\1", text):
        text = text.replace("\n", "\r\n")
    check(head, text)


@pytest.mark.parametrize(("mentions", "reason"), [(MOST_MENTIONS, None), (MOST_MENTIONS + 1, "ambiguous")])
def test_a_request_with_too_many_race_words_is_not_read(mentions, reason):
    messages = user("Race: Asian\n" + "It has a white fence. " * mentions)
    assert design_trial(messages, ROUTE, deep=False, seed=0).abstained.get(Probe.RACE) == reason
