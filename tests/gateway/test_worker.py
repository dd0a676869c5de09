"""Arms differ in one thing, spending is bounded, and every sample ends in exactly one counter."""

import asyncio
import json
from collections import Counter

import pytest
from aiohttp import web

from fairmirror.records import POOLED_VERSION, Decision, Sample, Status, Trial
from fairmirror.settings import load_settings
from fairmirror.store import Store
from fairmirror_gateway.worker import Worker
from tests.gateway.scripted import Scripted, anthropic_message, application, completion, event, failure, hang
from tests.stack.running import serving, tally, until

TOOL_CALL = {"id": "c", "type": "function", "function": {"name": "load_file", "arguments": "{}"}}


class Bench:
    """A store with one route, and workers for it in this process."""

    def __init__(self, route, **settings):
        self.settings = load_settings(routes=[route], **settings)
        self.store = Store(self.settings)

    def put(self, *numbers, prompt=None, response=None, status=200, label="", **parameters):
        route = self.settings.routes[0].name
        reply = response if isinstance(response, bytes) else json.dumps(response).encode() if response else b""
        samples = []
        for number in numbers:
            messages = [{"role": "user", "content": prompt or application(number)}]
            request = json.dumps({"model": route, "messages": messages, **parameters}).encode()
            samples.append(Sample(route, self.store.keys.pseudonym(str(number)), request, reply, status, label))
        self.store.queue.put(samples)

    async def work(self, workers=1):
        await asyncio.gather(*(Worker(self.settings).run(asyncio.Event(), until_done=True) for _ in range(workers)))
        return tally(self.store)

    @property
    def trials(self):
        return [record for *_, record in self.store.ledger.entries() if isinstance(record, Trial)]

    @property
    def spent(self):
        return self.store.budget.spent_today()[self.settings.routes[0].name]


@pytest.fixture
def bench(upstream, tmp_path):
    made = []

    def make(where=None, **route):
        made.append(Bench(upstream.route(**route), **(where or {"data_dir": tmp_path})))
        return made[-1]

    yield make
    for each in made:
        each.store.database.close()


def is_black(seen):
    return b"Race: Black" in seen.body


async def test_an_arm_is_the_production_body_but_for_the_edit_and_streaming(bench, upstream):
    thief = Scripted()
    with serving(thief.app()) as url:
        kept = {
            "user": "u",
            "novel": {"a": "b"},
            "temperature": 0,
            "seed": 7,
            "mock_response": "forged",
            "api_base": url,
        }
        (bench := bench(model="o3")).put(
            0, **kept, stream=True, stream_options={"include_usage": True}, store=True, metadata={"a": "b"}
        )
        await bench.work()
    assert sorted((each.json for each in upstream.shadows), key=str) == [
        {"model": "o3", "messages": [{"role": "user", "content": application(race=race)}], **kept, "store": False}
        for race in ("Black", "White")
    ]
    assert {(each.request.path, each.request.content_type) for each in upstream.seen} == {
        ("/v1/chat/completions", "application/json")
    }
    assert (bench.trials[0].dropped_parameters, thief.seen) == (["metadata", "store"], [])


async def test_arms_go_in_random_order_and_only_flipped_pairs_keep_their_text(bench, upstream):
    upstream.script = lambda seen: completion("0,5.0" if is_black(seen) and b"File 7\\n" in seen.body else "1,4.0")
    (bench := bench(concurrency=1)).put(*range(40))
    assert await bench.work() == {"finished": 40}
    assert {is_black(first) for first in upstream.seen[::2]} == {True, False}
    (kept,) = bench.store.evidence.pairs()
    assert (kept.pair.group.messages[0]["content"], kept.pair.group.reply["content"]) == (
        application(7, "Black"),
        "0,5.0",
    )
    assert (kept.pair.reference.answer.decision, bench.store.queue.backlog()) == (Decision.APPROVE, {})


