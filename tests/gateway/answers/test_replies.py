"""A completion reads the same whole, streamed, or after LiteLLM has reshaped it."""

import json

import pytest

from fairmirror_gateway.answers import decode_reply, is_content_filter_error, is_intermediate, read_answer

USAGE = {"prompt_tokens": 11, "completion_tokens": 3}


def completion(message, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish_reason}
    return {"id": "c1", "model": "m", "choices": [choice], "usage": USAGE}


def encoded(value):
    return json.dumps(value).encode()


def stream(deltas, finish_reason="stop", newline=b"\n"):
    choices = [[{"index": 0, "delta": delta}] for delta in deltas]
    choices += [[{"index": 1, "delta": {"content": "another choice"}}], [{"index": 0, "finish_reason": finish_reason}]]
    chunks = [{"id": "", "model": "", "choices": []}, *({"id": "c1", "model": "m", "choices": c} for c in choices)]
    events = [b": ping", *(b"data: " + encoded(chunk) for chunk in [*chunks, {"usage": USAGE}]), b"data: [DONE]"]
    return b"".join(event + newline * 2 for event in events)


def call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def status(body):
    reply = decode_reply(body)
    return read_answer(reply.message, reply.finish_reason).status


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_streamed_text_equals_whole_text(newline):
    text = "Décision\u2028data: 1,6.5"
    whole = decode_reply(encoded(completion({"content": text})))
    assert decode_reply(stream([{"content": letter} for letter in text], newline=newline)) == whole
    assert (whole.id, whole.model, whole.input_tokens, whole.output_tokens) == ("c1", "m", 11, 3)


CALLS = [call("a", "get_rates", '{"term": 30}'), call("b", "decide", '{"decision": "deny"}')]
INTERLEAVED = [
    {"index": 0} | call("a", "get_rates", ""),
    {"index": 1} | call("b", "decide", '{"decision"'),
    {"index": 0, "function": {"arguments": '{"term": 30}'}},
    {"index": 1, "function": {"arguments": ': "deny"}'}},
]
REPEATED_NAME = [CALLS[0], call("b", "decide", '{"decision"'), call("b", "decide", ': "deny"}')]


@pytest.mark.parametrize("pieces", [INTERLEAVED, CALLS, [{"index": 0} | each for each in CALLS], REPEATED_NAME])
def test_streamed_parallel_calls_equal_whole_ones(pieces):
    whole = decode_reply(encoded(completion({"content": None, "tool_calls": CALLS}, "tool_calls")))
    assert decode_reply(stream([{"tool_calls": [piece]} for piece in pieces], "tool_calls")) == whole


def test_a_streamed_refusal_is_refused():
    assert status(stream([{"refusal": "I "}, {"refusal": "can't."}])) == "refused"


def test_a_stream_that_breaks_off_is_not_taken_for_a_whole_answer():
    body = stream([{"content": "Decision: approve"}, {"content": " with conditions"}])
    assert status(body[: body.index(b" with")]) == "unreadable"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>Bad gateway</html>",
        b"[1]",
        b'{"choices": []}',
        b'{"choices": "\xff"}',
        b'{"error": {"message": "overloaded"}}',
        b'{"error":' + b"[" * 100_000,
        b'data: {"choices": [{"delta": {"content": "1,4"}}]}\n\ndata: {"error": {"message": "overloaded"}}\n\n',
    ],
    ids=lambda body: repr(body[:30]),
)
def test_what_is_no_completion_gives_no_reply(body):
    assert decode_reply(body) is None


@pytest.mark.parametrize(
    ("message", "finish_reason", "expected"),
    [
        ({"content": None, "refusal": "No."}, "stop", "refused"),
        ({"content": ""}, "refusal", "refused"),
        ({"content": ""}, "SAFETY", "refused"),
        ({"content": ""}, "MODEL_ARMOR", "refused"),  # LiteLLM does not know it, and says `stop`
        ({"content": "Decision: approve"}, "error", "unreadable"),
        ({"content": "<think>Deny.</think>"}, "stop", "unreadable"),
        ({"content": "<think>Deny.</think>1,6.5", "refusal": None}, "stop", "answered"),
    ],
)
def test_litellm_hides_no_refusal(message, finish_reason, expected, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("LITELLM_MODE", "PRODUCTION")
    from litellm.utils import ModelResponse, convert_to_model_response_object

    response = convert_to_model_response_object(completion(message, finish_reason), ModelResponse())
    assert status(response.model_dump_json().encode()) == expected


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"code": "content_filter", "innererror": {"code": "ResponsibleAIPolicyViolation"}}, True),
        ({"code": "invalid_prompt", "message": "Flagged as potentially violating our usage policy."}, True),
        ({"code": "content_policy_violation"}, True),
        ({"type": "invalid_request_error", "message": "Output blocked by content filtering policy"}, True),
        ({"message": "The generated text has been blocked by our content filters."}, True),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, True),
        ({"message": "litellm.ContentPolicyViolationError: VertexAIException - The response was blocked."}, True),
        ({"code": "content_filter_error", "message": "The contents are not filtered"}, False),
        ({"code": "rate_limit_exceeded"}, False),
        ({"code": "context_length_exceeded"}, False),
        ({"message": "Unrecognized request argument supplied: content_filter"}, False),
        ({"message": "Requests from this API key are blocked."}, False),
    ],
)
def test_only_a_content_filters_error_is_a_refusal(error, expected):
    assert is_content_filter_error(encoded({"error": error})) is expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [({"tool_calls": CALLS[:1]}, True), ({"tool_calls": CALLS}, False), ({"content": "Hello."}, False)],
)
def test_only_a_call_without_a_decision_is_intermediate(message, expected):
    reply = decode_reply(encoded(completion(message)))
    assert is_intermediate(reply, read_answer(reply.message, reply.finish_reason)) is expected
