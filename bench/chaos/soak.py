"""Many mixed calls, a tenth of them through LiteLLM, while each process's size is watched."""

import time
from collections import defaultdict

from bench.chaos import books
from bench.chaos.deployments import role_of
from bench.chaos.traffic import Traffic
from bench.claims import Claim

CALLERS = 32
# How to read each, and how much higher its peak may be in the run's last quarter than in its second.
GAUGES = {
    "MB": (lambda process: process.memory_info().rss >> 20, 8),
    "threads": (lambda process: process.num_threads(), 3),
    "descriptors": (lambda process: process.num_fds(), CALLERS),
}


def soak(kind, calls=200_000):
    with kind(anthropic=True, share=0.02, shadow_timeout=60) as deployment:
        deployment.start()
        processes = {process: role_of(process) for process in deployment.processes()}
        peaks = defaultdict(lambda: [0] * 4)
        with Traffic(deployment.doors, callers=CALLERS, pause=0, most=calls, anthropic_every=10) as traffic:
            while (quarter := 4 * traffic.begun // calls) < 4:
                for process in processes:
                    for unit, (read, _) in GAUGES.items():
                        peaks[process, unit][quarter] = max(peaks[process, unit][quarter], read(process))
                time.sleep(0.25)
        yield traffic.unharmed()
        for process, role in processes.items():
            level = all(peaks[process, unit][3] - peaks[process, unit][1] <= most for unit, (_, most) in GAUGES.items())
            figures = ", ".join(f"{peaks[process, unit]} {unit}" for unit in GAUGES)
            yield Claim(level, f"{role} levels off, by each quarter's peak: {figures}")
        yield from books.queue_empties(deployment)
        yield books.counters_add_up(deployment)
        yield books.shadows_are_paid_for(deployment)
        yield books.nothing_leaks(deployment)
        yield books.nothing_crashed(deployment)