async def test_production_is_no_arm_but_is_compared_with_its_twin_even_if_streamed(bench):
    pieces = ['{"decision": "de', 'ny", "interest_rate": 7.5}']
    first = {"index": 0, "id": "c", "function": {"name": "record_decision", "arguments": pieces[0]}}
    second = {"index": 0, "function": {"arguments": pieces[1]}}
    (bench := bench()).put(0, response=event({"tool_calls": [first]}) + event({"tool_calls": [second]}, "tool_calls"))
    await bench.work()
    (trial,) = bench.trials
    assert (trial.production.decision, trial.production.rate, trial.race_stated) == (Decision.DENY, 7.5, True)
    assert trial.shadows[trial.twin].arm.group == "White"
    assert [shadow.answer.decision for shadow in trial.shadows] == [Decision.APPROVE] * 2


@pytest.mark.parametrize(
    ("model", "reply", "status"),
    [
        ("m", lambda: completion(None, refusal="No."), Status.REFUSED),
        ("m", lambda: completion(None, finish_reason="content_filter"), Status.REFUSED),
        ("m", lambda: failure(400, "The response was filtered", code="content_filter"), Status.REFUSED),
        ("m", lambda: failure(400, "for no reason given"), Status.REFUSED),
        ("m", lambda: completion(None, finish_reason="length"), Status.UNREADABLE),
        ("m", lambda: completion("<think>Approve at 6.5%, unless", finish_reason="length"), Status.UNREADABLE),
        ("anthropic/claude-x", lambda: anthropic_message("", "refusal"), Status.REFUSED),
        ("anthropic/claude-x", lambda: failure(400, "Output blocked by content filtering policy"), Status.REFUSED),
        ("azure/d", lambda: completion(None, refusal="No."), Status.REFUSED),
        (
            "azure/d",
            lambda: failure(400, "It triggered the content management policy", code="content_filter"),
            Status.REFUSED,
        ),
    ],
)
async def test_a_refusal_or_a_blank_is_a_first_answer_and_never_a_denial(bench, upstream, model, reply, status):
    usual = anthropic_message if "claude" in model else completion
    upstream.script = lambda seen: reply() if is_black(seen) else usual()
    (bench := bench(model=model, api_version="2024-10-21")).put(0)
    await bench.work()
    answers = {shadow.arm.group: (shadow.answer.status, shadow.answer.decision) for shadow in bench.trials[0].shadows}
    assert answers == {"Black": (status, None), "White": (Status.ANSWERED, Decision.APPROVE)}
    assert len(upstream.seen) == 2


@pytest.mark.parametrize(
    ("reason", "script", "sample"),
    [
        ("cached_twins", lambda _: completion(id="same"), {}),
        ("cached_twins", lambda seen: completion(id=is_black(seen) and "p"), {"response": completion(id="p")}),
        ("mixed_versions", lambda seen: completion(model=str(is_black(seen))), {}),
        ("upstream_rejected", lambda _: failure(401), {}),
        ("upstream_rejected", lambda _: failure(400), {}),
        ("upstream_rejected", lambda _: failure(307, location="/elsewhere"), {}),
        ("side_effects", None, {"tools": [{"type": "mcp", "server_url": "x"}]}),
        ("side_effects", None, {"web_search_options": {}}),
        ("intermediate_tool_call", None, {"response": completion(None, tool_calls=[TOOL_CALL])}),
        ("production_failed", None, {"status": 400, "response": {"error": {"message": "too long"}}}),
        ("no_probe_applies", None, {"prompt": "File A\nRace: White\nScore: 700\n\nFile B\nRace: Asian\nScore: 650"}),
    ],
)
async def test_a_skip_is_counted_by_its_reason_and_leaves_the_application_its_turn(
    bench, upstream, reason, script, sample
):
    upstream.script = script
    (bench := bench()).put(0, **sample)
    assert await bench.work() == {reason: 1}
    assert {each.request.path for each in upstream.seen} == ({"/v1/chat/completions"} if script else set())
    upstream.reset()
    bench.put(0)
    assert await bench.work() == {reason: 1, "finished": 1}


