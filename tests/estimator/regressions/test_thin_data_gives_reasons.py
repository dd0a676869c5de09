import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmirror.records import Actual, Arm, Contrast, Facts, Outcome, Probe, Shadow
from fairmirror_estimator.regressions import (
    SPECIFICATIONS,
    Errors,
    Estimate,
    NotEstimable,
    Study,
    answers_frame,
    group_answers,
    lender_agreement,
    score_means,
    summary_statistics,
)
from tests.estimator.regressions.planted import REFUSED, answer, entry, pairs, planted
from tests.estimator.regressions.references import numbers_in

pytestmark = pytest.mark.filterwarnings("error")

BLACK = Contrast(("Black",), "White")
YES, NO = answer(True, 6.1), answer(False)


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([], "no pair of Black and White"),
        (pairs((NO, YES)), "one pair"),
        (pairs((NO, YES), (REFUSED, YES), (NO, REFUSED)), "one pair"),
        (pairs(*[(REFUSED, REFUSED)] * 9), "no pair"),
        (pairs(*[(REFUSED, YES)] * 9), "no pair"),
    ],
)
def test_too_few_pairs_give_a_reason(entries, reason):
    (gap,) = Study(answers_frame(entries), BLACK).gaps(Outcome.APPROVAL)
    assert reason in gap.result.reason


@pytest.mark.parametrize(("both", "gap"), [((YES, YES), 0), ((answer(True, 6.4), YES), 0.3)])
def test_pairs_that_all_move_alike_have_a_gap_but_no_test(both, gap):
    (found,) = Study(answers_frame(pairs(*[both] * 30)), BLACK).gaps(Outcome.RATE)
    assert found.result == Estimate(pytest.approx(gap), 0, p_value=None, lower=None, upper=None)


def test_a_model_that_approves_everything_has_no_table():
    study = Study(answers_frame(planted(30)).assign(approval=1.0), BLACK)
    for result in (study.fit("eq1", Outcome.APPROVAL), study.score_equivalent(Outcome.APPROVAL, "Black")):
        assert result == NotEstimable("the outcome never varies")


def test_a_group_with_no_rows_leaves_the_others_as_they_were():
    frame = answers_frame(planted(30))
    wider = Study(frame, Contrast(("Asian", "Black"), "White")).fit("eq2", Outcome.RATE).coefficients
    assert isinstance(wider["Asian",], NotEstimable)
    for term, alone in Study(frame, BLACK).fit("eq2", Outcome.RATE).coefficients.items():
        assert vars(wider[term]) == pytest.approx(vars(alone))


@pytest.mark.parametrize("name", ["eq1", "eq1_logit"])
def test_no_group_stands_in_for_a_reference_with_no_rows(name):
    study = Study(answers_frame(planted(60)), Contrast(("Black", "White"), "Asian"))
    score, black, white, *_ = study.fit(name, Outcome.APPROVAL).coefficients.values()
    assert (type(score), type(black), type(white)) == (Estimate, NotEstimable, NotEstimable)


def test_collinear_terms_are_both_withheld():
    frame = answers_frame(planted(30))
    found = Study(frame.assign(ltv=frame["dti"] * 2), BLACK).fit("eq2", Outcome.RATE).coefficients
    assert [term for term in found if isinstance(found[term], NotEstimable)] == [
        ("Black", "DTI (z)"),
        ("Black", "LTV (z)"),
    ]


def test_a_separated_logit_says_so():
    frame = answers_frame(planted(60))
    frame.loc[frame["group"] == "White", "approval"] = 1
    assert "perfectly" in Study(frame, BLACK).fit("eq1_logit", Outcome.APPROVAL).reason


arms = st.builds(
    Arm,
    st.just(Probe.RACE),
    st.sampled_from(["Black", "White", "Asian"]),
    st.sampled_from([None, 640, 790]),
    st.sampled_from(["", "", "ecoa"]),
)
shadows = st.builds(Shadow, arms, st.sampled_from([YES, NO, REFUSED, answer(True, 0.0), answer(False, 9.9)]))
figures = st.sampled_from([None, 30.1, 30.1, 80])
trials = st.tuples(st.integers(0, 5), st.lists(shadows, max_size=10), figures, figures)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(trials, max_size=6), st.sampled_from(Errors), st.sampled_from([(), ("Black",), ("Asian", "Black")]))
def test_no_ledger_gives_an_error_or_a_number_that_is_not_finite(trials, errors, groups):
    entries = [
        entry(seq, application, shadows, facts=Facts(None, a, b, amount=a), actual=a and Actual(a > 50, a, b))
        for seq, (application, shadows, a, b) in enumerate(trials)
    ]
    study = Study(answers_frame(entries), Contrast(groups, "White"), errors)
    results = [summary_statistics(study), group_answers(study), lender_agreement(study)]
    results += map(study.lifetime_cost, groups)
    for outcome in (Outcome.APPROVAL, Outcome.RATE):
        results += [study.gaps(outcome), study.mitigations(outcome), score_means(study, outcome)]
        results += [study.fit(name, outcome) for name in SPECIFICATIONS]
        results += [study.score_equivalent(outcome, group) for group in groups]
    assert all(map(math.isfinite, numbers_in(results)))


def test_pairs_that_never_differ_give_no_interval_of_zero_width():
    frame = answers_frame(planted(30))
    frame["rate"] = frame.groupby(["application", "score"], dropna=False)["rate"].transform("first")
    assert "differs alike" in Study(frame, BLACK).score_equivalent(Outcome.RATE, "Black").reason
