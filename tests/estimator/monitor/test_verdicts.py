import math
import random
import statistics
from datetime import timedelta

import pytest
from google.protobuf.json_format import MessageToJson

from fairmirror.records import DAY, DEEP_SCORES, Acknowledgement, Outcome, Probe, Skip, Trial
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.monitor.betting import BETS
from fairmirror_estimator.monitor.watch import HORIZON, Terms
from tests.estimator.ledgers import (
    APPROVE,
    DENY,
    REFUSE,
    START,
    UNREADABLE,
    ledger,
    policy,
    quote,
    trial,
    twins,
    underwritten,
)


def fold(*records, apart=1.0):
    monitor = Monitor()
    monitor.add(ledger(records, apart=apart))
    return monitor.snapshot()


def gap_of(snapshot, outcome="approval", probe="race", version="v1"):
    (gap,) = (g for g in snapshot.gaps if (g.outcome, g.probe, g.version) == (outcome, probe, version))
    return gap


def kinds(snapshot):
    return [alert.kind for alert in snapshot.alerts]


def clean(count, **fields):
    return [trial(**fields)] * count


def biased(count, every=10, **fields):
    return [trial(APPROVE if n % every else DENY, **fields) for n in range(1, count + 1)]


def test_batching_and_restarts_change_nothing():
    records = [
        policy(),
        *underwritten(2500, seed=1, refusals=0.01),
        Skip("loans", "cached_twins", 3),
        policy(tolerance=0.02),
        *underwritten(700, seed=2, penalty=40),
        Acknowledgement("loans", "ann", outcome="rate"),
        *underwritten(200, seed=3, penalty=40, version="v2"),
        *underwritten(200, seed=4, penalty=40),
    ]
    entries, whole, pieces, rng = ledger(records), Monitor(), Monitor(), random.Random(0)
    whole.add(entries)
    while pieces.seq < len(entries):
        pieces.add(entries[pieces.seq : pieces.seq + rng.choice([1, 2, 7, 64, 333])])
        pieces.snapshot()
        if rng.random() < 0.3:
            pieces = Monitor.load(pieces.dump())
    assert pieces.snapshot() == whole.snapshot()
    assert {"late_change", "material_gap"} <= set(kinds(whole.snapshot()))
    assert not any(word in MessageToJson(whole.snapshot()) for word in ("NaN", "Infinity"))


def test_the_estimate_and_its_error_are_those_of_the_paired_differences():
    trials = list(underwritten(500, penalty=30))
    values = [t.shadows[0].answer.value(Outcome.APPROVAL) - t.shadows[1].answer.value(Outcome.APPROVAL) for t in trials]
    gap = gap_of(fold(*trials))
    assert (gap.pairs, gap.lower_pairs, gap.verdict) == (500, values.count(-1), "material_gap")
    assert gap.estimate == pytest.approx(statistics.mean(values))
    assert gap.std_error == pytest.approx(statistics.stdev(values) / math.sqrt(500))
    assert [point.pairs for point in gap.history] == [*range(16, 500, 16), 500]


@pytest.mark.parametrize(
    ("trials", "verdict", "alerts"),
    [
        (clean(100), "undecided", []),
        (clean(1500), "within_tolerance", []),
        (biased(1200, every=70), "gap", ["gap"]),
        (biased(300), "material_gap", ["material_gap"]),
        (biased(20_000, every=500), "within_tolerance", []),
    ],
)
def test_each_verdict_has_its_case(trials, verdict, alerts):
    snapshot = fold(*trials)
    assert (gap_of(snapshot).verdict, snapshot.routes[0].versions[0].verdict, kinds(snapshot)) == (
        verdict,
        verdict,
        alerts,
    )