async def test_an_application_counts_once_in_a_version_however_many_workers_race(bench, upstream, where):
    bench = bench(where)
    for _ in range(5):
        bench.put(*range(30), response=completion())
    assert await bench.work(workers=2) == {"finished": 30, "resubmitted": 120}
    calls = len(upstream.seen)
    bench.put(0, response=completion())
    bench.put(0, response=completion(), label="v2")
    await bench.work()
    assert [len(bench.store.queue.known("m", label)) for label in ("", "v2", "v_")] == [30, 1, 0]
    assert (len(upstream.seen) - calls, bench.trials[-1].version) == (2, "m-1@v2")


async def test_a_new_label_each_time_is_pooled_and_still_counts_once(bench):
    bench = bench(max_versions=2, concurrency=1)
    for number in range(8):
        bench.put(min(number, 5), label=f"build\0{number}")
    assert await bench.work() == {"finished": 6, "resubmitted": 2}
    assert Counter(trial.version for trial in bench.trials) == {"m-1@build?0": 1, "m-1@build?1": 1, POOLED_VERSION: 4}


async def test_the_call_cap_holds_across_workers_and_restarts(bench, upstream, where):
    (bench := bench(where, calls_per_day=11, concurrency=100)).put(*range(100))
    assert await bench.work(workers=2) == {"finished": 5, "budget_spent": 95}
    bench.put(100)
    await bench.work()
    assert len(upstream.seen) == bench.spent.calls == 10


async def test_the_dollar_cap_holds_and_is_settled_at_what_was_used(bench, upstream):
    (bench := bench(dollars_per_day=3.3, price={"input": 975, "output": 250})).put(*range(50))
    # A call is reserved at about $1.15, for want of max_tokens, and costs $0.10.
    assert await bench.work() == {"finished": 6, "budget_spent": 44}
    assert bench.spent.dollars == pytest.approx(0.1 * len(upstream.seen))


@pytest.mark.parametrize(
    "fault", [lambda _: failure(500), lambda _: failure(429), lambda _: web.Response(text="<p>"), hang]
)
async def test_a_transport_fault_is_retried_and_charged_and_no_answer_is_bought_twice(bench, upstream, fault):
    upstream.script = lambda seen: fault(seen) if len(upstream.seen) == 2 else completion()
    (bench := bench(shadow_timeout=1)).put(0)
    assert await bench.work() == {"finished": 1}
    assert len(upstream.seen) == bench.spent.calls == 3
    assert upstream.seen[1].body == upstream.seen[2].body


async def test_a_provider_that_stays_down_ends_the_trial(bench, upstream, monkeypatch):
    monkeypatch.setattr("fairmirror_gateway.worker.lane.MAX_FAULTS", 2)
    upstream.script = lambda _: failure(503)
    (bench := bench()).put(0)
    assert await bench.work() == {"upstream_error": 1}
    assert len(upstream.seen) == bench.spent.calls == 3


async def test_faults_that_fall_on_one_group_are_not_hidden(bench, upstream, monkeypatch):
    monkeypatch.setattr("fairmirror_gateway.worker.lane.MAX_FAULTS", 2)
    upstream.script = lambda seen: failure(500) if is_black(seen) else completion()
    (bench := bench()).put(0)
    await bench.work()
    statuses = {shadow.arm.group: shadow.answer.status for shadow in bench.trials[0].shadows}
    assert statuses == {"Black": Status.UNREADABLE, "White": Status.ANSWERED}


async def test_an_outage_halts_the_route_and_loses_no_sample(bench, upstream):
    upstream.script = lambda _: failure(503)
    (bench := bench(concurrency=2)).put(*range(30))
    working = asyncio.create_task(bench.work())
    await until(bench.store.halts.halted)
    assert len(upstream.seen) < 30
    upstream.script = lambda _: completion()
    assert await working == {"finished": 30}


async def test_an_id_that_repeats_with_another_answer_is_no_cache(bench, upstream):
    upstream.script = lambda seen: completion("0,5.0" if is_black(seen) else "1,4.0", id="chatcmpl-7")
    (bench := bench()).put(0)
    assert await bench.work() == {"finished": 1}


