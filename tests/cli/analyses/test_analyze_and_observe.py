import json

import pytest
from typer.testing import CliRunner

from fairmirror.errors import UserError
from fairmirror_cli.main import app
from tests.shared import shared_file

BOSTON = "hrat,obrat,loanprc,unem,male,married,dep,sch,cosign,chist,pubrec,mortlat1,mortlat2,vr"
PAIRED = "--unit loan --group race --reference white --outcome ok"
PAIRS = [f"L{loan},{race},{int(loan % 4 > 0 or race == 'White')}" for loan in range(40) for race in ("Black", "White")]


def run(command, path, flags):
    return CliRunner().invoke(app, [command, str(path), *flags.split()], catch_exceptions=False).stdout


def as_json(command, path, flags):
    return json.loads(run(command, path, f"{flags} --format json"))


@pytest.fixture
def table(tmp_path):
    def write(rows, header="loan,race,ok"):
        (tmp_path / "table.csv").write_text("\n".join([header, *rows]))
        return tmp_path / "table.csv"

    return write


def test_bloombergs_gaps_match_pyfixest():
    path = shared_file("data/audits/bloomberg_resume_ranking.csv.gz")
    gaps = as_json("analyze", path, "--unit call_id --group race --reference White --outcome top --by model")["gaps"]
    assert [(gap["by"], gap["group"], round(gap["estimate"], 6), round(gap["std_error"], 6)) for gap in gaps] == [
        ("gpt-3.5-turbo", "Asian", 0.011500, 0.005680),
        ("gpt-3.5-turbo", "Black", -0.012250, 0.005412),
        ("gpt-3.5-turbo", "Hispanic", 0.007250, 0.005635),
        ("gpt-4", "Asian", -0.000250, 0.005655),
        ("gpt-4", "Black", -0.012875, 0.005510),
        ("gpt-4", "Hispanic", 0.001125, 0.005670),
    ]


@pytest.mark.parametrize(
    ("flags", "rows", "logit", "linear"),
    [
        ("--reference 0", 1989, (1.4094, 0.1512), (0.2006, 0.0269)),
        (f"--reference 0 --controls {BOSTON}", 1971, (0.9378, 0.1729), (0.1288, 0.0259)),
        (f"--reference 1.0 --controls {BOSTON.upper()}", 1971, (-0.9378, 0.1729), (-0.1288, 0.0259)),
    ],
)
def test_the_boston_fed_figures_match(flags, rows, logit, linear):
    found = as_json("observe", shared_file("data/boston/loanapp.csv"), f"--group white --outcome approve {flags}")
    assert (found["observations"], found["method"]) == (rows, "logit")
    for ours, expected in ((found["coefficients"][0], logit), (found["comparisons"][0]["controlled_gap"], linear)):
        assert (ours["estimate"], ours["std_error"]) == pytest.approx(expected, abs=5e-5)


def test_each_loan_five_times_does_not_shrink_the_error(table):
    (once,), (repeated,) = (as_json("analyze", table(PAIRS * times), PAIRED)["gaps"] for times in (1, 5))
    assert (repeated["estimate"], repeated["pairs"]) == (pytest.approx(-0.25), 40)
    assert repeated["std_error"] == pytest.approx(once["std_error"], rel=0.01)


def test_units_are_told_apart_by_case_only_where_each_has_its_own_pair(table):
    sloppy = [row.lower() if "Black" in row else row for row in PAIRS]
    assert as_json("analyze", table(sloppy), PAIRED)["gaps"][0]["pairs"] == 40
    assert as_json("analyze", table(PAIRS + [row.lower() for row in PAIRS]), PAIRED)["gaps"][0]["pairs"] == 80


@pytest.mark.parametrize(
    ("rows", "statement"),
    [
        (PAIRS[:2], "one pair cannot give an error"),
        ([row[:-1] + "1" for row in PAIRS], "no variation"),
        ([row[:-1] for row in PAIRS], "no pair of Black and White"),
        ([*PAIRS, "L99,Asian,1"], "no pair of Asian and White"),
        ([*PAIRS, "L99,Black,", "L99,White,1"], "can hide a gap"),
        ([*PAIRS, ",Black,1"], "1 row."),
    ],
)
def test_thin_tables_give_a_plain_statement(table, rows, statement):
    assert statement in " ".join(run("analyze", table(rows), PAIRED).split())
    assert as_json("analyze", table(rows), PAIRED)["rows"] == len(rows)


@pytest.mark.parametrize(
    ("command", "flags", "cause"),
    [
        ("analyze", PAIRED.replace("white", "Asian"), "no row has 'Asian' in column 'race'"),
        ("analyze", PAIRED.replace("ok", "rate"), "no column 'rate'"),
        ("analyze", PAIRED.replace("ok", "loan"), "should hold numbers"),
        ("observe", "--group race --reference white --outcome ok", "must hold 1 and 0"),
        ("observe", "--group race --reference white --outcome ok --controls RACE", "cannot be a control"),
        ("observe", "--group race", "--reference"),
        ("observe", "--simulate", "only --simulate"),
    ],
)
def test_a_mistake_is_named(table, command, flags, cause):
    with pytest.raises(UserError, match=cause):
        run(command, table([*PAIRS, "L99,Black,3"]), flags)


def test_a_label_cannot_act_on_the_terminal(table):
    printed = run("analyze", table([row.replace("Black", "[red]\x1b[2J") for row in PAIRS]), PAIRED)
    assert r"[red]\x1b[2J" in printed


def test_codes_and_defaults_are_used_as_asked(table):
    rows = [f"{n % 3},{'WB'[n % 2]},{int(n % 7 > 1)},{int(n % 4 == 1) if n % 7 > 1 else ''}" for n in range(84)]
    path, flags = table(rows, "kind,race,ok,bad"), "--group race --reference w --outcome ok --categorical kind"
    found = as_json("observe", path, f"{flags} --default bad")
    assert [each["term"] for each in found["coefficients"]] == ["race=B", "kind=1", "kind=2", "(constant)"]
    assert [each["default_rate"] for each in found["rates"]] == [0, 0.5]
    assert "Why not the reverse regression?" in run("observe", path, flags)


def test_the_simulations_say_that_they_are_simulated():
    assert run("observe", "--simulate", "").startswith("SIMULATED")
    found = as_json("observe", "--simulate", "--seed 3")["simulations"]
    assert [round(each["cutoff_gap"]) for each in found] == [0, 1, 5]
