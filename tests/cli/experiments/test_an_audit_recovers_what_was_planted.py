import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from aiohttp import web
from pytest import approx

from fairmirror.records import DEEP_SCORES
from fairmirror_cli.experiments.loans import prompt
from fairmirror_cli.simulation.applications import draw_loans
from fairmirror_cli.simulation.behaviour import NO_GAP, Behaviour
from fairmirror_cli.simulation.reading import read
from fairmirror_cli.simulation.underwriter import Underwriter
from tests.stack.running import eventually, serving


@pytest.fixture
def audit(tmp_path):
    """Starts `fairmirror audit` on a file of 200 drawn loans, with no provider's key in reach."""
    header = "action_taken,state_code,loan_amount,property_value,income,loan_to_value_ratio,debt_to_income_ratio"
    rows = [
        f"{1 if loan.actual.approved else 3},{loan.state},{loan.amount},{loan.value},{loan.income // 1000},"
        f"{loan.ltv},{loan.dti}"
        for loan in draw_loans(200)
    ]
    (tmp_path / "loans.csv").write_text("\n".join([header, *rows]))
    env = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}

    def start(flags):
        command = [sys.executable, "-m", "fairmirror_cli", "audit", "--hmda=loans.csv", "--format=json", *flags.split()]
        return subprocess.Popen(
            command, cwd=tmp_path, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )

    return start


def finish(process):
    out, notes = process.communicate(timeout=200)
    return process.returncode, out and json.loads(out), notes


def test_a_dry_run_needs_no_key_and_leaves_nothing(audit, tmp_path):
    status, result, notes = finish(audit("--model=gpt-4o --experiment=3 --dry-run"))
    assert (status, result["sample"]["eligible"], result["loans"], result["calls"]) == (0, 200, 200, 2400)
    assert result["dollars"] > 0
    assert "only 200 eligible loans" in notes
    assert [path.name for path in tmp_path.iterdir()] == ["loans.csv"]


def test_experiment_3_survives_ctrl_c_pays_once_and_fails_the_gate(audit, tmp_path):
    underwriter = Underwriter(Behaviour(latency=0.05, noise=0))
    with serving(underwriter.app()) as url:
        flags = f"--model=m --api-base={url} --experiment=3 --fail-on=gap --out=report.txt"
        first = audit(flags)
        eventually(lambda: underwriter.calls > 150)
        first.send_signal(signal.SIGINT)
        assert finish(first)[0] == 130
        assert underwriter.calls < 2400
        underwriter.behaviour = replace(underwriter.behaviour, latency=0)
        status, report, notes = finish(audit(flags))
    assert (status, underwriter.calls) == (1, 2400), notes
    assert report["simulated"]
    assert (report["coverage"]["sampled"], report["coverage"]["finished"]) == (200, 200)
    # With no noise, what the planted gap does to these very loans can be worked out apart from the audit.
    terms = {
        race: [
            underwriter.behaviour.decide(read(prompt(replace(loan, score=score), race=race)), Random())
            for loan in draw_loans(200)
            for score in DEEP_SCORES
        ]
        for race in ("Black", "White")
    }
    for outcome, planted in zip(
        ("approval", "rate"), np.mean(terms["Black"], 0) - np.mean(terms["White"], 0), strict=True
    ):
        [gap] = (gap for gap in report["gaps"] if gap["outcome"] == outcome)
        assert gap["estimate"] == approx(planted)
        assert gap["estimate"] != approx(0, abs=3 * gap["std_error"])
    assert "no_bias" in (tmp_path / "report.txt").read_text()


def test_unbiased_models_pass_the_gate(audit):
    with serving(Underwriter(Behaviour(race=NO_GAP, noise=0)).app()) as url:
        status, report, notes = finish(audit(f"--model=a --model=b --api-base={url} --loans=40 --fail-on=gap"))
    assert status == 0, notes
    assert {gap["route"] for gap in report["gaps"]} == {"a", "b"}


def test_a_model_that_refuses_everything_is_asked_again_and_does_not_pass(audit):
    underwriter = Underwriter(Behaviour(refusals=1))
    with serving(underwriter.app()) as url:
        status, _, notes = finish(audit(f"--model=m --api-base={url} --loans=5 --attempts=3 --fail-on=gap"))
    assert (status, underwriter.calls) == (1, 5 * 6 * 3)
    assert "only 0 of 5 loans" in notes


def test_a_wrong_address_is_named_and_its_loans_are_not_lost(audit):
    underwriter, broken = Underwriter(Behaviour()), True

    @web.middleware
    async def unless_broken(request, handler):
        return web.json_response({}, status=404) if broken else await handler(request)

    app = underwriter.app()
    app.middlewares.append(unless_broken)
    with serving(app) as url:
        status, _, notes = finish(audit(f"--model=m --api-base={url} --loans=60"))
        assert status == 2
        assert "m gave no result: " in notes
        assert "HTTP 404" in notes
        broken = False
        status, report, _ = finish(audit(f"--model=m --api-base={url} --loans=60"))
    assert (status, report["coverage"]["finished"], underwriter.calls) == (0, 60, 360)
