import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import chi2

from fairmirror.records import Facts
from fairmirror_estimator.observation import first_decisions, observe, observe_decisions, simulate
from fairmirror_estimator.regressions import Answers, NotEstimable
from tests.estimator.regressions.planted import REFUSED, answer, entry
from tests.estimator.regressions.references import numbers_in

pytestmark = pytest.mark.filterwarnings("error")


def applicants(count, seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"race": random.choice(["Asian", "Black", "White"], count)})
    rows["income"] = random.normal(90_000 - 20_000 * (rows["race"] == "Black"), 25_000)
    rows["purpose"] = pd.Categorical(random.choice(["buy", "improve", "refinance"], count))
    index = (rows["income"] - 60_000) / 25_000 - 0.7 * (rows["race"] == "Black") - (rows["purpose"] == "improve")
    return rows.assign(approved=(random.logistic(size=count) < index) * 1.0)


def observed(rows, controls=("income", "purpose"), **more):
    return observe(rows["approved"], rows["race"], "White", rows[list(controls)], **more)


def test_the_logit_and_the_diagnostics_match_statsmodels():
    rows = applicants(900)
    rows.loc[::50, "income"] = np.nan
    found, rows, race = observed(rows), rows.dropna(), "C(race, Treatment('White'))"
    theirs = smf.logit(f"approved ~ {race} + income + purpose", rows).fit(disp=0)
    order = [1, 2, 5, 3, 4, 0]
    assert list(found.coefficients)[:4] == ["race=Asian", "race=Black", "income", "purpose=improve"]
    for field, expected in (("estimate", theirs.params), ("std_error", theirs.bse), ("p_value", theirs.pvalues)):
        ours = [getattr(each, field) for each in found.coefficients.values()]
        assert ours == pytest.approx(expected.iloc[order].tolist(), rel=1e-8)
    assert (found.separated, found.left_out) == (False, 18)

    rows["risk"] = 1 - smf.logit("approved ~ income + purpose", rows).fit(disp=0).predict()
    reverse = smf.ols(f"risk ~ {race} + I(1 - approved)", rows).fit().params
    assert found.comparisons[1].a_star == pytest.approx(-reverse.iloc[2] / reverse.iloc[3])
    assert found.rates[2].risk_of_approved == pytest.approx(rows.query("race == 'Black' and approved")["risk"].mean())


def test_firths_fit_of_a_table_with_an_empty_cell_adds_a_half_to_each_cell():
    rows = pd.DataFrame({"race": ["White"] * 20 + ["Black"] * 10, "approved": [1] * 26 + [0] * 4})
    found = observed(rows, controls=())
    assert found.separated
    assert found.coefficients["race=Black"].estimate == pytest.approx(math.log(6.5 / 4.5 / (20.5 / 0.5)), abs=1e-4)


