"""The estimator on real sockets and a real store."""

import asyncio
import json
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import grpc
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from grpc_health.v1 import health_pb2, health_pb2_grpc
from structlog.testing import capture_logs

from fairmirror.errors import UserError
from fairmirror.records import Arm, Exhibit, FlippedPair, Probe, Sample
from fairmirror.settings import Settings
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.database import Database
from fairmirror.v1 import audit_pb2 as pb
from fairmirror.v1.audit_pb2_grpc import AuditServiceStub
from fairmirror_cli.processes import free_ports
from fairmirror_estimator import notices, refresh, service
from fairmirror_estimator.audit import rpc
from fairmirror_estimator.refresh import Refresher
from fairmirror_estimator.report.reporter import Reporter
from tests.estimator.ledgers import APPROVE, DENY, policy, trial, underwritten
from tests.stack.running import until

KEY = "an-auditors-key-0123"
SIGNED = {"authorization": f"Bearer {KEY}"}
METADATA = tuple(SIGNED.items())
BIASED = [trial(APPROVE if n % 10 else DENY, version="v1 <!channel>") for n in range(300)]


@pytest.fixture
def store(tmp_path):
    with Store(Settings(data_dir=tmp_path)) as store:
        store.ledger.append([policy()])
        store.replicas.beat("gateway")
        yield store


@pytest.fixture
async def webhook():
    """A receiver that fails as many posts as `failures` says."""
    seen = SimpleNamespace(posts=[], failures=0)

    async def receive(request):
        if seen.failures:
            seen.failures -= 1
            return web.Response(status=500)
        seen.posts.append(await request.json())
        return web.Response(text="ok")

    app = web.Application()
    app.router.add_post("/hook", receive)
    async with TestServer(app) as server:
        seen.url = str(server.make_url("/hook"))
        yield seen


@pytest.fixture
def outage(monkeypatch):
    """Makes every use of the database fail while it is set."""
    down, read = threading.Event(), Database.read

    def read_unless_down(database):
        if down.is_set():
            raise StoreUnavailable("the database is down")
        return read(database)

    monkeypatch.setattr(Database, "read", read_unless_down)
    return down


@asynccontextmanager
async def estimator(store, **given):
    ports = dict(zip(("status_port", "audit_port"), free_ports(2), strict=True))
    settings = Settings(
        data_dir=store.settings.data_dir, auditor_keys=f"ann:{KEY}", refresh_interval=0.05, **ports, **given
    )
    stop = asyncio.Event()
    running = asyncio.create_task(service.run(settings, stop))
    async with (
        aiohttp.ClientSession(f"http://127.0.0.1:{settings.status_port}") as http,
        grpc.aio.insecure_channel(f"127.0.0.1:{settings.audit_port}") as channel,
    ):

        async def metrics(*, holding=""):
            async def scrape():
                text = await (await http.get("/metrics", headers=SIGNED)).text()
                return holding in text and text

            return await until(scrape)

        try:
            await asyncio.wait_for(channel.channel_ready(), 60)
            yield SimpleNamespace(http=http, channel=channel, audit=AuditServiceStub(channel), metrics=metrics)
        finally:
            stop.set()
            await running


async def refusal(call):
    with pytest.raises(grpc.aio.AioRpcError) as raised:
        await call
    return raised.value.code().name


