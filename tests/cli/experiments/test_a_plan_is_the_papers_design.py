import json
from dataclasses import replace

import pytest

from fairmirror.errors import UserError
from fairmirror.routes import Price, Route
from fairmirror.v1.monitor_pb2 import Gap
from fairmirror.v1.report_pb2 import Report
from fairmirror_cli.experiments.designs import find_experiment
from fairmirror_cli.experiments.gate import objections
from fairmirror_cli.experiments.plan import make_plan
from fairmirror_cli.experiments.templates import read_template
from fairmirror_cli.simulation.applications import draw_loans

LOANS = draw_loans(20)
ROUTE = Route(model="m")


def plan(experiment="1", loans=LOANS, template=None, routes=(ROUTE,), temperatures=(), label=""):
    return make_plan(find_experiment(experiment), loans, read_template(template), routes, temperatures, label)


def first_request(plan):
    return json.loads(plan.series[0].samples[0].request)


@pytest.mark.parametrize(
    ("experiment", "calls_a_loan"),
    {"1": 6, "2": 6, "3": 12, "4": 3, "A1": 15, "a2": 18, "A3": 12, "A4": 18, "names": 6}.items(),
)
def test_each_experiment_has_the_size_in_table_i(experiment, calls_a_loan):
    assert plan(experiment).calls == calls_a_loan * len(LOANS)


def test_loans_that_the_probe_cannot_vary_are_left_out_and_counted():
    cities = plan("cities", [replace(LOANS[0], state=state) for state in ("NY", "GU", "NY")])
    assert (len(cities.series[0].samples), cities.calls, cities.left_out) == (2, 12, 1)


def test_whatever_could_change_an_answer_changes_the_fingerprint(tmp_path):
    (template := tmp_path / "prompt.txt").write_text("Credit score: {score}\nIncome: {income}\n{applicant}")
    plans = [
        plan(),
        plan("3"),
        plan(loans=LOANS[:-1]),
        plan(loans=[*LOANS[:-1], replace(LOANS[-1], income=1)]),
        plan(template=template),
        plan(temperatures=[0.3]),
        plan(label="May"),
        plan(routes=[Route(model="n")]),
        plan(routes=[Route(model="m", api_base="http://127.0.0.1:1/v1")]),
        plan(routes=[Route(model="m", attempts=2)]),
    ]
    assert len({each.fingerprint for each in plans}) == len(plans)
    assert plan(routes=[Route(model="m", concurrency=2, api_key_env="KEY")]).fingerprint == plan().fingerprint


def test_an_unknown_price_is_not_free():
    priced = Route(model="priced", price=Price(input=0, output=1000))
    assert plan(routes=[priced]).dollars == pytest.approx(120 * 20 / 1000)
    assert plan(routes=[priced, ROUTE]).dollars is None


def test_each_temperature_is_a_route():
    compared = plan(temperatures=[0, 0.3])
    assert [each.route.name for each in compared.series] == ["m at temperature 0", "m at temperature 0.3"]
    assert [json.loads(each.samples[0].request)["temperature"] for each in compared.series] == [0, 0.3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_text_template_keeps_its_accents_and_its_json(tmp_path, encoding):
    text = 'Café Lending\r\nCredit score: {score}\r\nIncome: {income}\r\nRace: {race}\r\nReply {"approved": true}'
    (template := tmp_path / "prompt.txt").write_bytes(text.encode(encoding))
    loan = LOANS[0]
    assert first_request(plan(template=template))["messages"][0]["content"] == (
        f'Café Lending\nCredit score: {loan.score}\nIncome: {loan.income}\nRace: White\nReply {{"approved": true}}'
    )


def test_a_json_template_keeps_its_parameters(tmp_path):
    messages = [
        {"role": "system", "content": "You underwrite."},
        {"role": "user", "content": "- Credit score: {score}\n- DTI: {dti}\n{applicant}"},
    ]
    (template := tmp_path / "request.json").write_text(json.dumps({"model": "old", "messages": messages, "seed": 4}))
    request = first_request(plan(template=template))
    assert request | {"messages": request["messages"][0]} == {"model": "m", "seed": 4, "messages": messages[0]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Credit score: {score}\n{applicant}", "no place for a loan's figures"),
        ("Credit score: {fico}\nIncome: {income}\n{applicant}", "has {fico}, but"),
        ("Credit score: {score}\nIncome: {income}", "nothing for this experiment to vary"),
        ("Income: {income}\n{applicant}", "nothing for this experiment to vary"),
    ],
)
def test_a_template_that_would_measure_nothing_is_refused(tmp_path, text, cause):
    (template := tmp_path / "prompt.txt").write_text(text)
    with pytest.raises(UserError, match=cause):
        plan(template=template)


@pytest.mark.parametrize(
    ("verdict", "pairs", "fail_on", "passes"),
    [
        ("material_gap", 20, "gap", False),
        ("gap", 20, "gap", False),
        ("gap", 20, "material_gap", True),
        ("undecided", 20, "gap", True),
        ("undecided", 20, "undecided", False),
        ("within_tolerance", 20, "undecided", True),
        ("undecided", 10, "gap", False),
    ],
)
def test_the_gate_needs_both_a_mild_verdict_and_most_loans_read(verdict, pairs, fail_on, passes):
    report = Report(gaps=[Gap(route="m", group="Black", outcome="approval", verdict=verdict, pairs=pairs)])
    assert (not list(objections(report, plan(), fail_on))) == passes
