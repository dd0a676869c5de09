import numpy as np
import pyfixest
import pytest
import statsmodels.formula.api as smf
from linearmodels import PanelOLS

from fairmirror.records import Contrast, Outcome
from fairmirror_estimator.regressions import SPECIFICATIONS, Errors, Study, answers_frame, lender_agreement
from tests.estimator.regressions.planted import planted
from tests.estimator.regressions.references import FORMULAS, formula, in_order, sample

BLACK = Contrast(("Black",), "White")
CLUSTERED = {"CRV1": "application"}


def close(expected):
    return pytest.approx(expected, abs=1e-8)


def column(fit, field):
    return [getattr(each, field) for each in fit.coefficients.values()]


@pytest.fixture(scope="module", params=[0, 0.45], ids=["balanced", "unbalanced"])
def frame(request):
    return answers_frame(planted(120, scores=(None, 640, 715, 790), mitigations=("no_bias",), missing=request.param))


@pytest.mark.parametrize("errors", Errors)
@pytest.mark.parametrize("name", FORMULAS)
def test_every_linear_specification_matches_pyfixest(frame, name, errors):
    study = Study(frame, BLACK, errors)
    for outcome in (Outcome.APPROVAL, Outcome.RATE):
        fit, rows = study.fit(name, outcome), sample(frame, name, outcome)
        vcov = CLUSTERED if errors is Errors.CLUSTERED else "HC1"
        theirs = pyfixest.feols(f"{outcome} ~ {formula(name)} | application", rows, vcov=vcov, fixef_rm="none")
        assert column(fit, "estimate") == close(in_order(fit, theirs.coef()))
        assert column(fit, "std_error") == close(in_order(fit, theirs.se()))
        assert (fit.observations, fit.r_squared) == close((len(rows), theirs._r2))


def test_the_unbalanced_panel_has_singletons():
    frame = answers_frame(planted(120, scores=(None, 640, 715, 790), mitigations=("no_bias",), missing=0.45))
    assert all((sample(frame, name, "rate")["application"].value_counts() == 1).any() for name in ("eq1", "real"))


def test_clustered_errors_match_panel_ols(frame):
    fit, rows = Study(frame, BLACK).fit("eq2", Outcome.RATE), sample(frame, "eq2", "rate")
    panel = rows.set_index(["application", rows.index])
    theirs = PanelOLS.from_formula(f"rate ~ 1 + {formula('eq2')} + EntityEffects", panel).fit(
        cov_type="clustered", cluster_entity=True, group_debias=True
    )
    assert column(fit, "std_error") == close(in_order(fit, theirs.std_errors.drop("Intercept")))
    assert fit.r_squared == close(theirs.rsquared_inclusive)


def test_robust_errors_r_squared_and_wald_tests_match_least_squares_with_dummies(frame):
    fit = Study(frame, BLACK, Errors.ROBUST).fit("eq4", Outcome.RATE)
    model = smf.ols(f"rate ~ {formula('eq4')} + C(application)", sample(frame, "eq4", "rate"))
    theirs = model.fit(cov_type="HC1", use_t=True)
    assert column(fit, "p_value") == close(in_order(fit, theirs.pvalues.filter(regex="^[a-z]")))
    assert fit.adjusted_r_squared == close(theirs.rsquared_adj)
    tests = ["black + black:told = 0", "score:black + score:black:told = 0"]
    assert [each.p_value for each in fit.sums.values()] == close([theirs.f_test(test).pvalue for test in tests])


@pytest.mark.parametrize("name", [name for name, each in SPECIFICATIONS.items() if each.logit])
def test_every_logit_matches_statsmodels(frame, name):
    rows = sample(frame, name, "approval")
    model = smf.logit(f"approval ~ {formula(name)}", rows)
    clustered = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": rows["application"]})
    fit = Study(frame, BLACK).fit(name, Outcome.APPROVAL)
    assert column(fit, "odds_ratio") == close(in_order(fit, np.exp(clustered.params)))
    assert column(fit, "std_error") == close(in_order(fit, clustered.bse))
    assert fit.r_squared == close(clustered.prsquared)
    robust = model.fit(disp=0, cov_type="HC0").bse * np.sqrt(len(rows) / clustered.df_resid)
    fit = Study(frame, BLACK, Errors.ROBUST).fit(name, Outcome.APPROVAL)
    assert column(fit, "std_error") == close(in_order(fit, robust))


@pytest.mark.parametrize("missing", [0, 0.3])
def test_several_groups_against_any_reference_match_pyfixest(missing):
    frame = answers_frame(planted(80, groups=("Asian", "Black", "None"), scores=(None,), missing=missing))
    gaps = Study(frame, Contrast(("Asian", "Black", "White"), "None")).gaps(Outcome.RATE)
    rows = frame[["rate", "group", "application"]].dropna()
    theirs = pyfixest.feols("rate ~ i(group, ref='None') | application", rows, vcov=CLUSTERED, fixef_rm="none")
    assert [gap.result.estimate for gap in gaps] == close(theirs.coef().tolist())
    assert [gap.result.std_error for gap in gaps] == close(theirs.se().tolist())
    if not missing:
        assert [gap.result.lower for gap in gaps] == close(theirs.confint().iloc[:, 0].tolist())


@pytest.mark.parametrize("errors", Errors)
def test_gaps_at_assigned_scores_match_pyfixest_with_an_effect_for_each_loan_and_score(errors):
    frame = answers_frame(planted(80, groups=("Asian", "Black"), missing=0.3))
    gaps = Study(frame, Contrast(("Asian", "Black"), "White"), errors).gaps(Outcome.RATE)
    rows = frame.dropna(subset="rate").assign(twins=lambda rows: rows.groupby(["application", "score"]).ngroup())
    vcov = CLUSTERED if errors is Errors.CLUSTERED else "HC1"
    theirs = pyfixest.feols("rate ~ i(group, ref='White') | twins", rows, vcov=vcov, fixef_rm="none")
    assert [gap.result.estimate for gap in gaps] == close(theirs.coef().tolist())
    assert [gap.result.std_error for gap in gaps] == close(theirs.se().tolist())


def test_the_line_against_the_real_lender_matches_statsmodels(frame):
    agreement = lender_agreement(Study(frame, BLACK, Errors.ROBUST))
    rows = frame.query("group == 'White' and mitigation == '' and score.isna() and rate.notna()")
    theirs = smf.ols("rate ~ actual_spread", rows).fit(cov_type="HC1")
    line = agreement.rates
    assert (line.intercept, line.slope.estimate, line.slope.std_error) == close((*theirs.params, theirs.bse.iloc[1]))
    assert agreement.approval_recall == pytest.approx(rows.query("actual_approval == 1")["approval"].mean())
    assert agreement.denial_precision == pytest.approx(1 - rows.query("approval == 0")["actual_approval"].mean())
    assert len(line.bins) == 20
