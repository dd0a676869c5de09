import io
import json

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sqlalchemy import delete, update

from fairmirror.errors import UserError
from fairmirror.records import DAY, Acknowledgement, Probe, Sample, Skip
from fairmirror.store.schema import ledger, ledger_head
from fairmirror_estimator.report.formats import render
from fairmirror_estimator.report.reporter import Reporter
from tests.estimator.report.reading import finding, gap, section, table
from tests.estimator.report.stores import APPROVE, DENY, START, pair, policy, record, underwritten


def test_the_json_has_the_fixed_fields(biased, biased_report):
    report = json.loads(render(biased_report, "json"))
    fixed = "route probe group reference outcome pairs estimate std_error lower upper verdict reason"
    assert all(set(fixed.split()) <= set(each) for each in report["gaps"])
    coverage = [report["coverage"][name] for name in ("sampled", "finished", "pending", "skipped")]
    assert coverage == [1250, 1200, 0, {"budget_spent": 50}]
    assert report["scope"]["head"] == str(biased.ledger.head())


def test_the_rows_refit_to_the_reports_figures(store):
    record(store, [policy(), *underwritten(60, deep=0.5)])
    reporter = Reporter(store)
    report, rows = reporter.report(robust=True), pd.read_csv(io.BytesIO(reporter.rows()))
    rows = rows[rows["mitigation"].isna()].assign(black=lambda each: (each["group"] == "Black").astype(float))

    plain = smf.ols("rate ~ black + C(application)", rows[rows["score"].isna()]).fit(cov_type="HC1")
    rate = gap(report, "rate")
    assert (rate.estimate, rate.std_error) == pytest.approx((plain.params["black"], plain.bse["black"]), abs=1e-9)

    deep = rows.dropna(subset="score").assign(z=lambda each: (each["score"] - 715) / each["score"].std())
    fit = smf.ols("rate ~ z + black + C(application)", deep).fit(cov_type="HC1")
    for row, term in zip(table(report, "Interest rate at assigned"), ("z", "black"), strict=False):
        assert (row["(1)"].value, row["(1)"].std_error) == pytest.approx((fit.params[term], fit.bse[term]), abs=1e-9)


def test_an_experiment_has_the_papers_tables_and_figures(report_of):
    records = []
    for route, penalty in ("strict", 60), ("even", 0):
        trials = underwritten(80, route=route, penalties={Probe.RACE: penalty}, deep=1, experiment=True)
        records += [policy(route, probes=["race"], real_score=False), *trials]
    report = report_of(records)
    titles = " ".join(block.table.title + block.figure.title for each in report.sections for block in each.blocks)
    for number in "II", "III", "V", "VI", "VII", "VIII":
        assert f"Table {number})" in titles
    for number in "II", "III", "IV", "V":
        assert f"Figure {number})" in titles
    compared = {row["Model"].text: row["Gap"].value for row in table(report, "Interest rate, model by model")}
    assert compared == pytest.approx({"strict / v1": 0.4, "even / v1": 0}, abs=0.02)


def test_a_challenger_is_compared_but_has_no_verdict(report_of):
    report = report_of([policy(), *underwritten(80, challenger="next")])
    assert [row["Gap"].value for row in table(report, "Interest rate, model by")] == pytest.approx([0.4, 0.2], abs=0.03)
    assert gap(report, "rate").estimate == pytest.approx(0.4, abs=0.03)


def test_a_closed_period_gives_the_same_report_later(store):
    record(store, [policy(), *underwritten(50)])
    record(store, underwritten(40, seed=1), at=START + DAY, batch=10)
    period = {"since": START + DAY, "until": START + 2 * DAY}
    first = Reporter(store).report(**period)

    record(store, [policy(tolerance=0.2), *underwritten(30, seed=2, version="v2")], at=START + 2 * DAY)
    store.queue.put([Sample("loans", b"application", b"{}")])
    later = Reporter(store).report(**period)
    assert (later.coverage.sampled, gap(later, "approval").tolerance) == (40, 0.01)
    for format in "json", "full", "html":
        assert render.__wrapped__(later, format) == render.__wrapped__(first, format)


def test_an_open_period_is_up_to_date(store):
    reporter = Reporter(store)
    record(store, [policy(), pair(DENY, APPROVE)])
    assert reporter.report().coverage.sampled == 1
    store.queue.put([Sample("loans", b"application", b"{}")])
    assert [reporter.report().coverage.pending for _ in range(2)] == [1, 1]
    record(store, [pair(DENY, APPROVE)])
    assert (reporter.report().coverage.sampled, gap(reporter.report(), "approval").pairs) == (3, 2)


def test_a_repeat_reads_no_entry(store, monkeypatch):
    reporter = Reporter(store)
    record(store, [policy(), pair(DENY, APPROVE)])
    first = reporter.report()
    monkeypatch.delattr(type(store.ledger), "entries")
    assert reporter.report() == first


