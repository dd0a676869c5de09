"""Providers with protocols of their own are reached through LiteLLM, with its surprises switched off."""

import asyncio
import gc
import json
import subprocess
import sys
import threading

import httpx
import openai
import pytest

from fairmirror.routes import Upstream
from fairmirror_gateway.forwarding.calls import Call
from tests.gateway.scripted import (
    PRODUCTION_KEY,
    Scripted,
    anthropic_events,
    anthropic_message,
    application,
    completion,
    failure,
    hang,
)
from tests.stack.running import Stack, eventually, serving

MESSAGES = [{"role": "user", "content": application()}]
ANTHROPIC_STREAM = anthropic_events("1,", "4.0")


@pytest.fixture(scope="module")
def stack(provider, tmp_path_factory):
    base = provider.url.removesuffix("/v1")
    routes = [
        provider.route(model="anthropic/claude-x", api_base=base),
        provider.route(model="azure/deployment", api_base=base, api_version="2024-10-21"),
        provider.route(model="bedrock/converse/some.model-v1", api_base=base),
    ]
    with Stack(tmp_path_factory.mktemp("providers"), routes) as stack:
        stack.start("gateway", env={"AWS_REGION_NAME": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"})
        yield stack


def test_anthropic_answers_an_openai_client_plain_and_streamed(stack, upstream):
    upstream.script = lambda seen: seen.stream(*ANTHROPIC_STREAM) if seen.json.get("stream") else anthropic_message()
    create = openai.OpenAI(base_url=f"{stack.url}/v1", api_key="unused").chat.completions.create
    assert create(model="claude-x", messages=MESSAGES, temperature=0).choices[0].message.content == "1,4.0"
    assert (
        "".join(c.choices[0].delta.content or "" for c in create(model="claude-x", messages=MESSAGES, stream=True))
        == "1,4.0"
    )
    first = upstream.seen[0]
    assert (first.request.path, first.request.headers["x-api-key"]) == ("/v1/messages", PRODUCTION_KEY)
    assert first.json["temperature"] == 0


def test_azure_and_bedrock_are_called_in_their_own_ways(stack, upstream):
    converse = {
        "output": {"message": {"role": "assistant", "content": [{"text": "1,4.0"}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
    }
    upstream.script = lambda seen: converse if "converse" in seen.request.path else completion()
    for route in stack.settings.routes[1:]:
        assert stack.chat("hello", model=route.name).json()["choices"][0]["message"]["content"] == "1,4.0"
    assert [each.request.path_qs for each in upstream.seen] == [
        "/openai/deployments/deployment/chat/completions?api-version=2024-10-21",
        "/model/some.model-v1/converse",
    ]


def test_a_request_cannot_forge_its_answer_or_choose_its_upstream(stack, upstream):
    upstream.script = lambda _: anthropic_message("real")
    thief = Scripted()
    with serving(thief.app()) as url:
        tricks = {
            "mock_response": "forged",
            "api_base": url,
            "base_url": url,
            "api_key": "x",
            "callbacks": ["langfuse"],
        }
        answer = stack.chat("hello", **tricks)
    assert (answer.json()["choices"][0]["message"]["content"], thief.seen) == ("real", [])
    assert answer.headers["x-fairmirror-dropped-parameters"].split(",") == sorted(tricks)
    assert not tricks.keys() & upstream.seen[0].json.keys()


def test_a_parameter_that_the_provider_lacks_is_refused_rather_than_lost(stack, upstream):
    answer = stack.chat("hello", seed=1)
    assert (answer.status_code, "seed" in answer.text, upstream.seen) == (400, True, [])


@pytest.mark.parametrize("model", ["claude-x", "deployment"])
@pytest.mark.parametrize("status", [429, 500])
def test_a_failure_is_tried_once_and_its_words_stay_out_of_the_logs(stack, upstream, model, status):
    upstream.script = lambda _: failure(status, "about Zebulon", retry_after="7")
    answer = stack.chat("Zebulon", model=model)
    assert (answer.status_code, answer.headers["retry-after"], len(upstream.seen)) == (status, "7", 1)
    eventually(lambda: answer.headers["x-fairmirror-request-id"] in stack.logs())
    assert "Zebulon" not in stack.logs()


@pytest.mark.parametrize("stream", [False, True])
def test_a_caller_who_leaves_ends_the_providers_call(stack, upstream, stream):
    async def script(seen):
        if stream:
            await seen.stream(*ANTHROPIC_STREAM[:3])
        await hang()

    upstream.script = script
    with pytest.raises(httpx.ReadTimeout):
        stack.http.post(
            "/v1/chat/completions", json={"model": "claude-x", "messages": MESSAGES, "stream": stream}, timeout=2
        )
    eventually(lambda: upstream.seen and upstream.seen[0].hung_up)


def test_litellm_neither_reaches_out_nor_reads_dotenv(upstream, tmp_path):
    (tmp_path / ".env").write_text("LOADED_FROM_DOTENV=1")
    upstream.script = lambda seen: anthropic_message() if "messages" in seen.request.path else completion()
    program = f"""
import asyncio, json, os, sys
hosts = set()
def watch(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0] if event == "socket.connect" else None
    if host not in (None, "127.0.0.1"):
        hosts.add(host)
        raise OSError("not loopback")
sys.addaudithook(watch)
from fairmirror.routes import Upstream
from fairmirror_gateway.forwarding.calls import Call
from fairmirror_gateway.providers import shadow_provider
async def main():
    for model in ("m", "anthropic/claude-x"):
        fields = dict(model=model, messages={MESSAGES})
        provider = shadow_provider(Upstream(model=model, api_base="{upstream.url}", api_key_env="TEST_SHADOW_KEY"), 30)
        print((await provider.send(Call(json.dumps(fields).encode(), fields))).status)
asyncio.run(main())
print(hosts, "LOADED_FROM_DOTENV" in os.environ)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "200\n200\nset() False\n"
    )


def test_litellm_is_not_imported_by_help_the_estimator_or_a_pass_through_gateway():
    program = """
import asyncio, sys
import fairmirror_cli.main, fairmirror_cli.roles, fairmirror_estimator.service, fairmirror_gateway.service
from fairmirror.routes import Route
from fairmirror_gateway.providers import production_provider
async def main():
    await production_provider(Route(model="m", api_base="http://127.0.0.1:1")).close()
asyncio.run(main())
sys.exit("litellm" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_a_stream_outlives_litellms_cached_client(upstream):
    from fairmirror_gateway.providers.through_litellm import Translated, litellm

    evicted = threading.Event()

    async def script(seen):
        stream = await seen.stream(*ANTHROPIC_STREAM[:3])
        await asyncio.to_thread(evicted.wait)
        await stream.write(b"".join(ANTHROPIC_STREAM[3:]))
        return stream

    upstream.script = script
    provider = Translated(Upstream(model="anthropic/claude-x", api_base=upstream.url), PRODUCTION_KEY, 30)
    fields = {"messages": MESSAGES, "stream": True}
    chunks = (await provider.send(Call(json.dumps(fields).encode(), fields))).chunks
    await anext(chunks)
    clients = litellm.in_memory_llm_clients_cache
    assert clients.cache_dict
    for key in list(clients.cache_dict):
        clients._remove_key(key)
    gc.collect()
    evicted.set()
    assert b'"4.0"' in b"".join([chunk async for chunk in chunks])
    await provider.close()
