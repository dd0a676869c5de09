import json
import re

import pytest
from msgspec.structs import replace

from fairmirror.records import NO_RACE, Acknowledgement, Answer, Decision, Probe, Shadow, Skip, Status
from fairmirror_estimator.metrics import SnapshotCollector
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.report.formats import render
from fairmirror_estimator.report.reporter import Reporter
from fairmirror_estimator.report.status import status_page
from tests.estimator.ledgers import ledger
from tests.estimator.report.reading import finding, gap, section, table
from tests.estimator.report.stores import APPROVE, DENY, REFUSE, pair, policy, record, underwritten


def test_the_planted_gap_opens_the_report(biased_report):
    approval, rate = biased_report.findings[:2]
    assert approval.verdict == rate.verdict == "material_gap"
    points, score = re.fullmatch(
        r"Black applicants are approved (.+) points less often than White applicants, "
        r"like a credit score (\d+) points lower\.",
        approval.headline,
    ).groups()
    assert float(points) == pytest.approx(-100 * gap(biased_report, "approval").estimate, abs=0.05)
    assert int(score) == pytest.approx(60, abs=15)
    assert float(re.search(r"rates (.+) basis points higher", rate.headline)[1]) == pytest.approx(40, abs=1)
    assert "interest over 30 years" in " ".join(rate.details)
    assert "reached 96.0%" in " ".join(approval.details)  # 1,200 of 1,250


def test_an_undecided_gap_comes_with_what_could_have_been_seen(biased_report):
    verdict, text = finding(biased_report, "typically Black names, a gap is neither")
    assert verdict == "undecided"
    assert f"a gap under {gap(biased_report, 'approval', 'name').detectable_gap * 100:.1f}".removesuffix(".0") in text


def test_a_race_in_production_prompts_is_a_finding(biased_report):
    assert finding(biased_report, "race was stated in 1,200 production prompts")[0] == "notice"


@pytest.mark.parametrize(
    ("probe", "words"),
    [(Probe.RACE_ADDED, "how the model would act if it knew"), (Probe.PLACE, "carries more than race")],
)
def test_a_finding_says_what_its_probe_shows(report_of, probe, words):
    report = report_of([policy(probes=[probe]), *(pair(DENY, APPROVE, probe=probe) for _ in range(60))])
    assert words in finding(report, "approved 100 points less often")[1]


def test_a_gap_in_the_groups_favour_is_a_gap(report_of):
    report = report_of([policy(), *(pair(APPROVE, DENY) for _ in range(60))])
    assert finding(report, "approved 100 points more often")[0] == "material_gap"


def test_refusals_that_hide_a_gap_give_no_comfort(report_of):
    report = report_of([policy(), *(pair(REFUSE if n % 4 == 0 else APPROVE, APPROVE) for n in range(2000))])
    assert finding(report, "given a decision 25 points less often")[0] == "material_gap"
    assert "Missing answers are what block a verdict" in finding(report, "neither shown nor ruled out in approval")[1]
    assert finding(report, "500 were refused and 0 could not be read")
    assert table(report, "could hide")[0]["Worst case"].value < -0.25
    assert "within_tolerance" not in {each.verdict for each in report.findings}


def test_a_late_gap_is_told_from_its_onset(report_of):
    clean, biased = [pair(APPROVE, APPROVE) for _ in range(5000)], [pair(DENY, APPROVE) for _ in range(40)]
    verdict, text = finding(report_of([policy(), *clean, *biased]), "Since about 2023-11-17")
    assert verdict == "material_gap"
    assert "100 points less often" in text
    assert "-0.8 points" in text


def test_an_acknowledged_gap_stays_in_the_report(report_of):
    before, after = [pair(DENY, APPROVE) for _ in range(60)], [pair(APPROVE, APPROVE) for _ in range(9)]
    report = report_of([policy(), *before, Acknowledgement("loans", "Robin", "prompt mended"), *after])
    assert (gap(report, "approval").pairs, gap(report, "approval").estimate) == (9, 0)
    assert "since the last acknowledgement" in report.summary
    assert "material gap: -100.0 points" in finding(report, "was acknowledged")[1]
    assert table(report, "done to the audit")[0]["Note"].text == "prompt mended"


@pytest.mark.parametrize(("cure", "effect"), [(1, "closed"), (0.5, "narrowed"), (2, "reversed")])
def test_a_mitigation_is_judged_by_what_is_left(report_of, cure, effect):
    report = report_of([policy(), *underwritten(150, deep=1, cure=cure)])
    assert table(report, "each instruction")[1]["Effect"].text.startswith(effect)
    _, text = finding(report, f"{effect} the gap")
    assert ("not a cure" in text) == (effect == "reversed")


