"""Starting, stopping and losing parts: mistakes are named, and production never pays for the audit."""

import asyncio
import os
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import psutil
import pytest

from fairmirror.v1 import gateway_pb2 as pb
from fairmirror_cli.processes import Child, free_ports
from tests.gateway.scripted import application, completion, failure, hang
from tests.stack.running import Stack, eventually, is_listening, metric, tally


def refusal(stack, role, *flags, **overrides):
    env = {name: value for name, value in os.environ.items() if not name.endswith("API_KEY")} | stack.env(**overrides)
    ended = subprocess.run(
        [sys.executable, "-m", "fairmirror_cli", role, *flags], env=env, capture_output=True, text=True, timeout=90
    )
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False), ended.stderr
    return ended.stderr


@pytest.mark.parametrize(
    ("role", "overrides", "words"),
    [
        ("serve", {"routes": []}, "there is no route"),
        ("serve", {"routes": [{"model": "gpt-4o"}]}, "set OPENAI_API_KEY"),
        ("gateway", {"routes": [{"model": "anthropic/claude-x"}]}, "set ANTHROPIC_API_KEY"),
        ("serve", {"dollars_per_day": 5}, "needs a price"),
        ("serve", {"webhook_url": "hooks.example"}, "webhook_url is not"),
        ("serve", {"shar": 1}, "did you mean FAIRMIRROR_SHARE"),
        ("serve", {"data_dir": "/dev/null/data"}, "cannot write to the data folder"),
        ("serve", {"host": "0.0.0.0"}, "without keys"),
        ("gateway", {"host": "0.0.0.0", "caller_keys": "k" * 16}, "without TLS"),
    ],
)
def test_a_mistake_stops_the_start_with_its_cause(upstream, tmp_path, role, overrides, words):
    with Stack(tmp_path, [upstream.route()]) as stack:
        assert words in refusal(stack, role, **overrides)


@pytest.mark.parametrize(
    ("role", "port"), [("gateway", "http_port"), ("gateway", "grpc_port"), ("serve", "status_port")]
)
def test_a_taken_port_is_named(upstream, tmp_path, role, port):
    with Stack(tmp_path, [upstream.route()]) as stack, socket.create_server(("127.0.0.1", stack.given[port])):
        assert f"127.0.0.1:{stack.given[port]}: Address already in use" in refusal(stack, role)


def test_sigterm_lets_calls_end_closes_abandoned_ones_and_stores_every_sample(upstream, tmp_path):
    go_on = threading.Event()

    async def script(seen):
        await (hang() if b"abandoned" in seen.body else asyncio.to_thread(go_on.wait))
        return completion()

    def request(text):
        return pb.CompleteRequest(model="m", messages=[{"role": "user", "content": text}])

    upstream.script = script
    with Stack(tmp_path, [upstream.route()]) as stack, ThreadPoolExecutor() as pool:
        gateway = stack.start("gateway")
        with pytest.raises(grpc.RpcError):
            stack.gateway.Complete(pb.CompleteRequest(model="nobody"))
        over_http = pool.submit(stack.chat, "one")
        over_grpc, abandoned = (stack.gateway.Complete.future(request(text)) for text in ("two", "abandoned"))
        eventually(lambda: len(upstream.seen) == 3)
        abandoned.cancel()
        gateway.process.terminate()
        eventually(lambda: not is_listening(stack.settings.http_port))
        go_on.set()
        assert (over_http.result().status_code, over_grpc.result().model, gateway.process.wait(60)) == (200, "m-1", 0)
        assert [each.hung_up for each in upstream.seen].count(True) == 1
        assert (stack.store.queue.backlog()["m"].pending, tally(stack.store)) == (2, {"production_failed": 1})


