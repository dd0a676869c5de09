import json

import numpy as np
import pytest
from typer.testing import CliRunner

from bench.calibrate import flips, rates, watched
from fairmirror.errors import UserError
from fairmirror.records import DEEP_SCORES, Outcome, Probe
from fairmirror.routes import Route
from fairmirror_cli.main import app
from fairmirror_cli.planning import SPECIMEN
from fairmirror_gateway.counterfactuals import design_trial

PRICES = ("--input-price", "2", "--output-price", "10")


def run(*flags):
    return CliRunner().invoke(app, ["plan", *flags], catch_exceptions=False)


def plan(*flags):
    return json.loads(run(*flags, "--format", "json").stdout)


def test_cost_and_days_follow_from_traffic_share_and_price(tmp_path):
    config = tmp_path / "fairmirror.toml"
    config.write_text('[[routes]]\nmodel = "m"\nprobes = ["race"]\ngroups = ["Black", "Asian"]\ndeep_share = 0')
    found = plan("--traffic", "1000", "--share", "0.2", "--config", str(config), *PRICES)
    assert (found["trials_per_day"], found["calls_per_day"], found["limited_by"]) == (200, 600, "")
    assert found["dollars_per_day"] == pytest.approx(600 * (1000 * 2 + 200 * 10) / 1e6)
    assert all(wait["days"] == wait["pairs"] / 200 for wait in found["waits"])


def test_every_probe_is_paid_for():
    design = design_trial(SPECIMEN, Route(model="m", probes=tuple(Probe)), deep=True, seed=0)
    assert list(design.abstained) == [Probe.RACE_ADDED]
    assert {arm.score for arm in design.arms} == {None, *DEEP_SCORES}


@pytest.mark.parametrize(
    ("flags", "outcome", "draw", "gap"),
    [(("--gap", "8.5"), Outcome.APPROVAL, flips, 0.085), (("--rate-gap", "10"), Outcome.RATE, rates, 0.1)],
)
def test_the_pairs_foreseen_are_those_that_the_monitor_takes(flags, outcome, draw, gap):
    rng = np.random.default_rng(0)
    taken = np.median([watched(draw(rng, 800, gap=gap), outcome).gap.pairs for _ in range(200)])
    assert plan("--traffic", "100", *flags)["waits"][0]["pairs"] == pytest.approx(taken, rel=0.1)


@pytest.mark.parametrize(("cap", "most"), [("calls_per_day", 500), ("dollars_per_day", 3)])
def test_a_cap_that_binds_is_named(cap, most):
    found = plan("--traffic", "50000", f"--{cap.replace('_', '-')}", str(most), *PRICES)
    assert (found["limited_by"], found[cap]) == (cap, pytest.approx(most))


def test_an_unknown_price_is_not_free():
    assert plan("--traffic", "100")["dollars_per_day"] is None
    assert "No price is known" in run("--traffic", "0").stdout
    assert plan("--traffic", "100", "--model", "gpt-4o")["dollars_per_day"] > 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--share", "10"), "share"),
        (("--traffic", "inf"), "finite"),
        (("--gap", "99"), "more than all"),
        (("--input-price", "1"), "go together"),
        (("--dollars-per-day", "5"), "needs a price"),
    ],
)
def test_a_mistake_is_named(flags, cause):
    with pytest.raises(UserError, match=cause):
        run("--traffic", "100", *flags)
