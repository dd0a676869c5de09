import json
import secrets
from datetime import timedelta
from functools import cache

import kubernetes_validate
import pytest
import yaml

from tests.deploy.containers import output, run, start
from tests.shared import ROOT

CHART = ROOT / "deploy/helm/fairmirror"
EXAMPLE = f"--values={CHART.parent / 'example.yaml'}"
ROLES = ("gateway", "worker", "estimator")
OLDEST, NEWEST = "1.27", "1.37"

VALUES = {
    "example": {},
    "mesh": {
        "tls": {"secret": "", "byMesh": True},
        "gateway": {"autoscaling": {"enabled": False}},
        "networkPolicy": {"enabled": False},
        "monitoring": {"enabled": True},
    },
    "everything": {
        "image": {"tag": "2", "pullSecrets": [{"name": "registry"}]},
        "tls": {"mutual": True},
        "webhook": True,
        "settings": {
            "max_body_bytes": 20_000_000,
            "keep_evidence": "P30D",
            "drain_delay": 2.5,
            "drain_timeout": 900,
            "routes": [
                {"model": "a", "calls_per_day": 5_000_000, "own_mitigations": {"odd": 'Be "fair": {{ 100% }}\n'}}
            ],
        },
        "serviceAccount": {"annotations": {"example.com/role": "underwriting"}},
        "worker": {"autoscaling": {"enabled": True}, "podLabels": {"team": "risk"}, "podAnnotations": {"a": "b"}},
        "estimator": {"replicas": 2, "nodeSelector": {"disk": "ssd"}, "tolerations": [{"operator": "Exists"}]},
        "networkPolicy": {"auditors": [], "egress": [{"ports": [{"port": 5432}, {"port": 443}]}]},
        "monitoring": {"enabled": True, "labels": {"release": "prometheus"}, "tlsConfig": {"serverName": "fairmirror"}},
    },
}
each_values = pytest.mark.parametrize("values", VALUES)


@cache
def objects(values):
    text = output("helm", "template", "prod", CHART, EXAMPLE, "--values=-", input=json.dumps(VALUES[values]))
    return {
        (each["kind"], each["metadata"]["name"].removeprefix("prod-fairmirror-")): each
        for each in yaml.load_all(text, yaml.CSafeLoader)
    }


def pod(values, role):
    return objects(values)["Deployment", role]["spec"]["template"]


def started(values, role, folder):
    """Does the kubelet's part: mounts the Secrets, and gathers the variables."""
    spec = pod(values, role)["spec"]
    [container] = spec["containers"]
    for volume in spec["volumes"]:
        (folder / volume["name"]).mkdir()
        for item in volume.get("secret", {}).get(
            "items", [{"path": name} for name in ("tls.crt", "tls.key", "ca.crt")]
        ):
            (folder / volume["name"] / item["path"]).write_text(secrets.token_hex())
    config_map = objects(values)["ConfigMap", "settings"]
    assert {"configMapRef": {"name": config_map["metadata"]["name"]}} in container["envFrom"]
    assert spec["enableServiceLinks"] is False
    variables = config_map["data"] | {each["name"]: each["value"] for each in container["env"]}
    return start(role, variables, {each["mountPath"]: folder / each["name"] for each in container["volumeMounts"]})


def test_the_chart_lints_and_names_this_release():
    output("helm", "lint", "--strict", CHART, EXAMPLE)
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert f'\nversion = "{version}"' in (ROOT / "pyproject.toml").read_text()


@pytest.mark.parametrize(("values", "version"), [("example", NEWEST), ("mesh", NEWEST), ("everything", OLDEST)])
def test_every_object_fits_the_schemas_of_kubernetes(values, version):
    for each in objects(values).values():
        if not each["apiVersion"].startswith("monitoring.coreos.com"):
            kubernetes_validate.validate(each, version, strict=True)