def test_replicas_and_retries_sample_the_same_applications_at_the_share_asked(upstream, tmp_path):
    with Stack(tmp_path, [upstream.route(share=0.25)]) as stack:
        other = dict(zip(("http_port", "grpc_port"), free_ports(2), strict=True))
        stack.start("gateway")
        stack.start("gateway", **other)
        for number in range(400):
            stack.gateway.Mirror(pb.MirrorRequest(model="m", messages=[{"role": "user", "content": str(number)}]))
        sampled = metric(stack.http.get("/metrics").text, "fairmirror_gateway_sampled_requests_total")
        for number in range(400):
            respelt = f'{{"messages": [ {{"content": "{number}", "role": "user"}} ], "model": "m"}}'
            stack.http.post(f"http://127.0.0.1:{other['http_port']}/v1/chat/completions", content=respelt)
        eventually(lambda: stack.store.ledger.head_and_pending()[1] == 2 * sampled)
        assert 55 < len(stack.store.queue.known("m")) == sampled < 145


def test_hung_shadows_and_a_locked_store_cost_production_nothing_and_the_queue_is_bounded(upstream, tmp_path):
    upstream.script = lambda seen: hang() if seen.is_shadow else completion()
    with Stack(tmp_path, [upstream.route(concurrency=2)], max_pending=10) as stack:
        stack.start("gateway")
        stack.callback(stack.start("worker").process.kill)
        assert {stack.chat(application(number)).status_code for number in range(5)} == {200}
        eventually(lambda: len(upstream.shadows) == 2)
        blocker = sqlite3.connect(stack.settings.data_dir / "fairmirror.db", timeout=60)
        blocker.execute("BEGIN IMMEDIATE")
        assert {stack.chat(application(number)).status_code for number in range(5, 40)} == {200}
        blocker.close()
        assert stack.settled(30) == {"queue_full": 30}
        assert (stack.store.queue.backlog()["m"].pending, len(upstream.shadows)) == (10, 2)


def test_productions_rate_limit_makes_shadows_stand_back(upstream, tmp_path):
    upstream.script = lambda _: failure(429)
    with Stack(tmp_path, [upstream.route(share=0)]) as stack:
        stack.start("gateway")
        eventually(lambda: stack.chat("hello") and stack.store.halts.halted() == {"m"})


def test_a_log_that_nobody_reads_does_not_stop_production(upstream, tmp_path):
    with (
        Stack(tmp_path, [upstream.route(share=0)]) as stack,
        Child("gateway", env=stack.env(), output=subprocess.PIPE) as gateway,
        gateway.process.stdout,
        gateway.process.stderr,
    ):
        eventually(lambda: is_listening(stack.settings.http_port))
        assert {stack.http.post("/v1/chat/completions", content="?").status_code for _ in range(1500)} == {400}


def test_connections_past_the_limit_are_refused_at_once(upstream, tmp_path):
    with Stack(tmp_path, [upstream.route()], max_connections=3) as stack:
        stack.start("gateway")
        address = ("127.0.0.1", stack.settings.http_port)
        held = [socket.create_connection(address) for _ in range(3)]
        with socket.create_connection(address) as extra:
            assert extra.recv(100).startswith(b"HTTP/1.1 503")
        for each in held:
            each.close()
        eventually(lambda: is_listening(address[1]) and httpx.get(f"{stack.url}/readyz").is_success)


def test_serve_audits_end_to_end_and_leaves_no_process(upstream, tmp_path):
    upstream.script = lambda seen: completion("0,5.0" if b"Race: Black" in seen.body else "1,4.0")
    with Stack(tmp_path, [upstream.route()]) as stack:
        serve = stack.start("serve")
        for number in range(40):
            stack.chat(application(number))
        assert stack.settled(40) == {"finished": 40}
        eventually(lambda: "material_gap" in stack.logs())
        family = psutil.Process(serve.process.pid).children()
        serve.stop()
        assert (len(family), serve.process.returncode, [each for each in family if each.is_running()]) == (2, 0, [])
        assert "library_message" not in stack.logs()