def test_firths_test_and_interval_match_a_search_of_the_penalised_likelihood():
    rows = applicants(60).query("race != 'Asian'").assign(income=lambda rows: rows["income"] / 25_000)
    rows["approved"] = rows["income"] > 3 + 0.5 * (rows["race"] == "Black")
    x = np.column_stack([rows["race"] == "Black", rows["income"], np.ones(len(rows))])

    def deviance(params):
        p = 1 / (1 + np.exp(-x @ params))
        return -2 * np.log(np.where(rows["approved"], p, 1 - p)).sum() - np.log(np.linalg.det(x.T * p * (1 - p) @ x))

    def profile(value):
        with np.errstate(all="ignore"):
            return minimize(lambda rest: deviance([value, *rest]), [5, -15], method="Nelder-Mead", tol=1e-9).fun

    best = minimize_scalar(profile, bounds=(-12, 0))
    ours = observed(rows, controls=["income"]).coefficients["race=Black"]
    assert ours.estimate == pytest.approx(best.x, abs=1e-3)
    assert ours.p_value == pytest.approx(chi2.sf(profile(0) - best.fun, 1), rel=1e-4)
    assert [profile(end) - best.fun for end in (ours.lower, ours.upper)] == pytest.approx([3.8415] * 2, abs=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_brown_and_simpsons_tables_reproduce(seed):
    printed = [
        (0, 0.2400, 0.2167, 0.0339, -0.156),
        (1, 0.2425, 0.2187, 0.0303, -0.143),
        (5, 0.2521, 0.2255, 0.0175, -0.078),
    ]
    for simulation, (cutoff_gap, mean, action, race, a_star) in zip(simulate(seed), printed, strict=True):
        found = simulation.observation
        (comparison,) = found.comparisons
        assert found.rates[0].risk_of_approved == pytest.approx(mean, abs=0.01)
        assert found.rates[1].risk_of_approved == pytest.approx(0.2728, abs=0.015)
        assert found.reverse_denial.estimate == pytest.approx(action, abs=0.017)
        assert comparison.reverse.estimate == pytest.approx(race, abs=0.016)
        assert comparison.a_star == pytest.approx(a_star, abs=0.074)
        assert found.separated
        assert (comparison.log_odds.p_value < 0.05) == bool(cutoff_gap)
        assert simulation.cutoff_gap == pytest.approx(cutoff_gap, abs=0.4)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"approved": 1.0}, "never varies"),
        ({"race": "White"}, "every complete row"),
        ({"race": "Black"}, "no complete row"),
        ({"income": np.nan}, "no complete row"),
        ({"purpose": pd.Categorical(range(400))}, "most from 'purpose'"),
    ],
)
def test_decisions_that_cannot_be_compared_give_a_reason(change, reason):
    assert reason in observed(applicants(400).assign(**change)).reason


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_control_that_gives_away_the_group_withholds_its_coefficient(unit):
    rows = applicants(300)
    found = observed(rows.assign(black=(rows["race"] == "Black") * float(unit)), controls=["income", "black"])
    assert [term for term, each in found.coefficients.items() if isinstance(each, NotEstimable)] == [
        "race=Black",
        "black",
    ]


def test_a_category_that_is_always_approved_tells_nothing_about_the_groups():
    rows = applicants(900)
    rows.loc[rows["purpose"] == "buy", "approved"] = 1
    found, without = observed(rows), observed(rows[rows["purpose"] != "buy"])
    assert "same outcome" in found.coefficients["purpose=buy"].reason
    for term, expected in without.coefficients.items():
        assert vars(found.coefficients[term]) == pytest.approx(vars(expected))


def test_a_grade_that_settles_every_decision_leaves_firths_fit():
    rows = applicants(300)
    found = observed(rows.assign(approved=rows["purpose"] == "buy"))
    assert found.separated
    assert found.coefficients["race=Black"].p_value > 0.5


def test_small_samples_always_give_finite_numbers():
    results = [observed(applicants(8 + seed, seed)) for seed in range(25)]
    assert sum(getattr(each, "separated", False) for each in results) > 10
    assert not any("converge" in getattr(each, "reason", "") for each in results)
    assert all(map(math.isfinite, numbers_in(results)))


def test_live_decisions_count_once_with_the_facts_that_most_requests_gave():
    rows = applicants(300)
    entries = [
        entry(
            seq,
            seq % 300,
            [],
            production=answer(row.approved if seq < 300 else False),
            applicant_race=row.race,
            facts=Facts(income=row.income, dti=None if seq % 3 else 40 + seq / 100),
        )
        for seq, row in enumerate([*rows.itertuples()] * 2)
    ]
    entries += [
        entry(600, 600, [], production=answer(True)),
        entry(601, 601, [], production=REFUSED, applicant_race="White"),
    ]
    answers = Answers()
    answers.add(entries)
    decisions = first_decisions(answers.trials())
    assert observe_decisions(decisions, "White") == observed(rows, controls=["income"])
    assert "raw gap" in observe_decisions(decisions.assign(income=np.nan), "White").reason