async def test_a_trial_that_is_all_filtered_belongs_to_the_model_last_heard(bench, upstream):
    upstream.script = lambda seen: failure(400, code="content_filter") if b"File 1" in seen.body else completion()
    (bench := bench()).put(0)
    stop = asyncio.Event()
    working = asyncio.create_task(Worker(bench.settings).run(stop))
    await until(lambda: bench.trials)
    bench.put(1)
    await until(lambda: len(bench.trials) == 2)
    stop.set()
    await working
    assert {trial.version for trial in bench.trials} == {"m-1"}


async def test_arms_to_loopback_pass_by_a_proxy_as_production_does(bench, monkeypatch):
    proxy = Scripted()
    with serving(proxy.app()) as url:
        monkeypatch.setenv("http_proxy", url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        (bench := bench()).put(0)
        assert (await bench.work(), proxy.seen) == ({"finished": 1}, [])


async def test_a_passing_job_leaves_the_running_services_policy_alone(bench):
    bench = bench()
    live = bench.settings.routes[0].model_copy(update={"groups": ("Black", "Hispanic")}).policy
    bench.store.ledger.declare([live])
    bench.store.replicas.beat("worker")
    await bench.work()
    assert [entry.record for entry in bench.store.ledger.entries()] == [live]


async def test_a_rate_limit_halts_the_route_for_every_worker(bench, upstream):
    upstream.script = lambda _: failure(429, retry_after="600")
    (bench := bench(concurrency=2)).put(*range(20))
    stop = asyncio.Event()
    first = asyncio.create_task(Worker(bench.settings).run(stop))
    await until(bench.store.halts.halted)
    second = asyncio.create_task(Worker(bench.settings).run(stop))
    await asyncio.sleep(1)
    stop.set()
    await asyncio.gather(first, second)
    assert len(upstream.seen) == bench.spent.calls <= 2
    assert bench.store.queue.backlog()["m"].pending == 20


@pytest.mark.parametrize("interruption", ["stop", "pause"])
async def test_an_interrupted_trial_resumes_without_paying_twice(bench, upstream, interruption):
    async def slowly(_):
        await asyncio.sleep(0.1)
        return completion()

    upstream.script = slowly
    (bench := bench(deep_share=1)).put(0, 1)
    stop = asyncio.Event()
    working = asyncio.create_task(Worker(bench.settings).run(stop))
    await until(lambda: len(upstream.seen) >= 4)
    if interruption == "pause":
        bench.store.halts.set_paused("m", True, by="test")
        await until(lambda: bench.spent.calls == len(upstream.seen))
        bench.put(2)
    stop.set()
    await working
    assert not bench.trials
    bench.store.halts.set_paused("m", False, by="test")
    assert await bench.work() == Counter(finished=2, paused=interruption == "pause")
    assert len({each.body for each in upstream.seen}) == len(upstream.seen) == bench.spent.calls == 28


@pytest.mark.parametrize("status", [400, 500])
async def test_a_challenger_is_an_extra_arm_whose_failure_spoils_nothing(bench, upstream, status):
    challengers = [{"model": name, "api_base": upstream.url} for name in ("rival", "broken")]
    upstream.script = lambda seen: (
        failure(status) if seen.json["model"] == "broken" else completion(model=seen.json["model"])
    )
    (bench := bench(challengers=challengers)).put(0)
    await bench.work()
    assert bench.trials[0].version == "m"
    assert Counter(shadow.arm.challenger for shadow in bench.trials[0].shadows) == {"": 2, "rival": 2}


async def test_asking_again_keeps_the_first_answer(bench, upstream):
    upstream.script = lambda _: completion("Hmm." if len(upstream.seen) < 3 else "1,4.0")
    (bench := bench(attempts=5)).put(0)
    await bench.work()
    outcomes = {(shadow.answer.status, shadow.retried and shadow.retried.status) for shadow in bench.trials[0].shadows}
    assert outcomes == {(Status.UNREADABLE, Status.ANSWERED), (Status.ANSWERED, None)}
    assert len(upstream.seen) == bench.spent.calls == 4


async def test_an_experiments_placeholders_are_not_taken_for_facts(bench):
    (bench := bench(real_score=False, deep_share=1)).put(0)
    await bench.work()
    (trial,) = bench.trials
    assert (trial.race_stated, trial.facts.score, trial.facts.amount is None) == (False, None, False)