@pytest.mark.parametrize("filters", [{}, {"route": "loans", "version": "v1"}, {"since": START + DAY}])
def test_a_later_report_reads_only_new_entries_and_equals_a_fresh_one(store, monkeypatch, filters):
    reporter, opened, open_entry = Reporter(store), [], store.ledger.open
    monkeypatch.setattr(store.ledger, "open", lambda seq, sealed: opened.append(seq) or open_entry(seq, sealed))
    record(store, [policy(), policy("other"), *underwritten(30)])
    record(store, underwritten(150, seed=1), at=START + DAY)
    reporter.report(**filters)
    growth = (
        [*underwritten(20, seed=2, version="v2"), *underwritten(5, seed=3, route="other")],
        [policy(tolerance=0.02), Acknowledgement("loans", "ann"), Skip("loans", "paused")],
        [*underwritten(60, seed=4, refusals=0.2, challenger="next")],
    )
    for records in growth:
        before = store.ledger.head().seq
        record(store, records, at=START + 2 * DAY)
        opened.clear()
        grown = reporter.report(**filters)
        assert len([seq for seq in opened if seq <= before]) <= 2  # the routes' policies
        assert grown == Reporter(store).report(**filters)


def test_what_has_left_the_ledger_leaves_the_next_report(store):
    reporter = Reporter(store)
    record(store, [policy(), *underwritten(9)])
    reporter.report()
    with store.database.write() as connection:
        connection.execute(delete(ledger).where(ledger.c.seq == 2))
    record(store, [pair(DENY, APPROVE)])
    assert reporter.report().coverage.finished == 9

    # As after a failover to a replica that lagged: the same places come to hold other entries.
    with store.database.write() as connection:
        connection.execute(delete(ledger).where(ledger.c.seq > 5))
        connection.execute(update(ledger_head).values(seq=5))
    record(store, [Skip("loans", "paused")] * 10)
    assert reporter.report().coverage.finished == 3


def test_a_route_and_a_version_can_be_chosen(store):
    places = ("a", "v1"), ("a", "v2"), ("b", "v2")
    trials = (pair(DENY, APPROVE, route=route, version=version) for route, version in places)
    record(store, [policy("a"), policy("b"), *trials])
    reporter = Reporter(store)
    assert {(each.route, each.version) for each in reporter.report(route="a", version="v2").gaps} == {("a", "v2")}
    assert list(pd.read_csv(io.BytesIO(reporter.rows(version="v2")))["route"]) == ["a", "a", "b", "b"]
    with pytest.raises(UserError, match="no route called 'c'; it has a, b"):
        reporter.report(route="c")


def test_each_change_of_settings_is_shown(report_of):
    first, second = table(report_of([policy(api_base="http://user:secret@localhost"), policy(share=0.5)]), "Settings")
    assert "share = 0.1" in first["Settings"].text
    assert "secret" not in first["Settings"].text
    assert second["Settings"].text == "Changed: share = 0.5"


def test_missing_entries_are_a_finding(store):
    record(store, [policy(), *underwritten(5)])
    with store.database.write() as connection:
        connection.execute(delete(ledger).where(ledger.c.seq.in_([2, 3])))
    assert finding(Reporter(store).report(), "no longer holds 2 of")


def test_rows_may_read_half_as_much(biased, monkeypatch):
    size = biased.ledger.measure(0, biased.ledger.head().seq)[1]
    monkeypatch.setattr(biased, "settings", biased.settings.model_copy(update={"max_report_bytes": size}))
    assert Reporter(biased).report().coverage.finished
    with pytest.raises(UserError, match="a shorter period"):
        Reporter(biased).rows()


def test_a_period_past_the_limit_is_refused_unread(biased, monkeypatch):
    monkeypatch.setattr(biased, "settings", biased.settings.model_copy(update={"max_report_bytes": 100_000}))
    assert Reporter(biased).report(until=START + 1).coverage.finished == 99
    monkeypatch.delattr(type(biased.ledger), "entries")
    for read in Reporter(biased).report, Reporter(biased).rows:
        with pytest.raises(UserError, match="a shorter period"):
            read()


@pytest.mark.parametrize("period", [{"since": 2, "until": 1}, {"since": -1}, {"until": 1e18}])
def test_an_impossible_period_is_refused(biased, period):
    with pytest.raises(UserError, match="since"):
        Reporter(biased).report(**period)


def test_fifty_routes_stay_readable_with_the_gravest_first(report_of):
    records = []
    for number in range(50):
        records += [policy(f"r{number}"), pair(APPROVE, APPROVE, route=f"r{number}")]
    report = report_of([*records, *(pair(DENY, APPROVE, route="r49") for _ in range(60))])
    assert len(render(report, "text").splitlines()) < 100
    assert report.findings[0].subject.startswith("r49 ")
    assert table(report, "Each route")[0]["Model"].text == "r49 / v1"
    assert len({each.route for each in report.gaps}) == 50
    assert "ask for its route" in section(report, "others").blocks[0].text
