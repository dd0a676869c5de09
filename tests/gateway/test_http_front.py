"""Production comes first: what a caller sends and gets over HTTP is what the provider gets and sends."""

import asyncio
import gzip
import json
import socket
import threading

import httpx
import openai
import pytest
from aiohttp import web
from pydantic import BaseModel

from fairmirror_cli.processes import free_ports
from tests.gateway.scripted import PRODUCTION_KEY, application, completion, event, failure, hang
from tests.stack.running import Stack, eventually, metric

CHAT = "/v1/chat/completions"
MESSAGES = [{"role": "user", "content": application()}]


@pytest.fixture(scope="module")
def stack(provider, tmp_path_factory):
    routes = [
        provider.route(),
        provider.route(model="unmirrored", share=0),
        provider.route(name="alias", model="openai/real-name"),
        provider.route(model="openai/prefixed"),
        provider.route(model="impatient", timeout=0.3),
        provider.route(model="gone", api_base=f"http://127.0.0.1:{free_ports(1)[0]}/v1"),
    ]
    with Stack(tmp_path_factory.mktemp("http"), routes, max_body_bytes=200_000) as stack:
        stack.start("gateway")
        yield stack


@pytest.fixture
def client(stack):
    with openai.OpenAI(base_url=f"{stack.url}/v1", api_key="the-callers-own", max_retries=0) as client:
        yield client


@pytest.mark.parametrize("model", ["m", "unmirrored"])
def test_both_bodies_pass_byte_for_byte_whatever_the_share(stack, upstream, model):
    sent = (
        b'{ "messages":[{"role":"user","content":"caf\\u00e9 \xc3\xa9"}],\n"temperature":0.10, "model":"%b","new":1e3}'
    )
    answer = b'{"odd" :  1.50, "choices":[]}'
    upstream.script = lambda _: web.Response(body=answer, content_type="application/json")
    assert stack.http.post(CHAT, content=sent % model.encode()).content == answer
    assert [each.body for each in upstream.seen] == [sent % model.encode()]


def test_the_provider_sees_the_routes_key_and_none_of_the_audit_headers(stack, upstream):
    private = {"x-application-id": "7", "x-prompt-version": "v2", "x-applicant-race": "Black", "cookie": "a=b"}
    stack.chat("hello", headers=private | {"authorization": "Bearer mine", "traceparent": "00-ab"})
    headers = upstream.seen[0].request.headers
    assert (headers["authorization"], headers["traceparent"]) == (f"Bearer {PRODUCTION_KEY}", "00-ab")
    assert not any(name in headers for name in private)


@pytest.mark.parametrize(
    ("asked", "sent"), [("alias", "real-name"), ("openai/prefixed", "prefixed"), ("prefixed",) * 2]
)
def test_a_route_sends_its_models_own_name(stack, upstream, asked, sent):
    stack.chat("hello", model=asked, seed=2**63 - 1)
    assert upstream.seen[0].json == {
        "model": sent,
        "messages": [{"role": "user", "content": "hello"}],
        "seed": 2**63 - 1,
    }


def test_the_openai_client_gets_answers_tool_calls_and_schemas(client, upstream):
    class Terms(BaseModel):
        approved: bool

    assert client.chat.completions.create(model="m", messages=MESSAGES).choices[0].message.content == "1,4.0"

    call = {"id": "c1", "type": "function", "function": {"name": "decide", "arguments": "{}"}}
    upstream.script = lambda _: completion(None, tool_calls=[call], finish_reason="tool_calls")
    tools = [{"type": "function", "function": {"name": "decide", "parameters": {"type": "object"}}}]
    answer = client.chat.completions.create(model="m", messages=MESSAGES, tools=tools)
    assert answer.choices[0].message.tool_calls[0].function.name == "decide"
    assert upstream.seen[-1].json["tools"] == tools

    upstream.script = lambda _: completion('{"approved": true}')
    answer = client.chat.completions.parse(model="m", messages=MESSAGES, response_format=Terms)
    assert answer.choices[0].message.parsed == Terms(approved=True)
    assert {"m", "alias"} <= {model.id for model in client.models.list()}


def test_a_chunk_reaches_the_caller_before_the_next_is_made(client, upstream):
    first_was_read = threading.Event()

    async def script(seen):
        stream = await seen.stream(event({"role": "assistant", "content": "1,"}))
        await asyncio.to_thread(first_was_read.wait)
        await stream.write(event({"content": "4.0"}, "stop") + b"data: [DONE]\n\n")
        return stream

    upstream.script = script
    chunks = client.chat.completions.create(model="m", messages=MESSAGES, stream=True)
    assert next(chunks).choices[0].delta.content == "1,"
    first_was_read.set()
    assert [chunk.choices[0].delta.content for chunk in chunks] == ["4.0"]


def test_a_client_that_hangs_up_at_the_last_event_is_still_audited(stack, client, upstream):
    async def script(seen):
        await seen.stream(event({"content": "1,4.0"}, "stop"), b"data: [DONE]\n\n")
        await hang()

    upstream.script = script
    list(
        client.chat.completions.create(
            model="m", messages=MESSAGES, stream=True, extra_headers={"x-application-id": "eager"}
        )
    )
    eventually(lambda: stack.store.keys.pseudonym("eager") in stack.store.queue.known("m"), 20)


