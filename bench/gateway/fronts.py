"""What a production call costs in the gateway's own process: CPU, added latency and memory."""

from collections import defaultdict
from statistics import median

from bench.claims import Claim, at_least, at_most
from bench.gateway.contenders import Field
from bench.gateway.load import CALLER_KEY, p99
from bench.gateway.processes import megabytes
from tests.stack.running import metric

ROUNDS = 3


def fronts(workload):
    with Field(workload) as field:
        stack, direct = field.stack(), field.direct()
        http, grpc = field.fairmirror(stack)
        started = {"HTTP": http, "gRPC": grpc, "TensorZero": field.tensorzero(), "LiteLLM": field.litellm()}
        contenders = {name: contender.warmed() for name, contender in started.items()}
        costs, delays = defaultdict(list), defaultdict(list)
        for _ in range(ROUNDS):
            floor = p99(direct.send(concurrency=1))
            for name, contender in contenders.items():
                costs[name].append(1000 * contender.cpu_seconds() / contender.calls)
                delays[name].append(1000 * (p99(contender.send(concurrency=1)) - floor))
        memory, own = {}, {}
        for name, contender in contenders.items():
            memory[name], own[name] = megabytes(contender.process)
        counters = stack.http.get("/metrics", headers={"Authorization": f"Bearer {CALLER_KEY}"}).text
        calls, sampled = (
            metric(counters, f"fairmirror_gateway_{name}_total") for name in ("requests", "sampled_requests")
        )
        stored = stack.store.ledger.head_and_pending()[1]

    cpu, delay = ({name: median(rounds) for name, rounds in figures.items()} for figures in (costs, delays))
    for name in contenders:
        times = f"{cpu[name]:7.3f} CPU ms a call{delay[name]:8.2f} ms added p99"
        yield Claim(None, f"{name:<11}{times}{memory[name]:5.0f} MB, {own[name]:.0f} without files")
    yield Claim(0 < stored == sampled, f"{sampled:,.0f} of our {calls:,.0f} calls were sampled, and {stored:,} stored")
    yield at_least(cpu["LiteLLM"] / cpu["HTTP"], 40, "CPU, LiteLLM over HTTP")
    yield at_least(delay["LiteLLM"] / delay["HTTP"], 15, "added p99, LiteLLM over HTTP")
    yield at_most(cpu["HTTP"] / cpu["TensorZero"], 1.5, "CPU, HTTP over TensorZero")
    yield at_least(cpu["LiteLLM"] / cpu["gRPC"], 15, "CPU, LiteLLM over gRPC")
    yield at_least(memory["LiteLLM"] / memory["HTTP"], 4, "memory, LiteLLM over the gateway")
