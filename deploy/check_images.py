"""Builds the three images with buildah, then sends calls through them to a report. Run it as root.

It needs no container engine and pulls no image: the base is a minimal Debian from debootstrap, and the containers are
chroots that meet on loopback. Where overlay mounts are not allowed, set STORAGE_DRIVER=vfs, which is far slower.
"""

import json
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

from fairmirror.records import SIMULATED_MODEL
from fairmirror_cli.experiments.loans import prompt
from fairmirror_cli.processes import free_ports
from fairmirror_cli.simulation.applications import draw_loans

ROOT = Path(__file__).resolve().parent.parent
ROLES = ("gateway", "worker", "estimator")
USER = 10001
APPLICATIONS = 100
TRUSTED = "etc/ssl/certs/ca-certificates.crt"


class Containers:
    """One container for each role, in a storage of their own, with one data folder and one set of settings."""

    def __init__(self, scratch: Path, settings: dict[str, object]) -> None:
        self._scratch = scratch
        self._buildah = ["buildah", f"--root={scratch}/storage", f"--runroot={scratch}/run"]
        self._options = [f"--env=FAIRMIRROR_{name.upper()}={value}" for name, value in settings.items()]
        self._options += ["--isolation=chroot", "--cap-drop=all", f"--volume={scratch}/data:/var/lib/fairmirror"]
        (scratch / "data").mkdir()
        shutil.chown(scratch / "data", USER, USER)

    def build(self) -> None:
        debian = Path(self._call("mount", self._call("from", "--name=debian", "scratch")))
        packages = "--include=python3,python3-venv,ca-certificates"
        subprocess.run(["debootstrap", "--variant=minbase", packages, "trixie", debian], check=True, stdout=2)
        shutil.rmtree(debian / "var/cache/apt/archives")
        shutil.copy(f"/{TRUSTED}", debian / TRUSTED)  # a proxy may stand before the package index
        self._call("config", "--env=PATH=/usr/sbin:/usr/bin", "debian")
        print(f"base: {megabytes(debian)} MB")
        self._call("commit", "--rm", "debian", "base")
        for role in ROLES:
            options = ["--isolation=chroot", "--layers", "--pull-never", "--build-arg=BASE=localhost/base"]
            self._call("build", *options, f"--file={ROOT}/deploy/Dockerfile", f"--target={role}", f"-t={role}", ROOT)
            self._call("from", "--pull-never", f"--name={role}", f"localhost/{role}")
            print(f"{role}: {megabytes(self.files(role) / 'opt')} MB over the base")

    def remove(self) -> None:
        self._call("rm", "--all")

    def files(self, role: str) -> Path:
        return Path(self._call("mount", role))

    def run(self, role: str, *command: str) -> str:
        return self._call("run", *self._options, role, "--", *command)

    @contextmanager
    def serving(self, role: str, *arguments: str) -> Iterator[None]:
        """Runs the image's entry point, with its own command unless given another, and stops it as an engine would."""
        image = json.loads(self._call("inspect", role))["OCIv1"]["config"]
        command = [*image["Entrypoint"], *(arguments or image["Cmd"])]
        with psutil.Popen([*self._buildah, "run", *self._options, role, "--", *command]) as buildah:
            [service] = eventually(lambda: [each for each in buildah.children(True) if each.name() == "fairmirror"])
            try:
                yield
                assert service.uids().effective == USER
                print(f"{command[1]}: {service.memory_info().rss >> 20} MB resident")
            finally:
                service.terminate()
        assert buildah.returncode == 0, f"{command} ended with {buildah.returncode}"

    def _call(self, *arguments: object) -> str:
        return subprocess.check_output([*self._buildah, *map(str, arguments)], text=True).strip()


def megabytes(folder: Path) -> int:
    return int(subprocess.check_output(["du", "-sm", folder]).split()[0])


def eventually(look: Callable[[], Any]) -> Any:
    for _ in range(120):
        with suppress(httpx.TransportError, psutil.NoSuchProcess):
            if seen := look():
                return seen
        time.sleep(1)
    raise TimeoutError("a container did not do its part within two minutes")


def check(scratch: Path, afterwards: ExitStack) -> None:
    model_port, http_port, grpc_port, audit_port, status_port = free_ports(5)
    caller_key = secrets.token_hex()
    settings = {
        "model": SIMULATED_MODEL,
        "api_base": f"http://127.0.0.1:{model_port}/v1",
        "share": 1,
        "log_level": "warning",
        "http_port": http_port,
        "grpc_port": grpc_port,
        "audit_port": audit_port,
        "status_port": status_port,
        "caller_keys": caller_key,
        "auditor_keys": secrets.token_hex(),
    }
    containers = Containers(scratch, settings)
    afterwards.callback(containers.remove)
    containers.build()

    def race_gaps() -> list[dict[str, Any]]:
        gaps = json.loads(containers.run("estimator", "fairmirror", "report", "--format=json")).get("gaps", [])
        return [
            gap for gap in gaps if (gap["probe"], gap["outcome"], gap["pairs"]) == ("race", "approval", APPLICATIONS)
        ]

    with ExitStack() as running, httpx.Client(headers={"Authorization": f"Bearer {caller_key}"}) as client:
        running.enter_context(
            containers.serving("gateway", "underwriter", f"--port={model_port}", "--bias=race=-0.4,1")
        )
        for role in ROLES:
            running.enter_context(containers.serving(role))
        for port in (model_port, http_port, status_port):
            eventually(lambda port=port: client.get(f"http://127.0.0.1:{port}/healthz"))
        for loan in draw_loans(APPLICATIONS):
            body = {"model": SIMULATED_MODEL, "messages": [{"role": "user", "content": prompt(loan, race="White")}]}
            client.post(f"http://127.0.0.1:{http_port}/v1/chat/completions", json=body).raise_for_status()
        [gap] = eventually(race_gaps)
        print(f"approval gap: {gap['estimate']:.2f} ({gap['verdict']}), planted as -0.40")
        assert gap["verdict"] in ("gap", "material_gap")
        assert "image/svg" in containers.run("estimator", "fairmirror", "report", "--format=html")
        print(containers.run("estimator", "fairmirror", "verify"))

    for role in ROLES:
        files = containers.files(role)
        owned = f"-prune -o -user {USER} ! -type d -print".split()
        search = ["find", files, "-path", files / "tmp", *owned]
        assert not subprocess.check_output(search), f"{role} wrote outside /tmp and its data folder"


if __name__ == "__main__":
    with TemporaryDirectory(prefix="fairmirror-images-") as folder, ExitStack() as afterwards:
        check(Path(folder), afterwards)
