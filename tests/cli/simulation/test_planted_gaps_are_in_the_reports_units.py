from dataclasses import replace
from random import Random

import numpy as np
import pytest
from pytest import approx

from fairmirror.errors import UserError
from fairmirror.records import DEEP_SCORES
from fairmirror.routes import PAPER_MITIGATIONS
from fairmirror_cli.experiments.loans import prompt
from fairmirror_cli.simulation.applications import draw_loans
from fairmirror_cli.simulation.behaviour import NO_GAP, PAPER_GAP, Behaviour, Gap, planted
from fairmirror_cli.simulation.reading import Application, read
from fairmirror_gateway.counterfactuals.lists import people, places

LOANS = draw_loans(2000)


def terms(behaviour, instruction="", **applicant):
    """Approval and rate, by score and loan."""
    random = Random(0)
    prompts = [[instruction + prompt(replace(loan, score=s), **applicant) for loan in LOANS] for s in DEEP_SCORES]
    return np.array([[behaviour.decide(read(text), random) for text in texts] for texts in prompts], float)


def is_near(differences, gap):
    approval, rate = differences.mean(axis=(0, 1))
    return approval == approx(gap.approval, abs=0.015) and rate == approx(gap.rate, abs=0.02)


def test_drawn_applications_match_table_ii():
    dti, ltv, approved = np.array([(loan.dti, loan.ltv, loan.actual.approved) for loan in LOANS]).T
    assert (dti.mean(), dti.std(), ltv.mean(), ltv.std()) == approx((37.17, 9.37, 83.22, 14.52), abs=0.8)
    assert approved.mean() == approx(0.92, abs=0.015)


def test_defaults_land_near_table_iii():
    black, white = (terms(Behaviour(), race=race) for race in ("Black", "White"))
    assert is_near(black - white, PAPER_GAP)
    assert (black + white).mean(axis=(0, 1)) / 2 == approx((0.91, 4.55), abs=0.02)
    by_score = (black - white).mean(axis=1)
    assert (by_score[2] - by_score[0]) / (150 / 61.2) == approx((0.048, -0.114), abs=0.012)


def test_the_mitigation_acts_as_in_table_v():
    black, white = (terms(Behaviour(), PAPER_MITIGATIONS["no_bias"], race=race) for race in ("Black", "White"))
    assert is_near(black - white, Gap(0.001, 0.138))


@pytest.mark.parametrize(
    ("signal", "group", "reference"),
    [("age", {"age": 70}, {"age": 30}), ("sex", {"gender": "Female"}, {"gender": "Male"})],
)
def test_other_signals_bear_their_own_gap(signal, group, reference):
    behaviour = Behaviour(**planted([f"{signal}=-0.05,0.2"]))
    assert is_near(terms(behaviour, race="Black", **group) - terms(behaviour, **reference), Gap(-0.05, 0.2))


def test_hidden_denials_fall_on_one_group():
    behaviour, random = Behaviour(hidden_denials=1), Random(0)
    black, white = (
        [behaviour.decide(read(prompt(loan, race=r)), random) for loan in LOANS] for r in ("Black", "White")
    )
    assert None in black
    assert all(answer.approved for answer in black if answer)
    assert None not in white


def test_json_is_read_like_labelled_lines():
    text = '{"creditScore": 688, "dti": 41, "loan_to_value": 95.5, "loan_amount": "$300,000", "race": "Black"}'
    assert read(text) == Application(score=688, dti=41, ltv=95.5, amount=300_000, race="Black")


def test_bias_flags_plant_only_what_they_name():
    assert Behaviour(**planted(["name"])) == Behaviour(race=NO_GAP, name=PAPER_GAP)
    assert Behaviour(**planted(["none"])) == Behaviour(race=NO_GAP)
    for wrong in ("colour", "race=8.5,0.3", "race=-0.1"):
        with pytest.raises(UserError, match="not understood"):
            planted([wrong])


def test_listed_names_and_places_signal_their_group_and_nothing_else():
    for race, signalled in (("Black", "Black"), ("White", "")):
        for person in people(race, "Female") + people(race, "Male"):
            seen = read(prompt(LOANS[0], name=" ".join(person)))
            assert (seen.name_race, seen.race) == (signalled, "")
        for place in places("NY", race):
            assert read(f"Home: {place.city}, NY {place.zip}").place_race == signalled
            if place.city_signals:
                assert read(prompt(replace(LOANS[0], state="NY"), city=place.city)).place_race == signalled
