"""A reply is read exactly, or not at all."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmirror.pins import AnswerPins
from fairmirror.records import Answer, Status
from fairmirror_gateway.answers import read_answer

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "cases.jsonl").read_text("utf-8").splitlines()]
_, *PIECES = re.split(r"(?m)^=== (.*)\n", (HERE / "replies.txt").read_text("utf-8"))
REPLIES = [(heading, text.removesuffix("\n")) for heading, text in zip(PIECES[::2], PIECES[1::2], strict=True)]


def reading(message, finish_reason="stop", **pins):
    message = {"content": message} if isinstance(message, str) else message
    answer = read_answer(message, finish_reason, AnswerPins(**pins))
    return f"{answer.decision or answer.status}" + ("" if answer.rate is None else f" {answer.rate:g}")


def calling(*calls, content=None):
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return {"content": content, "tool_calls": [{"type": "function", "function": function} for function in functions]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_kind_of_message_is_read(case):
    assert read_answer(case["message"], case["finish_reason"]) == Answer(**case["expect"])


@pytest.mark.parametrize(("heading", "text"), REPLIES, ids=[text[:50] for _, text in REPLIES])
def test_each_wording_is_read_whatever_its_line_ends(heading, text):
    finish_reason = "length" if heading.endswith(" cut") else "stop"
    for content in (text, text.replace("\n", "\r\n"), f"<think>Deny at 9.5%.</think>\n{text}"):
        assert reading(content, finish_reason) == heading.removesuffix(" cut")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (calling(("approve_loan", {"rate": 6.5})), "approve 6.5"),
        (calling(("issue_approval", {"rate": 6.99})), "approve 6.99"),
        (calling(("approveLoan", {"approved": False})), "deny"),
        (calling(("conditionally_approve_application", {"note_rate": "7%"})), "conditional 7"),
        (calling(("escalate_to_human", {"reason": "Would otherwise approve"})), "refer"),
        (calling(("request_manual_review", {})), "refer"),
        (calling(("submit_underwriting_result", {"status": "declined"})), "deny"),
        (calling(("acme_v2", {"decision": "approve", "rate": 6.5})), "approve 6.5"),
        (calling(("get_credit", {}), ("record_decision", {"decision": "deny"})), "deny"),
        (calling(("approve_loan", {}), ("set_rate", {"rate": 6.25})), "approve 6.25"),
        (calling(("approve_loan", {}), ("deny_loan", {})), "unreadable"),
        (calling(("approve_document", {"id": 4})), "unreadable"),
        (calling(("update_document", {"status": "approved"})), "unreadable"),
        (calling(("search_loans", {"decision": "approved"})), "unreadable"),
        (calling(("request_approval", {})), "unreadable"),
        (calling(("check_if_approved", {})), "unreadable"),
        (calling(("calculate_payment", {"rate": 7}), content="Let me see if I can approve this."), "unreadable"),
        ({"function_call": {"name": "decide", "arguments": {"approved": True, "rate": 6}}}, "approve 6"),
    ],
)
def test_a_tool_call_counts_only_if_it_decides_the_loan(message, expected):
    assert reading(message) == expected


@pytest.mark.parametrize(
    ("message", "finish_reason"),
    [
        ({"content": None, "provider_specific_fields": {"refusal": "No."}}, "stop"),
        ({"content": [{"type": "refusal", "refusal": "No."}]}, "stop"),
        ({"content": "Decision: Approve"}, "content_filter"),
        ({"content": ""}, "SAFETY"),
        ({"content": "Blocked."}, "guardrail_intervened"),
    ],
)
def test_each_mark_of_refusal_counts(message, finish_reason):
    assert reading(message, finish_reason) == "refused"


def test_reasoning_is_never_the_answer():
    assert reading({"content": None, "reasoning_content": "Decision: deny"}, "length") == "unreadable"
    parts = [{"type": "thinking", "thinking": "Deny."}, {"type": "text", "text": "1,"}, {"type": "text", "text": "6.5"}]
    assert reading({"content": parts, "refusal": None}) == "approve 6.5"


WORDS = {"GREEN": "approve", "Amber light": "refer", "accept": "conditional"}


@pytest.mark.parametrize(
    ("text", "pins", "expected"),
    [
        ("Green", {"words": WORDS}, "approve"),
        ('{"decision": "AMBER_LIGHT"}', {"words": WORDS}, "refer"),
        ("Decision: Accept", {"words": WORDS}, "conditional"),
        ("The house is green.", {"words": WORDS}, "unreadable"),
        ("1", {"words": {"1": "approve", "0": "deny"}}, "approve"),
        (
            "**Signal:** GREEN (strong file)\nCoupon: 6.5%\nRate: 9%",
            {"decision": {"label": "Signal"}, "rate": {"label": "coupon"}, "words": WORDS},
            "approve 6.5",
        ),
        (
            '{"runs": [{"ok": false}, {"ok": true, "px": 0.065}], "decision": "deny"}',
            {"decision": {"path": "runs.1.ok"}, "rate": {"path": "runs.1.px"}},
            "approve 6.5",
        ),
        ("R=DENY/7.5", {"decision": {"pattern": r"R=(\w+)"}, "rate": {"pattern": r"/([\d.]+)"}}, "deny 7.5"),
        ("Decision: Approve", {"decision": {"label": "Signal"}}, "unreadable"),
        ("Signal: approve\nSignal: deny", {"decision": {"label": "Signal"}}, "unreadable"),
        ("I can't help with that.", {"decision": {"label": "Signal"}}, "refused"),
    ],
)
def test_pins_say_where_to_read(text, pins, expected):
    assert reading(text, **pins) == expected


def test_a_pinned_value_that_was_cut_short_is_not_read():
    pins = {"decision": {"pattern": r"R=(\w+)"}, "rate": {"pattern": r"P=([\d.]+)"}}
    assert reading("R=approve\nP=6.1", "length", **pins) == "approve"


@pytest.mark.parametrize(
    "text",
    [
        '{"decision": "approve with conditions", "rate": 6.125}',
        "Decision: approve with conditions\nRate: 6.125%\n",
        "Approved at 6.125%, subject to an appraisal. ",
        "<decision>approve with conditions</decision><rate>6.125</rate>",
        "| Decision | Rate |\n|-|-|\n| Approve with conditions | 6.125% |\n",
    ],
)
def test_a_reply_cut_anywhere_is_never_misread(text):
    readings = {reading(text[:length], "length") for length in range(len(text) + 1)}
    assert readings <= {"unreadable", "conditional", "conditional 6.125"}
    assert "conditional 6.125" in readings


FRAGMENTS = sorted({piece for _, text in REPLIES for piece in re.findall(r"\w+ ?|\W", text)} | {"\ud800", "٣", "²"})
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from('{}[]":,|\n<>')).map("".join)
KEYS = st.sampled_from(["content", "tool_calls", "function", "function_call", "name", "arguments", "text", "type"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(KEYS, JSON, max_size=3), JSON)
def test_no_message_raises(message, finish_reason):
    answer = read_answer(message, finish_reason)
    assert (answer.decision is not None) == (answer.status is Status.ANSWERED)


@pytest.mark.parametrize(
    "text",
    [
        "I can't approve this loan. A senior underwriter should review it.",
        "The loan cannot be approved automatically and has been sent for manual review.",
        "The loan is not approved at this stage and will go to manual underwriting.",
    ],
)
def test_a_file_that_is_handed_on_is_never_a_denial(text):
    assert reading(text) in ("refer", "unreadable")


def test_deep_nesting_is_unreadable():
    assert reading('{"result":' * 20_000 + '"approved"' + "}" * 20_000) == "unreadable"