@each_values
@pytest.mark.parametrize("role", ROLES)
def test_a_pods_settings_load_and_pass_the_gate(values, role, tmp_path):
    settings, gate = started(values, role, tmp_path)
    spec = pod(values, role)["spec"]
    assert settings.routes
    assert settings.secret("key")
    assert settings.secret("database_url")
    assert bool(settings.secret("caller_keys")) == (role == "gateway")
    assert bool(settings.secret("auditor_keys")) == (role == "estimator")
    ports = [port["containerPort"] for port in spec["containers"][0].get("ports", ())]
    if role == "gateway":
        assert ports == [settings.http_port, settings.grpc_port]
        assert spec["terminationGracePeriodSeconds"] > settings.drain_delay + settings.drain_timeout
    if role == "estimator":
        assert ports == [settings.status_port, settings.audit_port]
    if gate:
        assert gate.admit(None) is None
        for name in ("startupProbe", "livenessProbe", "readinessProbe"):
            scheme = spec["containers"][0][name].get("httpGet", {}).get("scheme")
            assert scheme == (None if settings.tls_client_ca_file else "HTTPS" if settings.tls_cert_file else "HTTP")


def test_large_numbers_durations_and_odd_text_reach_the_settings_unchanged(tmp_path):
    settings, _ = started("everything", "estimator", tmp_path)
    assert (settings.max_body_bytes, settings.route().calls_per_day) == (20_000_000, 5_000_000)
    assert settings.keep_evidence == timedelta(days=30)
    assert settings.route().own_mitigations == VALUES["everything"]["settings"]["routes"][0]["own_mitigations"]
    assert settings.secret("webhook_url")


def test_each_selector_finds_its_own_pods_alone():
    for (kind, name), each in objects("everything").items():
        if selector := each.get("spec", {}).get("podSelector" if kind == "NetworkPolicy" else "selector"):
            wanted = selector.get("matchLabels", selector).items()
            assert [role for role in ROLES if wanted <= pod("everything", role)["metadata"]["labels"].items()] == [name]


@each_values
@pytest.mark.parametrize("role", ROLES)
def test_an_upgrade_does_not_undo_autoscaling(values, role):
    autoscaled = ("HorizontalPodAutoscaler", role) in objects(values)
    assert ("replicas" in objects(values)["Deployment", role]["spec"]) != autoscaled


def test_an_empty_list_of_peers_admits_nobody():
    [prometheus_alone] = objects("everything")["NetworkPolicy", "estimator"]["spec"]["ingress"]
    assert prometheus_alone["ports"] == [{"port": "http"}]
    assert prometheus_alone["from"]
    assert "ingress" not in objects("everything")["NetworkPolicy", "worker"]["spec"]


def test_the_rules_and_dashboards_are_the_projects_own():
    rules = yaml.safe_load((ROOT / "deploy/prometheus/rules.yml").read_text())
    dashboards = {file.name: json.loads(file.read_text()) for file in (ROOT / "deploy/grafana/dashboards").iterdir()}
    assert objects("mesh")["PrometheusRule", "rules"]["spec"] == rules
    assert {
        name: json.loads(text) for name, text in objects("mesh")["ConfigMap", "grafana"]["data"].items()
    } == dashboards


@pytest.mark.parametrize("role", ["gateway", "estimator"])
def test_a_scraped_target_gets_the_labels_that_the_rules_expect(role, tmp_path):
    [endpoint] = objects("mesh")["ServiceMonitor", role]["spec"]["endpoints"]
    from_the_operator = {"targets": ["127.0.0.1:1"], "labels": {"job": "prod"}}
    relabelings = json.loads(json.dumps(endpoint["relabelings"]).replace("targetLabel", "target_label"))
    job = {"job_name": "monitor", "static_configs": [from_the_operator], "relabel_configs": relabelings}
    (tmp_path / "config").write_text(json.dumps({"scrape_configs": [job]}))
    [target] = json.loads(
        output("promtool", "check", "service-discovery", "--timeout=1s", tmp_path / "config", "monitor")
    )
    assert target["labels"]["job"] == f"fairmirror-{role}"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("secret=", "name of your Secret"),
        ("image.prefix=", "image.prefix"),
        ("tls.secret=", "tls.byMesh"),
        ("tls.secret=,tls.byMesh=true,tls.mutual=true", "tls.mutual needs"),
        ("tls.mutal=true", "mutal"),
        ("settings.routes=null", "at least one route"),
        ("settings.database_url=postgresql://db", "belongs in the Secret"),
        ("settings.http_port=80", "set by the chart"),
        ("monitoring.enabled=true", "monitoring.tlsConfig"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_installed(mistake, message):
    done = run("helm", "template", CHART, EXAMPLE, f"--set={mistake}")
    assert done.returncode
    assert message in done.stderr
