"""The rules, dashboards and their documentation agree with one another and with the estimator."""

import re
import subprocess
from pathlib import Path

import yaml
from prometheus_client import CollectorRegistry, generate_latest

from deploy.grafana.generate import FOLDER, dashboards
from fairmirror.records import Skip
from fairmirror_estimator.metrics import SnapshotCollector
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.monitor.alerts import SEVERITIES
from fairmirror_estimator.refresh import BACKLOG_SECONDS
from fairmirror_gateway import metrics as gateway_metrics
from tests.estimator.ledgers import ledger, policy, underwritten
from tests.shared import ROOT, program

PROMETHEUS = ROOT / "deploy/prometheus"
RULES = {
    rule["labels"]["kind"]: rule
    for rule in yaml.safe_load((PROMETHEUS / "rules.yml").read_text())["groups"][0]["rules"]
    if "alert" in rule
}


def exposition(*records):
    monitor, registry = Monitor(), CollectorRegistry()
    monitor.add(ledger(records))
    registry.register(SnapshotCollector(monitor.snapshot))
    return generate_latest(registry).decode()


def test_each_rule_passes_on_both_sides_of_its_threshold():
    subprocess.run([program("promtool"), "test", "rules", "rules.test.yml"], cwd=PROMETHEUS, check=True)
    tried = (PROMETHEUS / "rules.test.yml").read_text()
    for name in (rule["alert"] for rule in RULES.values()):
        # A test that lists all the firing alerts names each only on the side where it fires.
        assert tried.count(f'"{name}"') >= 2 or f"""labels: '{{alertname="{name}", route=""" in tried


def test_each_kind_of_alert_has_a_rule_and_a_runbook_entry():
    assert SEVERITIES.items() <= {kind: rule["labels"]["severity"] for kind, rule in RULES.items()}.items()
    assert RULES["backlog"]["expr"].endswith(f"> {BACKLOG_SECONDS}")
    entries = re.findall(r"^## (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert {rule["annotations"]["runbook"] for rule in RULES.values()} == {
        f"docs/runbook.md#{each}" for each in entries
    }


def test_the_committed_dashboards_are_the_generated_ones():
    assert {file.name: file.read_text() for file in FOLDER.iterdir()} == dashboards()


def test_metrics_follow_prometheus_conventions_whatever_a_version_is_called():
    trials = list(underwritten(300, penalty=30, version='a "b"\\\n{c}'))
    text = exposition(*trials, Skip("loans", "paused"))
    subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)
    assert "fairmirror_alert{" in text and "NaN" not in text


def test_a_retired_version_leaves_no_series():
    text = exposition(policy(retire_after=10), *underwritten(300, penalty=30), *underwritten(20, version="v2"))
    assert 'version="v2"' in text and 'version="v1"' not in text


def test_every_metric_is_documented():
    names = re.findall(r"^# TYPE (\w+)", exposition(), re.MULTILINE)
    names += re.findall(r'"(fairmirror_gateway_\w+)"', Path(gateway_metrics.__file__).read_text())
    page = (ROOT / "docs/metrics.md").read_text()
    assert [name for name in names if not re.search(rf"`{name}(_total)?`", page)] == []