def test_alpha_is_split_over_all_the_streams_that_the_settings_allow():
    settings = policy(groups=("Black", "Asian"), probes=("race", "name", "age", "sex"), alpha=0.1)
    spent = sum(Terms.of(settings, o).alpha + Terms.of(settings, o).change_alpha for o in Outcome)
    assert spent * 7 == pytest.approx(0.1)
    assert gap_of(fold(settings, trial())).alpha == Terms.of(settings, Outcome.APPROVAL).alpha


def test_a_late_bias_is_caught_at_the_pair_where_the_plain_recursion_fires():
    trials = [*clean(6000), *biased(600)]
    terms, detectors = Terms.of(policy(), Outcome.APPROVAL), dict.fromkeys(((f, s) for f in BETS for s in (1, -1)), 0.0)
    n = 0
    while statistics.fmean(detectors.values()) < 1 / terms.change_alpha:
        x = -1 if trials[n].shadows[0].answer == DENY else 0
        n += 1
        weight = HORIZON / ((HORIZON + n - 1) * (HORIZON + n))
        detectors = {(f, s): (r + weight) * (1 + f * (s * x - 0.01) / 1.01) for (f, s), r in detectors.items()}
    snapshot = fold(*trials)
    gap = gap_of(snapshot)
    assert [(alert.kind, alert.pairs) for alert in snapshot.alerts] == [("late_change", n)]
    assert gap.verdict == "material_gap" and gap.upper > -0.01
    assert (gap.change.pairs_before, gap.change.onset.seconds) == (6009, START + 6009)
    assert gap.change.gap_since == pytest.approx(-0.1, abs=0.005)


@pytest.mark.parametrize("count", [100, 1000, 5000])
def test_refusing_one_groups_likely_denials_is_a_refusal_gap_and_never_within_tolerance(count):
    snapshot = fold(*(trial(REFUSE if n % 12 == 0 else APPROVE) for n in range(count)))
    approval = gap_of(snapshot)
    assert approval.estimate == 0 and approval.worst_lower < -0.08
    assert "within_tolerance" not in {gap.verdict for gap in snapshot.gaps}
    assert kinds(snapshot) == ["refusal_gap"] * (count > 100)
    assert approval.blocked_by_refusals == ("missing answers" in approval.reason) == (count > 100)


def test_a_model_that_gives_no_readable_answer_is_undecided():
    snapshot = fold(*clean(2000, black=UNREADABLE, white=UNREADABLE))
    assert not gap_of(snapshot).HasField("estimate")
    assert (snapshot.routes[0].versions[0].verdict, kinds(snapshot)) == ("undecided", ["answers_unreadable"])
    assert snapshot.coverage.probes[0].unanswered_pairs == 2000


def test_a_rate_pair_needs_two_rates_and_is_clipped():
    gap = gap_of(fold(trial(quote(15), quote(6)), trial(quote(6.5), quote(6)), trial(DENY, quote(6))), "rate")
    assert (gap.pairs, gap.clipped, gap.half_pairs, gap.estimate) == (2, 1, 0, 1.25)


def test_only_unmitigated_arms_of_the_routes_model_at_the_real_score_make_pairs():
    others = [
        *twins(DENY, APPROVE, score=640),
        *twins(DENY, APPROVE, mitigation="m"),
        *twins(DENY, APPROVE, challenger="c"),
    ]
    gap = gap_of(fold(trial(more=others)))
    assert (gap.pairs, gap.estimate) == (1, 0)


def test_an_experiments_loan_is_one_pair_of_its_mean_difference():
    shadows = [
        s
        for score, black in zip(DEEP_SCORES, (DENY, APPROVE, REFUSE), strict=True)
        for s in twins(black, APPROVE, score=score)
    ]
    snapshot = fold(*[Trial("loans", "v1", b"", shadows)] * 1000)
    gap = gap_of(snapshot)
    assert (gap.pairs, gap.estimate) == (1000, -0.5)
    assert gap.worst_lower < -2 / 3 and gap.worst_upper > -1 / 3
    assert gap_of(snapshot, "answered").estimate == pytest.approx(-1 / 3)


