"""How long the everyday commands take from start to finish, beside importing LiteLLM."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

from bench.claims import at_least
from bench.gateway.contenders import OFFLINE
from bench.gateway.load import Workload
from bench.timing import wall_time
from tests.gateway.scripted import completion

ROUNDS = 3
FAIRMIRROR = Path(sys.executable).with_name("fairmirror")
REQUEST = {"messages": [{"role": "user", "content": Workload().prompt}]}
COMMANDS = {
    "import litellm": ([sys.executable, "-c", "import litellm"], None),
    "--help": ([FAIRMIRROR, "--help"], None),
    "preview": ([FAIRMIRROR, "preview", "-"], REQUEST),
    "parse": ([FAIRMIRROR, "parse", "-"], completion("Approved at 6.5%.")),
}


def startup():
    # The first round fills the caches.
    rounds = [{name: _seconds(*command) for name, command in COMMANDS.items()} for _ in range(1 + ROUNDS)][1:]
    seconds = {name: median(each[name] for each in rounds) for name in COMMANDS}
    litellm = seconds.pop("import litellm")
    for name, ours in seconds.items():
        yield at_least(litellm / ours, 4, f"import litellm, {litellm:.2f} s, over {name}, {ours:.2f} s")


def _seconds(command, given):
    run = partial(subprocess.run, env=os.environ | OFFLINE, stdout=subprocess.PIPE, check=True)
    return wall_time(partial(run, command, input=json.dumps(given).encode()))
