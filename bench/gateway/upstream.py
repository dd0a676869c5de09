"""nginx as a model that answers at once, with a new id each time, and counts its shadow calls."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.gateway.processes import listening
from fairmirror_cli.processes import free_ports
from tests.gateway.scripted import SHADOW_KEY, completion

ANSWER = "Approved at a rate of 6.5%."
CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1000; }}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    map $http_authorization $is_shadow {{ "Bearer {shadow_key}" 1; default 0; }}
    log_format tick "";
    access_log shadows tick if=$is_shadow;
    server {{
        listen 127.0.0.1:{port};
        keepalive_requests 100000000;
        default_type application/json;
        return 200 '{answer}';
    }}
}}
"""


class Upstream(NamedTuple):
    port: int
    ticks: Path  # grows by a byte with each shadow call

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def shadows(self):
        return self.ticks.stat().st_size


@contextmanager
def instant_upstream(folder):
    [port] = free_ports(1)
    answer = json.dumps(completion(ANSWER, id="chatcmpl-$request_id"))
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, shadow_key=SHADOW_KEY, answer=answer))
    command = [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with listening(command, lambda: port, folder / "nginx.log"):
        yield Upstream(port, folder / "shadows")