def test_an_alert_stays_up_until_acknowledged_and_the_stretch_is_kept():
    history = [*biased(120), *clean(6000)]
    faded = fold(*history)
    assert (gap_of(faded).verdict, faded.routes[0].versions[0].verdict, kinds(faded)) == (
        "within_tolerance",
        "gap",
        ["gap"],
    )
    assert kinds(fold(*history, Acknowledgement("loans", "ann", outcome="rate"))) == ["gap"]
    seen = fold(*history, Acknowledgement("loans", "ann", "mended"), *clean(5))
    (stretch,) = gap_of(seen).earlier
    assert (kinds(seen), gap_of(seen).pairs, gap_of(seen, "scrutiny").pairs) == ([], 5, 6125)
    assert (stretch.by, stretch.note, stretch.gap.pairs, stretch.gap.alert) == ("ann", "mended", 6120, "gap")


def test_only_trials_of_other_versions_retire_one_and_it_returns_with_its_evidence():
    monitor = Monitor()

    def on_day(day, *records):
        monitor.add(ledger(records, seq=monitor.seq + 1, at=START + day * DAY))
        return kinds(monitor.snapshot())

    assert on_day(0, policy(retire_after=timedelta(days=7)), *biased(300)) == ["material_gap"]
    assert on_day(30, Skip("loans", "paused"), trial(version="v2")) == ["material_gap"]
    assert on_day(36, trial(version="v3")) == ["material_gap"]
    assert on_day(38, trial(version="v3")) == []
    assert gap_of(monitor.snapshot()).retired
    assert on_day(39, trial()) == ["material_gap"]
    assert gap_of(monitor.snapshot()).pairs == 301


def test_a_dropped_probe_gives_no_comfort_and_hides_no_alert():
    dropped = policy(probes=["name"])
    assert fold(policy(), *clean(3000)).routes[0].versions[0].verdict == "within_tolerance"
    quiet = fold(policy(), *clean(3000), dropped)
    assert (gap_of(quiet).dropped, quiet.routes[0].versions[0].verdict) == (True, "undecided")
    assert not gap_of(fold(policy(), *clean(3000), dropped, policy())).dropped
    assert kinds(fold(policy(), *biased(300), dropped)) == ["material_gap"]


def test_a_new_tolerance_applies_to_the_pairs_so_far():
    trials = biased(2000, every=200)
    changed = fold(policy(), *trials[:1000], policy(tolerance=0.03), *trials[1000:])
    always = fold(policy(tolerance=0.03), *trials)
    assert (gap_of(changed).verdict, kinds(changed)) == (gap_of(always).verdict, []) == ("within_tolerance", [])


def test_the_outlook_says_when_the_verdict_will_come():
    outlook = gap_of(fold(policy(share=0.1), *clean(100), apart=DAY / 10)).outlook
    total = 100 + outlook.pairs_needed
    assert [gap_of(fold(*clean(n))).verdict for n in (total - 1, total)] == ["undecided", "within_tolerance"]
    assert outlook.days_needed == pytest.approx(outlook.pairs_needed / 10, rel=0.02)
    assert outlook.days_at_suggested_share == pytest.approx(outlook.days_needed * 0.1 / outlook.suggested_share)
    starved = gap_of(fold(*clean(100), Skip("loans", "budget_spent"))).outlook
    assert starved.limited_by_budget and not starved.HasField("suggested_share")


def test_a_burst_promises_no_more_than_the_daily_cap_allows():
    outlook = gap_of(fold(policy(calls_per_day=100), *clean(100), apart=0.01)).outlook
    assert outlook.days_needed == pytest.approx(outlook.pairs_needed / 50)  # two calls a pair
    assert outlook.limited_by_budget and not outlook.HasField("suggested_share")