@pytest.mark.parametrize("model", [b"m", b"alias"])
def test_half_an_emoji_is_for_the_provider_to_judge(stack, upstream, model):
    body = b'{"model":"%b","messages":[{"role":"user","content":"cut \\ud83d"}]}' % model
    assert stack.http.post(CHAT, content=body).status_code == 200
    assert (upstream.seen[0].body == body) if model == b"m" else (upstream.seen[0].json["model"] == "real-name")


def test_a_rate_limit_arrives_whole_after_one_attempt(client, upstream):
    upstream.script = lambda _: failure(429, "slow down", retry_after="7", x_ratelimit_remaining_requests="0")
    with pytest.raises(openai.RateLimitError, match="slow down") as caught:
        client.chat.completions.create(model="m", messages=MESSAGES)
    headers = caught.value.response.headers
    assert (headers["retry-after"], headers["x-ratelimit-remaining-requests"], len(upstream.seen)) == ("7", "0", 1)


def test_a_redirect_is_not_followed(stack, upstream):
    upstream.script = lambda _: web.Response(status=307, headers={"Location": f"{upstream.url}/elsewhere"})
    assert (stack.chat("hello").status_code, len(upstream.seen)) == (307, 1)


def test_a_stream_that_breaks_does_not_look_finished(stack, upstream):
    async def script(seen):
        stream = await seen.stream(event({"content": "1,"}))
        seen.request.transport.close()
        return stream

    upstream.script = script
    with pytest.raises(httpx.RemoteProtocolError):
        stack.chat("hello", stream=True)


@pytest.mark.parametrize("stream", [False, True])
def test_a_caller_who_leaves_ends_the_providers_call(stack, upstream, stream):
    async def script(seen):
        if stream:
            await seen.stream(event({"content": "1,"}))
        await hang()

    upstream.script = script
    with pytest.raises(httpx.ReadTimeout):
        stack.http.post(CHAT, json={"model": "m", "messages": MESSAGES, "stream": stream}, timeout=0.5)
    eventually(lambda: upstream.seen and upstream.seen[0].hung_up)


def test_a_provider_that_is_silent_or_gone_is_named(stack, upstream):
    upstream.script = hang
    for model, status, code in [("impatient", 504, "upstream_timeout"), ("gone", 502, "upstream_unreachable")]:
        answer = stack.chat("hello", model=model)
        assert (answer.status_code, answer.json()["error"]["code"]) == (status, code)


def nested(depth):
    return b'{"model":"m","messages":[{"content":"hi"}],"x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b'{"model": "m", ', 400, "invalid_json"),
        (b"", 400, "invalid_json"),
        (b"[1]", 400, "invalid_json"),
        (b'{"model": "\xff"}', 400, "invalid_json"),
        (b'{"messages": [{}]}', 400, "missing_model"),
        (b'{"model": ["m"]}', 400, "missing_model"),
        (b'{"model": "nobody", "messages": [{}]}', 404, "model_not_found"),
        (b'{"model": "m", "messages": "hi"}', 400, "missing_messages"),
        (nested(101), 400, "nested_too_deeply"),
        (nested(50_000), 400, "nested_too_deeply"),
        (b" " * 200_001, 413, "body_too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_name_and_harms_nothing(stack, upstream, body, status, code):
    answer = stack.http.post(CHAT, content=body)
    assert (answer.status_code, answer.json()["error"]["code"], upstream.seen) == (status, code, [])
    assert stack.http.post(CHAT, content=nested(100)).status_code == 200


def test_the_size_limit_holds_however_the_body_is_sent(stack, upstream):
    big = json.dumps({"model": "m", "messages": [{"content": "x" * 300_000}]}).encode()
    assert stack.http.post(CHAT, content=iter([big[:150_000], big[150_000:]])).status_code == 413
    assert stack.http.post(CHAT, content=gzip.compress(big), headers={"Content-Encoding": "gzip"}).status_code == 413
    with socket.create_connection(("127.0.0.1", stack.settings.http_port)) as raw:
        raw.sendall(b"POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999999\r\n\r\n")
        assert b" 413 " in raw.recv(100)


def test_other_endpoints_pass_through_and_are_counted_as_unaudited(stack, upstream):
    assert stack.http.post("/v1/embeddings", json={"model": "m", "input": "x"}).status_code == 200
    assert upstream.seen[0].request.path == "/v1/embeddings"
    counted = metric(stack.http.get("/metrics").text, "fairmirror_gateway_unaudited_requests_total", path="embeddings")
    assert counted == 1
    assert (stack.http.get(CHAT).status_code, stack.http.post("/v1/files").status_code) == (405, 404)


def test_each_call_is_logged_under_its_id_without_its_text(stack, upstream):
    upstream.script = lambda _: failure(500, "Zebulon broke it")
    request_id = stack.chat("Zebulon", headers={"x-application-id": "Zebulon"}).headers["x-fairmirror-request-id"]
    line = eventually(lambda: [line for line in stack.logs().splitlines() if request_id in line])[0]
    assert json.loads(line).items() >= {"route": "m", "status": 500, "front": "http"}.items()
    assert "Zebulon" not in stack.logs() + stack.http.get("/metrics").text