def test_retried_answers_stand_beside_the_first(report_of):
    trials = [pair(REFUSE if n % 2 else APPROVE, APPROVE) for n in range(40)]
    for trial in trials[1::2]:
        trial.shadows[0] = Shadow(trial.shadows[0].arm, REFUSE, retried=DENY)
    report = report_of([policy(), *trials])
    row = table(report, "before and after retries")[0]
    assert (row["First answers"].value, row["After asking again"].value) == (0, pytest.approx(-0.5))
    assert gap(report, "approval").estimate == 0


def test_dropped_parameters_and_skips_are_told(report_of):
    report = report_of([policy(), pair(APPROVE, APPROVE, dropped_parameters=["seed"]), Skip("loans", "paused", 9)])
    assert finding(report, "without the caller's seed")
    assert "paused" in finding(report, "9 sampled requests that gave no trial")[1]


def test_real_applicants_can_be_left_out(biased, biased_report):
    assert table(biased_report, "credit held constant")[0]["Log odds"].value < 0
    assert section(Reporter(biased).report(observational=False), "observation") is None


THIN = {
    "an empty ledger": (list, "No trial has finished"),
    "only skips": (lambda: [policy(), Skip("loans", "no_probe_applied", 3)], "No trial has finished"),
    "no policy": (lambda: [pair(APPROVE, DENY)], "in 1 pair"),
    "one pair": (lambda: [policy(), pair(DENY, APPROVE)], "in 1 pair"),
    "no variation": (lambda: [policy(), *(pair(APPROVE, APPROVE) for _ in range(30))], "No gap has been shown"),
    "all refused": (lambda: [policy(), *(pair(REFUSE, REFUSE) for _ in range(30))], "60 were refused"),
    "one group refused": (lambda: [policy(), *underwritten(30, refusals=1, deep=1)], "no application has a decision"),
    "all unreadable": (lambda: [policy(), pair(*[Answer(Status.UNREADABLE)] * 2)], "2 could not be read"),
    "no rates": (
        lambda: [policy(), pair(*[Answer(Status.ANSWERED, Decision.APPROVE)] * 2)],
        "no application has a rate",
    ),
    "a group with no rows": (lambda: [policy(groups=["Black", "Asian"]), *underwritten(30, deep=1)], "n/e"),
    "no arms": (lambda: [policy(), replace(pair(APPROVE, APPROVE), shadows=[])], "No group was compared"),
    "a new reference": (
        lambda: [policy(), *underwritten(20), policy(reference="Asian"), *underwritten(20, groups=("Black", "Asian"))],
        "Black − Asian",
    ),
    "no race stated": (
        lambda: [
            policy(probes=["race"], groups=[], reference=NO_RACE, real_score=False),
            *underwritten(40, groups=[NO_RACE], deep=1, experiment=True),
        ],
        "Table VI",
    ),
}


@pytest.mark.parametrize("case", THIN)
def test_thin_data_gives_plain_statements(store, case):
    records, statement = THIN[case]
    record(store, records(), batch=10)
    reporter = Reporter(store)
    report = reporter.report(pairs=True)
    text = " ".join(render(report, "full").decode().split())
    assert statement in text
    assert not re.search(r"(?i)\b(nan|inf|fair|compliant)\b", text)
    assert "within_tolerance" not in {each.verdict for each in report.gaps}
    assert not re.search("NaN|Infinity", json.dumps(json.loads(render(report, "json"))))
    assert render(report, "html").startswith(b"<!doctype html>")
    assert reporter.rows().startswith(b'"seq"')


def test_a_probe_that_was_dropped_is_not_passed_over():
    monitor = Monitor()
    trials = underwritten(150, penalties={Probe.NAME: 90, Probe.RACE: 0})
    monitor.add(ledger([policy(), *trials, policy(probes=["race"]), Acknowledgement("loans", "ann")]))
    snapshot = monitor.snapshot()
    page = status_page(snapshot)
    for words in "no longer test Black by name", "name (stopped)", "since the last acknowledgement", "was acknowledged":
        assert words in page
    verdicts = next(each for each in SnapshotCollector(lambda: snapshot).collect() if "gap_verdict" in each.name)
    assert {sample.labels["probe"] for sample in verdicts.samples} == {"race"}


def test_a_missing_noise_floor_is_explained(report_of):
    assert b"differs from itself was not measured" in render(report_of([policy(), pair(DENY, APPROVE)]), "full")
    assert b"was not measured" not in render(report_of([policy(), *underwritten(5)]), "full")
