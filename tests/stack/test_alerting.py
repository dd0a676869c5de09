"""A planted bias, from a gRPC call to a webhook, through real Prometheus and Alertmanager on the files in deploy/."""

import json
import math
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from string import Template

import httpx
from aiohttp import web

from fairmirror.records import SIMULATED_MODEL
from fairmirror_cli.demo.traffic import requests
from fairmirror_cli.processes import free_ports
from fairmirror_cli.simulation.applications import draw_loans
from fairmirror_cli.simulation.behaviour import NO_GAP, Behaviour, Gap
from fairmirror_cli.simulation.underwriter import Underwriter
from tests.shared import ROOT, program
from tests.stack.running import Stack, eventually, is_listening, serving

DEPLOY = ROOT / "deploy"
KEYS = {"caller_key": "a-callers-key-012345", "auditor_key": "an-auditors-key-0123"}


@contextmanager
def running(*command, port):
    with subprocess.Popen([*command, f"--web.listen-address=127.0.0.1:{port}", "--log.level=warn"]) as process:
        try:
            eventually(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None
            yield
        finally:
            process.kill()


def watch(stack, webhook_url):
    """Starts both programs on the shipped files, changed only in addresses, paths and pace. Gives a way to query."""
    prometheus, alertmanager = program("prometheus"), program("alertmanager", "prometheus-alertmanager")
    folder, (prometheus_port, alertmanager_port) = stack.folder, free_ports(2)
    for name, secret in (KEYS | {"webhook_url": webhook_url}).items():
        (folder / name).write_text(secret)
    ports = {"gateway:8080": stack.settings.http_port, "estimator:9464": stack.settings.status_port}
    for file in ("prometheus/prometheus.yml", "prometheus/rules.yml", "alertmanager/alertmanager.yml"):
        text = (DEPLOY / file).read_text().replace("/run/secrets", str(folder))
        for address, port in (ports | {"alertmanager:9093": alertmanager_port}).items():
            text = text.replace(address, f"127.0.0.1:{port}")
        (folder / Path(file).name).write_text(
            re.sub(r"(?m)\b((?:scrape|evaluation|group)_(?:interval|wait)): .*", r"\1: 1s", text)
        )
    flags = f"--config.file={folder}/alertmanager.yml", f"--storage.path={folder}/alerts", "--cluster.listen-address="
    stack.enter_context(running(alertmanager, *flags, port=alertmanager_port))
    flags = (
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/series",
        "--rules.alert.resend-delay=1s",
    )
    stack.enter_context(running(prometheus, *flags, port=prometheus_port))
    client = stack.enter_context(
        httpx.Client(base_url=f"http://127.0.0.1:{prometheus_port}", trust_env=False, timeout=30)
    )

    def query(expression):
        response = client.post("/api/v1/query", data={"query": expression})
        assert response.status_code in (200, 503), response.text  # 503 while it starts
        found = response.json()["data"]["result"] if response.is_success else []
        return [each for each in found if math.isfinite(float(each["value"][1]))]

    return query


def dashboard_queries(**variables):
    for file in (DEPLOY / "grafana/dashboards").iterdir():
        board = json.loads(file.read_text())
        expressions = [target["expr"] for panel in board["panels"] for target in panel.get("targets", ())]
        choices = (re.fullmatch(r"label_values\((.*), \w+\)", each["query"]) for each in board["templating"]["list"])
        for expression in (*expressions, *(choice[1] for choice in choices if choice)):
            yield Template(expression).substitute(variables, __rate_interval="5m")


def test_a_bias_reaches_the_webhook_and_resolves_when_its_version_retires(tmp_path):
    underwriter, notices = Underwriter(Behaviour(race=Gap(0, 1), version="biased")), []

    async def receive(request):
        notices.extend((await request.json())["attachments"])
        return web.Response(text="ok")

    def told(title):
        return [notice["text"] for notice in notices if notice["title"] == title]

    def send(calls):
        for call in calls:
            stack.gateway.Complete(call, metadata=[("authorization", f"Bearer {KEYS['caller_key']}")])

    app = underwriter.app()
    app.router.add_post("/v1/webhook", receive)
    calls = list(requests(draw_loans(72), {"race"}, seed=0))
    with serving(app) as url:
        route = {"model": SIMULATED_MODEL, "api_base": url, "share": 1, "deep_share": 0.4, "retire_after": 1}
        route |= {"price": {"input": 1, "output": 1}, "dollars_per_day": 100}
        with Stack(tmp_path, [route], caller_keys=KEYS["caller_key"], auditor_keys=KEYS["auditor_key"]) as stack:
            stack.start("serve")
            query = watch(stack, f"{url}/webhook")
            send(calls[:5] * 2)
            stack.settled(10)
            eventually(lambda: query("fairmirror_answers_total") and query("fairmirror_gateway_requests_total"))
            send(calls[5:70])
            stack.settled(75)

            (text,) = eventually(lambda: told("[firing] FairmirrorMaterialGap"))
            assert "Black against White, by the race probe: the gap in rate" in text and underwriter.model in text
            queries = list(
                dashboard_queries(route=SIMULATED_MODEL, version=underwriter.model, probe="race", group="Black")
            )
            eventually(lambda: query("fairmirror_trials_total == 70"))
            assert len(queries) > 50 and [each for each in queries if not query(each)] == []

            underwriter.behaviour = replace(underwriter.behaviour, race=NO_GAP, version="mended")
            send(calls[70:71])
            stack.settled(76)
            time.sleep(route["retire_after"])
            assert not told("[resolved] FairmirrorMaterialGap")
            send(calls[71:])
            eventually(lambda: told("[resolved] FairmirrorMaterialGap"))
            assert not query('fairmirror_gap_pairs{version=~".*biased"}')
            assert len(told("[firing] FairmirrorMaterialGap")) == 1
