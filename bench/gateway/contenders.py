"""fairmirror and its peers, each as it would be deployed. Peers are installed apart, under .tools/."""

import json
import os
import subprocess
import tempfile
import venv
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.gateway.load import CALLER_KEY, over_grpc, over_http, send
from bench.gateway.processes import cpu_seconds, listening
from bench.gateway.upstream import instant_upstream
from fairmirror_cli.processes import free_ports
from tests.gateway.scripted import KEYS, PRODUCTION_KEY, SHADOW_KEY
from tests.postgres import Postgres
from tests.stack.running import Stack

TOOLS = Path(__file__).parents[2] / ".tools"
PEERS = {"litellm": ["litellm[proxy]==1.108.22", "prometheus-client"], "tensorzero": ["tensorzero==2026.6.0"]}
UNMIRRORED, MIRRORED = "unmirrored", "mirrored"
CONCURRENCY = 16

# Otherwise LiteLLM fetches each of these lists when it starts.
LITELLM_LISTS = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
OFFLINE = {f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_LISTS} | {"LITELLM_MODE": "PRODUCTION"}

TENSORZERO_CONFIG = """
[gateway]
disable_pseudonymous_usage_analytics = true
observability.enabled = false
"""
TENSORZERO_MODEL = """
[models.{name}]
routing = ["upstream"]
providers.upstream = {{ type = "openai", model_name = "{name}", api_base = "{url}", api_key_location = "none" }}
"""
TENSORZERO_PROGRAM = """
import pathlib, signal, tensorzero
gateway = tensorzero._start_http_gateway(
    config_file="tensorzero.toml", clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False
)
pathlib.Path("port").write_text(gateway.base_url.split(":")[2].split("/")[0])
signal.pause()
"""


class Contender(NamedTuple):
    process: psutil.Process | None
    connect: Callable
    models: list[str]
    calls: int  # in a round: enough for the CPU clock's 10 ms ticks not to matter

    def send(self, concurrency):
        return send(self.connect, self.models, self.calls, concurrency)

    def warmed(self):
        self._replace(calls=self.calls // 4).send(CONCURRENCY)
        return self

    def cpu_seconds(self, until_done=lambda: None):
        """For a round."""
        before = cpu_seconds(self.process)
        self.send(CONCURRENCY)
        until_done()
        return cpu_seconds(self.process) - before


def installed(peer):
    """The folder of the peer's programs."""
    folder, wanted = TOOLS / peer, " ".join(PEERS[peer])
    receipt = folder / "installed"
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"  installing {wanted}", flush=True)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *PEERS[peer]], check=True)
        receipt.write_text(wanted)
    return folder / "bin"


class Field(ExitStack):
    """One upstream and one workload, for whichever contenders are started. They stop when the `with` ends."""

    def __init__(self, workload):
        super().__init__()
        self._workload = workload
        self._calls = 4000 if workload.prompt_bytes < 10_000 else 1000

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.upstream = self.enter_context(instant_upstream(self.folder))
        return self

    def direct(self):
        return self._over_http(None, self.upstream.port, self._calls)

    def stack(self, url=None):
        keys = {"api_key_env": "TEST_PRODUCTION_KEY", "shadow_key_env": "TEST_SHADOW_KEY"}
        route = {"api_base": url or self.upstream.url, "calls_per_day": 10**9, **keys}
        routes = [route | {"model": name, "share": 0.1} for name in self._workload.models]
        routes.append(route | {"model": UNMIRRORED, "share": 0})
        database = {"database_url": self.enter_context(Postgres()).new_database()} if self._workload.postgresql else {}
        return self.enter_context(Stack(self.folder, routes, caller_keys=CALLER_KEY, refresh_interval=5, **database))

    def fairmirror(self, stack, role="gateway"):
        """Its HTTP front and its gRPC front."""
        process = psutil.Process(stack.start(role, env=KEYS).process.pid)
        http = self._over_http(process, stack.settings.http_port, self._calls)
        connect = partial(over_grpc, stack.settings.grpc_port, self._workload.prompt)
        return http, http._replace(connect=connect, calls=self._calls // 2)

    def litellm(self):
        def model(name, key=PRODUCTION_KEY, **more):
            parameters = {"model": f"openai/{name}", "api_base": self.upstream.url, "api_key": key, **more}
            return {"model_name": name, "litellm_params": parameters}

        mirror = [model(MIRRORED, silent_model="shadow"), model("shadow", SHADOW_KEY)]
        config = {
            "model_list": [*map(model, self._workload.models), *mirror],
            "general_settings": {"master_key": CALLER_KEY},
            "litellm_settings": {"callbacks": ["prometheus"], "telemetry": False},
        }
        (self.folder / "litellm.yaml").write_text(json.dumps(config))
        [port] = free_ports(1)
        command = [installed("litellm") / "litellm", "--config=litellm.yaml", "--host=127.0.0.1", f"--port={port}"]
        return self._over_http(self._start_peer("litellm", command, lambda: port), port, calls=200)

    def tensorzero(self):
        """Its keys and its logs of calls need databases of their own, so it runs without them, which favours it."""
        models = [TENSORZERO_MODEL.format(name=name, url=self.upstream.url) for name in self._workload.models]
        (self.folder / "tensorzero.toml").write_text(TENSORZERO_CONFIG + "".join(models))
        (port_file := self.folder / "port").touch()
        command = [installed("tensorzero") / "python", "-c", TENSORZERO_PROGRAM]
        process = self._start_peer("tensorzero", command, lambda: int(port_file.read_text() or 0))
        connect = partial(over_http, int(port_file.read_text()), self._workload.prompt, "/openai/v1/chat/completions")
        names = [f"tensorzero::model_name::{name}" for name in self._workload.models]
        return Contender(process, connect, names, self._calls)

    def _start_peer(self, name, command, port):
        env = {"PATH": os.defpath, "HOME": str(self.folder), "TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS": "1"}
        return self.enter_context(listening(command, port, self.folder / f"{name}.log", env | OFFLINE))

    def _over_http(self, process, port, calls):
        return Contender(process, partial(over_http, port, self._workload.prompt), self._workload.models, calls)
