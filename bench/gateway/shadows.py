"""What a shadow call costs: the CPU of mirrored calls, less that of as many unmirrored ones, over the shadows made."""

import time
from statistics import median

from bench.claims import Claim, at_most
from bench.gateway.contenders import MIRRORED, UNMIRRORED, Field
from bench.gateway.fronts import ROUNDS
from tests.stack.running import eventually, metric, tally

SETTLING_SECONDS = 0.3


def shadows(workload):
    with Field(workload) as field:
        stack, upstream = field.stack(), field.upstream
        serve, _ = field.fairmirror(stack, "serve")
        litellm = field.litellm()

        def audited():
            """Until the estimator, too, has done its share. Asking costs it CPU, so it is asked seldom."""
            time.sleep(SETTLING_SECONDS)
            eventually(lambda: not stack.store.queue.backlog(), 600)
            finished = tally(stack.store)["finished"]
            eventually(
                lambda: (
                    time.sleep(1)
                    or metric(stack.http.get(f"{stack.status_url}/metrics").text, "fairmirror_trials_total") == finished
                )
            )

        def shadows_stopped():
            eventually(lambda: upstream.shadows() == (time.sleep(SETTLING_SECONDS) or upstream.shadows()))

        def milliseconds(contender, plain, mirrored, until_done):
            base, before = contender._replace(models=plain).cpu_seconds(), upstream.shadows()
            whole = contender._replace(models=mirrored).cpu_seconds(until_done)
            return 1000 * (whole - base) / (upstream.shadows() - before)

        serve.warmed()
        litellm._replace(models=[*workload.models, MIRRORED]).warmed()
        audited()
        rounds = [
            (
                milliseconds(serve, [UNMIRRORED], workload.models, audited),
                milliseconds(litellm, workload.models, [MIRRORED], shadows_stopped),
            )
            for _ in range(ROUNDS)
        ]
        ends = tally(stack.store)
    ours, theirs = map(median, zip(*rounds, strict=True))
    yield Claim(None, f"CPU ms a shadow call: {ours:.2f} in gateway, worker and estimator, {theirs:.2f} in LiteLLM")
    yield Claim(ends.keys() == {"finished"}, f"every sample became a trial: {dict(ends)}")
    yield at_most(ours / theirs, 1, "ours over LiteLLM's silent_model")
