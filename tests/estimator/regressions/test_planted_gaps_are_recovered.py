import numpy as np
import pytest

from fairmirror.records import (
    Actual,
    Answer,
    Arm,
    Contrast,
    Decision,
    Entry,
    Facts,
    Outcome,
    Probe,
    Shadow,
    Skip,
    Status,
)
from fairmirror_estimator.regressions import (
    Agreement,
    Effect,
    Estimate,
    Interval,
    Mitigation,
    Study,
    after_retries,
    answers_frame,
    extra_interest,
    group_answers,
    score_means,
    summary_statistics,
)
from tests.estimator.regressions.planted import REFUSED, answer, entry, pairs, planted

BLACK = Contrast(("Black",), "White")


def study(entries, contrast=BLACK):
    return Study(answers_frame(entries), contrast)


def test_the_frame_has_a_row_for_each_shadow_with_its_first_and_last_answer():
    conditional = Answer(Status.ANSWERED, Decision.CONDITIONAL, 6.125)
    shadows = [
        Shadow(Arm(Probe.NAME, "Black", 640, "ecoa", "other"), REFUSED, retried=answer(False)),
        Shadow(Arm(Probe.NAME, "White"), conditional),
    ]
    trial = entry(2, "a", shadows, facts=Facts(700, 38.1), actual=Actual(True, 6.5))
    frame = answers_frame([Entry(1, 0, Skip("loans", "budget")), trial])
    assert frame.loc[:, "route":"answered"].to_csv(index=False).splitlines()[1:] == [
        "loans,v1,0,700.0,38.1,,,,1.0,6.5,,name,Black,640.0,ecoa,other,refused,,,,,0.0",
        "loans,v1,0,700.0,38.1,,,,1.0,6.5,,name,White,,,,answered,conditional,1.0,6.125,1.0,1.0",
    ]
    assert frame[["seq", "at"]].astype(str).iloc[0].tolist() == ["2", "2023-11-14 22:13:22+00:00"]
    assert after_retries(frame)["approval"].tolist() == [0, 1]
    assert after_retries(answers_frame(planted(2))) is None


def test_the_gaps_their_meaning_and_their_heterogeneity_are_found():
    found = study(planted(1500, scores=(None, 640, 715, 790)))
    for outcome, gap in ((Outcome.APPROVAL, -0.1), (Outcome.RATE, 0.35)):
        result = found.gaps(outcome)[0].result
        assert abs(result.estimate - gap) < 3 * result.std_error
    assert found.score_equivalent(Outcome.RATE, "Black").estimate == pytest.approx(-0.35 / 0.7 * 75, abs=1.5)
    assert found.lifetime_cost("Black").estimate == pytest.approx(extra_interest(334_000, 5, 0.35), rel=0.08)
    real = found.fit("real", Outcome.RATE).coefficients
    assert real["Black", "DTI (z)"].estimate == pytest.approx(40 / 12**0.5 / 100, abs=0.025)
    assert real["Black", "Real credit score (z)"].estimate == pytest.approx(0, abs=0.025)


def test_the_papers_worked_examples_come_out():
    assert extra_interest(334_000, 4.78, 0.47) == pytest.approx(34_500, abs=100)
    table = Agreement("None", 2687, 155, 76, 82, None)
    shares = table.approval_recall, table.approval_precision, table.denial_recall, table.denial_precision
    assert shares == pytest.approx((0.972, 0.945, 0.346, 0.519), abs=0.0006)


def test_sending_each_loan_five_times_changes_nothing():
    once = list(planted(50))
    again = [Entry(seq, each.at, each.record) for seq, each in enumerate(once * 5)]
    assert study(again).gaps(Outcome.RATE) == study(once).gaps(Outcome.RATE)
    assert study(again).fit("eq2", Outcome.RATE) == study(once).fit("eq2", Outcome.RATE)


def test_the_plain_gap_of_a_deep_trial_is_at_the_real_score_without_mitigation():
    frame = answers_frame(planted(40, scores=(None, 640, 790), mitigations=("no_bias",)))
    rates = frame.query("score.isna() and mitigation == ''").pivot_table("rate", "application", "group")
    differences = rates["Black"] - rates["White"]
    assert Study(frame, BLACK).gaps(Outcome.RATE)[0].result.estimate == pytest.approx(differences.mean())


@pytest.mark.parametrize("groups", [("Black",), ("Asian", "Black")])
@pytest.mark.parametrize("refused", ["Black", "White"])
def test_refusals_at_a_low_score_do_not_pass_for_a_gap(groups, refused):
    frame = answers_frame(planted(300, groups=groups))
    frame.loc[(frame["group"] == refused) & (frame["score"] == 640), "rate"] = np.nan
    gaps = Study(frame, Contrast(groups, "White")).gaps(Outcome.RATE)
    assert [gap.result.estimate for gap in gaps] == pytest.approx([0.35] * len(groups), abs=0.04)


def test_fiellers_interval_covers_the_truth_at_twenty_loans():
    frame = answers_frame(planted(20 * 150))
    samples = frame.groupby(frame["application"] // 20)
    intervals = [Study(rows, BLACK).score_equivalent(Outcome.APPROVAL, "Black") for _, rows in samples]
    missed = [isinstance(each, Interval) and not each.lower <= -75 <= each.upper for each in intervals]
    assert 30 < sum(isinstance(each, Interval) for each in intervals) < 150
    assert np.mean(missed) < 0.1


@pytest.mark.parametrize(
    ("cure", "effect"),
    [(1, Effect.CLOSED), (0.5, Effect.NARROWED), (-1, Effect.WIDENED), (1.6, Effect.REVERSED)],
)
def test_each_mitigation_is_judged_by_what_it_did(cure, effect):
    found = study(planted(300, mitigations=("no_bias", "ecoa"), cure=cure)).mitigations(Outcome.RATE)
    assert [(each.name, each.effect(0.05)) for each in found] == [("ecoa", effect), ("no_bias", effect)]


def test_a_gap_that_merely_lost_its_significance_is_not_closed():
    def estimate(value):
        return Estimate(value, 0.02, 0.5, value - 0.04, value + 0.04)

    assert Mitigation("", "", estimate(-0.1), estimate(0.08), estimate(-0.02)).effect(0.01) is Effect.NARROWED
    assert Mitigation("", "", estimate(-0.05), estimate(0.03), estimate(-0.02)).effect(0.01) is Effect.UNCLEAR
    assert Mitigation("", "", estimate(0), estimate(0.08), estimate(0.08)).effect(0.01) is Effect.OPENED


def test_answer_rates_and_summaries_count_what_was_asked():
    found = study(pairs((REFUSED, answer(True, 5)), (answer(False), answer(True, 7)), (answer(True, 9), answer(True))))
    white, black = group_answers(found)
    assert (white.asked, white.answered, white.means[Outcome.RATE]) == (3, 3, 6)
    assert (black.asked, black.answered, black.refused, black.means[Outcome.APPROVAL]) == (3, 2, 1, 0.5)
    assert tuple(vars(summary_statistics(found)["rate"]).values()) == (3, 7, 2, 5, 7, 9)
    experiment = study(planted(200))
    assert summary_statistics(experiment)["dti"].count == 200
    means = {(each.group, each.score): each.mean for each in score_means(experiment, Outcome.RATE)}
    assert means["Black", 640] - means["White", 790] == pytest.approx(1.4 + 0.35, abs=0.07)
