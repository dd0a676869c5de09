import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from sqlalchemy import make_url

from tests.deploy.containers import on_host, output, start
from tests.shared import ROOT

COMPOSE = ROOT / "deploy/compose"
ROLES = ("gateway", "worker", "estimator")


@pytest.fixture(scope="module")
def services():
    return json.loads(output("docker-compose", "config", "--format=json", cwd=COMPOSE))["services"]


def first_use(services, folder, **variables):
    """Runs the `secrets` service on volumes in a folder, and gives each service's mounts."""
    volumes = {each["source"]: folder / each["target"].lstrip("/") for each in services["secrets"]["volumes"]}
    mounts = {}
    for name, service in services.items():
        mounts[name] = {}
        for each in service.get("volumes", ()):
            source = Path(each["source"])
            if each["type"] == "volume":
                source = volumes.get(each["source"], folder / source)
                source.mkdir(parents=True, exist_ok=True)
            assert source.exists()
            mounts[name][each["target"]] = source
    _, script, root = services["secrets"]["entrypoint"]
    output(sys.executable, on_host(script, mounts["secrets"]), folder / root.lstrip("/"), env=variables, umask=0o077)
    return mounts


@pytest.fixture
def mounts(services, tmp_path):
    return first_use(services, tmp_path)


def started(role, services, mounts):
    return start(role, services[role]["environment"], mounts[role])


def secrets_in(folder):
    return {file.relative_to(folder): file.read_text() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("role", ROLES)
def test_a_service_finds_the_database_the_shared_key_and_the_underwriter(role, services, mounts):
    settings, _ = started(role, services, mounts)
    url, postgres = make_url(settings.secret("database_url")), services["postgres"]["environment"]
    assert url.password == on_host(postgres["POSTGRES_PASSWORD_FILE"], mounts["postgres"]).read_text()
    assert url.username == url.database == postgres["POSTGRES_USER"]
    assert mounts[role]["/var/lib/fairmirror"] == mounts["gateway"]["/var/lib/fairmirror"]
    for host in (url.host, settings.route().api_base.host):
        assert services[host]["networks"].keys() & services[role]["networks"].keys()


def test_prometheus_holds_the_key_to_each_target_and_that_key_alone_opens_it(services, mounts):
    config = yaml.safe_load(on_host("/etc/prometheus/prometheus.yml", mounts["prometheus"]).read_text())
    jobs = config["scrape_configs"]
    keys = [on_host(job["authorization"]["credentials_file"], mounts["prometheus"]).read_text() for job in jobs]
    assert len(set(keys)) == 2
    for job, its_key in zip(jobs, keys, strict=True):
        role, port = job["static_configs"][0]["targets"][0].split(":")
        settings, gate = started(role, services, mounts)
        assert int(port) == (settings.http_port if role == "gateway" else settings.status_port)
        assert [key for key in keys if gate.admit(f"Bearer {key}")] == [its_key]


def test_secrets_are_made_once_and_differ_between_installations(services, tmp_path):
    first_use(services, tmp_path / "one")
    made = secrets_in(tmp_path / "one")
    first_use(services, tmp_path / "one")
    first_use(services, tmp_path / "two")
    assert secrets_in(tmp_path / "one") == made
    assert not set(made.values()) & set(secrets_in(tmp_path / "two").values())
    assert all((tmp_path / "one" / file).stat().st_mode & 0o004 for file in made)


def test_grafana_and_alertmanager_find_their_files(services, tmp_path):
    mounts = first_use(services, tmp_path, ALERT_WEBHOOK_URL="https://chat.example.com/hook")
    config = on_host("/etc/alertmanager/alertmanager.yml", mounts["alertmanager"]).read_text()
    webhook = on_host(re.search(r"/run/secrets/\w+", config)[0], mounts["alertmanager"])
    assert webhook.read_text() == "https://chat.example.com/hook"
    grafana = mounts["grafana"]
    assert (
        len(on_host(services["grafana"]["environment"]["GF_SECURITY_ADMIN_PASSWORD__FILE"], grafana).read_text()) > 31
    )
    provider = yaml.safe_load(on_host("/etc/grafana/provisioning/dashboards/fairmirror.yml", grafana).read_text())
    assert any(on_host(provider["providers"][0]["options"]["path"], grafana).glob("*.json"))


def test_only_what_asks_for_a_key_is_published_and_only_on_loopback(services):
    published = {(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())}
    assert published == {(name, "127.0.0.1") for name in ("gateway", "estimator", "grafana")}


def test_every_container_is_confined_and_built_from_a_stage_that_exists(services):
    stages = re.findall(r"^FROM .* AS (\S+)", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE)
    for service in services.values():
        assert service["read_only"]
        assert service["cap_drop"] == ["ALL"]
        assert "image" in service or service["build"]["target"] in stages