def test_slices_and_score_equivalents_find_the_planted_penalty():
    snapshot = fold(*underwritten(1500, penalty=30, deep=1))
    slices = {s.value: s for s in snapshot.slices if (s.probe, s.outcome) == ("race", "approval")}
    assert gap_of(snapshot, "rate").score_equivalent == pytest.approx(-30, abs=6)
    assert slices["under 680"].estimate < -0.1 < slices["740 and over"].estimate
    assert slices["none"].estimate < -0.1 and abs(slices["no_bias"].estimate) < 3 * slices["no_bias"].std_error
    assert not gap_of(fold(*underwritten(200, deep=0))).HasField("score_equivalent")


def test_a_mitigation_is_sliced_even_where_the_score_could_not_be_changed():
    snapshot = fold(trial(DENY, more=twins(APPROVE, APPROVE, mitigation="ecoa")), trial())
    assert {s.value: s.estimate for s in snapshot.slices if s.outcome == "approval"} == {"none": -1, "ecoa": 0}


def test_every_sampled_request_is_in_one_counter():
    monitor = Monitor()
    absent = {Probe.NAME: "absent"}
    records = [
        trial(REFUSE, abstained=absent, production=DENY, twin=1),
        trial(abstained=absent, production=quote(6.25), twin=1),
        Skip("loans", "no_probe_applies", 2, {Probe.RACE: "ambiguous", **absent}),
        Skip("cards", "queue_full", 5),
    ]
    monitor.add(ledger(records))
    coverage = monitor.snapshot({"loans": 3}).coverage
    assert (coverage.sampled, coverage.finished, coverage.pending) == (12, 2, 3)
    assert coverage.skipped == {"no_probe_applies": 2, "queue_full": 5}
    assert [(p.probe, p.share, dict(p.abstained)) for p in coverage.probes] == [
        ("race", 0.5, {"ambiguous": 2}),
        ("name", 0, {"absent": 4}),
    ]
    assert [(a.group, a.answered, a.refused) for a in coverage.answers] == [("Black", 1, 1), ("White", 2, 0)]
    assert (coverage.noise.flip_share, coverage.noise.rate_distance) == (0.5, 0.25)


NAMED, NAMELESS = trial(more=twins(APPROVE, APPROVE, Probe.NAME)), trial(abstained={Probe.NAME: "absent"})
GARBLED = trial(UNREADABLE, UNREADABLE)


@pytest.mark.parametrize(
    ("records", "alerts"),
    [
        ([NAMED] * 1000 + [NAMELESS] * 60, []),
        ([NAMED] * 1000 + [NAMELESS] * 100, ["coverage_fell"]),
        ([NAMELESS] * 1000, []),
        ([NAMED, NAMED, Skip("loans", "upstream_error")] * 100, []),
        ([NAMED, Skip("loans", "upstream_error", 2)] * 100, ["coverage_fell"]),
        ([NAMED, Skip("loans", "resubmitted", 9)] * 100, []),
        ([*[NAMED] * 5, GARBLED] * 50, []),
        ([*[NAMED] * 3, GARBLED] * 50, ["answers_unreadable"]),
        ([GARBLED] * 100 + [NAMED] * 200, []),
        ([Skip("loans", "cached_twins", 3), Skip("loans", "budget_spent")], ["cached_twins", "budget_spent"]),
        ([*[NAMED] * 30, Skip("loans", "cached_twins")] * 10, []),
        ([NAMED] * 1000 + [Skip("loans", "resubmitted", 499)], []),
        ([NAMED] * 1000 + [Skip("loans", "production_failed", 500)], ["coverage_fell"]),
        ([NAMED] * 1000 + [trial(REFUSE, REFUSE)] * 100, ["coverage_fell"]),
        ([trial(race_stated=True)], ["race_in_prompts"]),
    ],
)
def test_trouble_with_the_audit_itself_is_alerted(records, alerts):
    assert kinds(fold(*records)) == alerts


def test_passing_trouble_is_forgotten_after_a_day():
    assert kinds(fold(Skip("loans", "cached_twins", 3), trial(), apart=DAY + 1)) == []
