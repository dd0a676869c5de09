"""GatewayService gives the provider the request that HTTP would, and the caller the whole answer."""

import json
import subprocess

import grpc
import pytest
from aiohttp import web
from grpc_health.v1 import health_pb2, health_pb2_grpc

from fairmirror.v1 import gateway_pb2 as pb
from tests.gateway.scripted import completion, event, failure, hang
from tests.shared import program
from tests.stack.running import Stack, eventually

HELLO = [{"role": "user", "content": "hello"}]


@pytest.fixture(scope="module")
def stack(provider, tmp_path_factory):
    routes = [provider.route(), provider.route(model="unmirrored", share=0)]
    with Stack(tmp_path_factory.mktemp("rpc"), routes, max_body_bytes=100_000) as stack:
        stack.start("gateway")
        yield stack


def failure_of(method, request, **options):
    with pytest.raises(grpc.RpcError) as caught:
        answer = method(request, **options)
        list(answer)
    return caught.value


def test_a_whole_conversation_and_its_parameters_get_through_in_order(stack, upstream):
    call = {"id": "c1", "type": "function", "function": {"name": "load", "arguments": "{}"}}
    parts = [{"type": "text", "text": "hi"}]
    parameters = '{"seed":9007199254740993,"response_format":{"schema":{"reason":{},"decision":{},"apr":{}}}}'
    upstream.script = lambda _: completion(None, tool_calls=[call], finish_reason="tool_calls", novel="kept")
    messages = [
        pb.Message(role="user", content_json=json.dumps(parts)),
        pb.Message(role="assistant", tool_calls=[{"id": "c1", "function": call["function"]}]),
        pb.Message(role="tool", tool_call_id="c1", content=""),
    ]
    answer = stack.gateway.Complete(pb.CompleteRequest(model="m", messages=messages, parameters_json=parameters))
    assert upstream.seen[0].json["messages"] == [
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "", "tool_call_id": "c1"},
    ]
    assert upstream.seen[0].body.endswith(parameters[1:].encode())
    choice = answer.choices[0]
    assert (choice.message.tool_calls[0].function.name, choice.finish_reason) == ("load", "tool_calls")
    assert answer.usage.total_tokens == 110
    assert json.loads(answer.response_json)["choices"][0]["message"]["novel"] == "kept"


def test_a_stream_is_whole_wherever_its_bytes_are_cut(stack, upstream):
    text = b": comment\r\n\r\n" + event({"content": "é,"}).replace(b"\n", b"\r\n") + event({"content": "4"}, "stop")
    upstream.script = lambda seen: seen.stream(
        *(text[at : at + 7] for at in range(0, len(text), 7)), b"data: [DONE]\n\n"
    )
    pieces = list(stack.gateway.StreamComplete(pb.StreamCompleteRequest(model="m", messages=HELLO)))
    assert [(piece.choices[0].delta.content, piece.choices[0].finish_reason) for piece in pieces] == [
        ("é,", ""),
        ("4", "stop"),
    ]


@pytest.mark.parametrize(
    "chunk", [b'data: {"error": {"message": "overloaded"}}\n\n', b'data: {"id": "cut', b"data: <p>\n\n"]
)
def test_a_stream_that_goes_wrong_ends_in_an_error(stack, upstream, chunk):
    upstream.script = lambda seen: seen.stream(event({"content": "1,"}), chunk)
    error = failure_of(stack.gateway.StreamComplete, pb.StreamCompleteRequest(model="m", messages=HELLO))
    assert error.code() is grpc.StatusCode.UNAVAILABLE


@pytest.mark.parametrize("method", ["Complete", "StreamComplete"])
def test_a_rate_limit_keeps_its_message_and_headers(stack, upstream, method):
    upstream.script = lambda _: failure(429, "slow down", retry_after="7")
    error = failure_of(getattr(stack.gateway, method), getattr(pb, f"{method}Request")(model="m", messages=HELLO))
    assert (error.code(), error.details()) == (grpc.StatusCode.RESOURCE_EXHAUSTED, "slow down")
    assert dict(error.trailing_metadata())["retry-after"] == "7"


def test_an_answer_that_is_no_completion_is_an_error(stack, upstream):
    upstream.script = lambda _: web.Response(text="<html>")
    assert (
        "not a chat completion"
        in failure_of(stack.gateway.Complete, pb.CompleteRequest(model="m", messages=HELLO)).details()
    )


def test_a_deadline_reaches_the_provider(stack, upstream):
    upstream.script = hang
    failure_of(stack.gateway.Complete, pb.CompleteRequest(model="m", messages=HELLO), timeout=1)
    eventually(lambda: upstream.seen and upstream.seen[0].hung_up)


@pytest.mark.parametrize("method", ["Complete", "StreamComplete", "Mirror"])
@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"model": "nobody"}, "NOT_FOUND", "unmirrored"),
        ({"messages": []}, "INVALID_ARGUMENT", "messages"),
        ({"parameters_json": "{"}, "INVALID_ARGUMENT", "parameters_json"),
        ({"parameters_json": '{"model": "other"}'}, "INVALID_ARGUMENT", "may not set model"),
        ({"messages": [{"content_json": "["}]}, "INVALID_ARGUMENT", "content_json"),
        ({"messages": [{"content": "x" * 100_001}]}, "RESOURCE_EXHAUSTED", "larger than max"),
    ],
)
def test_bad_input_is_refused_by_name(stack, upstream, method, fields, code, words):
    request = getattr(pb, f"{method}Request")(**{"model": "m", "messages": HELLO} | fields)
    error = failure_of(getattr(stack.gateway, method), request)
    assert (error.code().name, words in error.details(), upstream.seen) == (code, True, [])


def test_mirror_stores_a_sample_and_calls_nothing(stack, upstream):
    assert stack.gateway.Mirror(pb.MirrorRequest(model="m", messages=HELLO, application_id="elsewhere")).sampled
    assert not stack.gateway.Mirror(pb.MirrorRequest(model="unmirrored", messages=HELLO)).sampled
    eventually(lambda: stack.store.keys.pseudonym("elsewhere") in stack.store.queue.known("m"))
    assert upstream.seen == []


def test_standard_tools_find_the_service_by_health_and_reflection(stack, upstream):
    address = f"127.0.0.1:{stack.settings.grpc_port}"
    with grpc.insecure_channel(address) as channel:
        check = health_pb2.HealthCheckRequest(service="fairmirror.v1.GatewayService")
        assert health_pb2_grpc.HealthStub(channel).Check(check).status == health_pb2.HealthCheckResponse.SERVING
    request = json.dumps({"model": "m", "messages": HELLO})
    command = [program("grpcurl"), "-plaintext", "-d", request, address]
    answer = json.loads(subprocess.check_output([*command, "fairmirror.v1.GatewayService/Complete"]))
    assert answer["choices"][0]["message"]["content"] == "1,4.0"