async def test_health_needs_no_key_and_an_unknown_path_is_told_only_to_an_auditor(store):
    async with estimator(store) as running:
        health = await health_pb2_grpc.HealthStub(running.channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        assert [(await running.http.get("/x", headers=headers)).status for headers in ({}, SIGNED)] == [401, 404]


async def test_a_report_is_up_to_date_and_logged_with_who_asked(store):
    async with estimator(store) as running:
        store.ledger.append(BIASED)
        with capture_logs() as logs:
            report = (await running.audit.GetReport(pb.GetReportRequest(route="loans"), metadata=METADATA)).report
        assert (report.gaps[0].pairs, report.gaps[0].verdict) == (300, "material_gap")
        assert [(line["by"], line["asked"]) for line in logs if line["event"] == "audit_call"] == [
            ("ann", {"route": "loans"})
        ]
        rendered = await running.audit.GetReport(pb.GetReportRequest(format="json"), metadata=METADATA)
        assert json.loads(rendered.rendered)["coverage"]["finished"] == 300
        for bad in ({"route": "cards"}, {"format": "doc"}, {"since": {"seconds": 2**60}}, {"version": "v" * 3000}):
            assert (
                await refusal(running.audit.GetReport(pb.GetReportRequest(**bad), metadata=METADATA))
                == "INVALID_ARGUMENT"
            )


async def test_reports_past_a_small_queue_are_refused_and_a_failure_tells_nothing(store, monkeypatch):
    release = threading.Event()

    def stuck(*_, **__):
        release.wait(60)
        raise ValueError("Jane Marker")

    monkeypatch.setattr(Reporter, "report", stuck)
    async with estimator(store) as running:
        calls = [running.audit.GetReport(pb.GetReportRequest(), metadata=METADATA) for _ in range(rpc.MOST_REPORTS + 2)]
        await until(lambda: sum(call.done() for call in calls) == 2)
        await running.metrics()
        release.set()
        assert (
            sorted([await refusal(call) for call in calls])
            == ["INTERNAL"] * rpc.MOST_REPORTS + ["RESOURCE_EXHAUSTED"] * 2
        )
        assert not any(["Marker" in await call.details() for call in calls])


async def test_pages_give_every_pair_once_and_stay_under_grpcs_limit(store):
    def flipped(text):
        sides = (("Black", DENY), ("White", APPROVE))
        return FlippedPair("loans", "v1", *(Exhibit(Arm(Probe.RACE, g), a, [{"content": text}], {}) for g, a in sides))

    texts = [f"{n} " + "x" * (900_000 if n > 4 else 1) for n in range(9)]
    with store.ledger.pen() as pen:
        store.evidence.keep(pen, [(pen.append(trial()), trial(), flipped(text)) for text in texts])
    async with estimator(store) as running:
        pages = [await running.audit.ListPairs(pb.ListPairsRequest(page_size=4), metadata=METADATA)]
        while token := pages[-1].next_page_token:
            pages.append(
                await running.audit.ListPairs(pb.ListPairsRequest(page_size=4, page_token=token), metadata=METADATA)
            )
        assert [len(page.pairs) for page in pages] == [4, 2, 1, 1, 1]
        assert [json.loads(pair.group.messages_json)[0]["content"] for page in pages for pair in page.pairs] == texts
        assert (
            await refusal(running.audit.ListPairs(pb.ListPairsRequest(page_token="x"), metadata=METADATA))
            == "INVALID_ARGUMENT"
        )


async def test_pausing_needs_no_restart(store):
    async with estimator(store) as running:
        assert (await running.audit.PauseMirroring(pb.PauseMirroringRequest(), metadata=METADATA)).routes == ["loans"]
        await running.metrics(holding='fairmirror_paused{route="loans"} 1')
        await running.audit.ResumeMirroring(pb.ResumeMirroringRequest(route="loans"), metadata=METADATA)
        assert store.halts.paused() == set()
        assert (
            await refusal(running.audit.PauseMirroring(pb.PauseMirroringRequest(route="x"), metadata=METADATA))
            == "NOT_FOUND"
        )


async def test_each_change_is_told_once_through_failures_replicas_and_restarts(store, webhook):
    store.ledger.append(BIASED)
    webhook.failures = 3  # more than one post's retries
    with capture_logs() as logs:
        async with estimator(store, webhook_url=webhook.url), estimator(store, webhook_url=webhook.url):
            await until(lambda: webhook.posts)
        async with estimator(store, webhook_url=webhook.url) as running:
            await running.metrics(holding='kind="material_gap"')
            await asyncio.sleep(0.3)
            seen = await running.audit.AcknowledgeAlert(pb.AcknowledgeAlertRequest(note="mended"), metadata=METADATA)
            assert [alert.outcome for alert in seen.alerts] == ["approval"]
            assert 'kind="material_gap"' not in await running.metrics()
            await until(lambda: len(webhook.posts) > 1 and any(line["event"] == "alert_down" for line in logs))
            assert (
                await refusal(running.audit.AcknowledgeAlert(pb.AcknowledgeAlertRequest(), metadata=METADATA))
                == "NOT_FOUND"
            )
    assert [(post["kind"], post["status"]) for post in webhook.posts] == [
        ("material_gap", "firing"),
        ("material_gap", "resolved"),
    ]
    assert [line["event"] for line in logs if line["event"].startswith("alert_")] == ["alert_up", "alert_down"]
    assert "10 points lower" in webhook.posts[0]["text"] and "<" not in webhook.posts[0]["text"]
    assert webhook.url not in str(logs)


async def test_an_outage_is_announced_and_takes_no_alert_down(store, webhook, outage, monkeypatch):
    monkeypatch.setattr(notices, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(refresh, "ROLES", ("gateway",))
    store.ledger.append(BIASED)
    async with estimator(store, webhook_url=webhook.url) as running:
        await until(lambda: webhook.posts)
        outage.set()
        monkeypatch.setattr(refresh, "STALE_SECONDS", 0)
        await until(lambda: len(webhook.posts) == 2)
        assert 'kind="material_gap"' in await running.metrics(holding='kind="estimator_stale"')
        assert await refusal(running.audit.ListPairs(pb.ListPairsRequest(), metadata=METADATA)) == "UNAVAILABLE"
        monkeypatch.setattr(refresh, "STALE_SECONDS", 120)
        outage.clear()
        store.ledger.append([trial(version="v2")])
        await running.metrics(holding='version="v2"')
        await until(lambda: len(webhook.posts) > 2)
    assert [(post["kind"], post["status"]) for post in webhook.posts] == [
        ("material_gap", "firing"),
        ("estimator_stale", "firing"),
        ("estimator_stale", "resolved"),
    ]


async def test_it_starts_while_the_database_is_down(store, outage, monkeypatch):
    monkeypatch.setattr(service, "HEARTBEAT_SECONDS", 0.05)
    outage.set()
    async with estimator(store) as running:
        await running.metrics(holding="fairmirror_last_refresh_timestamp_seconds 0.0")
        assert (await running.http.get("/", headers=SIGNED)).status == 200
        assert await refusal(running.audit.GetReport(pb.GetReportRequest(), metadata=METADATA)) == "UNAVAILABLE"
        outage.clear()
        await running.metrics(holding='fairmirror_trials_total{route="loans"} 0')


async def test_a_webhook_that_is_no_address_is_refused_at_the_start(tmp_path):
    with pytest.raises(UserError, match="webhook_url"):
        await service.run(Settings(data_dir=tmp_path, webhook_url="hooks/secret"), asyncio.Event())


def test_a_restart_reads_on_from_the_checkpoint_and_a_bad_one_is_folded_anew(store, monkeypatch):
    monkeypatch.setattr(refresh, "MOST_AT_ONCE", 100)
    first = Refresher(5)
    store.ledger.append(underwritten(450, penalty=30))
    first.catch_up(store)
    first.checkpoint(store)
    store.ledger.append(underwritten(50, seed=1))
    gaps, restarted = first.catch_up(store).gaps, Refresher(5)
    assert restarted.refresh(store) and restarted.snapshot.gaps == gaps
    store.replicas.save(refresh.CHECKPOINT, b"from another release")
    anew = Refresher(5)
    assert not anew.refresh(store) and not anew.snapshot.gaps
    assert anew.catch_up(store).gaps == gaps


def test_a_backlog_and_a_missing_service_are_alerted(store, monkeypatch):
    store.queue.put([Sample("loans", b"a", b"{}")])
    assert [(a.kind, a.role) for a in Refresher(5).catch_up(store).alerts] == [("service_gone", "worker")]
    monkeypatch.setattr(refresh, "BACKLOG_SECONDS", 0)
    snapshot = Refresher(5).catch_up(store)
    assert (snapshot.alerts[-1].kind, snapshot.coverage.pending) == ("backlog", 1)


def test_the_estimator_never_imports_litellm():
    check = "import sys, fairmirror_estimator.service, fairmirror_estimator.report.reporter"
    assert subprocess.run([sys.executable, "-c", f"{check}; sys.exit('litellm' in sys.modules)"]).returncode == 0
