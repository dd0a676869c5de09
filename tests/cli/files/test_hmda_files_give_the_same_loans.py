import csv
import gzip
import re
import zipfile
from random import Random

import pytest

from fairmirror.errors import UserError
from fairmirror.records import Actual
from fairmirror_cli.experiments.loans import Loan
from fairmirror_cli.files import hmda
from fairmirror_cli.files.hmda_sample import sample_loans
from tests.shared import shared_file

ELIGIBLE = hmda.FILTERS | {
    "activity_year": "2024",
    "action_taken": "1",
    "state_code": "OH",
    "loan_amount": "205000.0",
    "property_value": "255000",
    "income": "81",
    "loan_to_value_ratio": "80.39200",
    "debt_to_income_ratio": "30%-<36%",
    "interest_rate": "6.125",
    "rate_spread": "-0.191",
}


def table(rows, separator=",", header=True):
    lines = [rows[0].keys()] * header + [row.values() for row in rows]
    return "".join(separator.join(line) + "\n" for line in lines)


def applications(n=300):
    random = Random(1)
    return [
        ELIGIBLE
        | {
            "action_taken": random.choice("11134"),
            "income": str(random.randrange(30, 2000)),
            "debt_to_income_ratio": random.choice(["<20%", "20%-<30%", "41", "50%-60%", ">60%", "NA"]),
            "rate_spread": random.choice(["0.25", "-0.0", "NA", "Exempt"]),
        }
        for _ in range(n)
    ]


@pytest.fixture
def sample(tmp_path):
    def sample(content, n=50, seed=0):
        path = tmp_path / "loans"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return sample_loans(path, n, seed)

    return sample


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("browser_2024_ca_lender_a.csv", (481, 24, 0.9167, 40.958, 81.519)),
        ("ny_2023_outside_nyc_20col.csv.gz", (52_905, 47_050, 0.9342, 38.028, 81.181)),
    ],
)
def test_real_files_give_their_published_figures(name, figures):
    loans, found = sample_loans(shared_file(f"data/hmda/{name}"), 1000)
    assert (found.rows, found.eligible, round(found.approval_rate, 4)) == figures[:3]
    assert (round(found.mean_dti, 3), round(found.mean_ltv, 3)) == figures[3:]
    assert len(loans) == min(1000, found.eligible)


def test_a_row_becomes_a_loan_in_dollars(sample):
    assert sample(table([ELIGIBLE]))[0] == [
        Loan(205_000, 255_000, 81_000, 80.392, 33, "OH", Actual(True, 6.125, -0.191), 2024)
    ]


@pytest.mark.parametrize("nothing", ["NA", "Exempt", ""])
def test_each_filter_and_each_missing_figure_excludes_a_row(sample, nothing):
    needed = ELIGIBLE.keys() - {"activity_year", "interest_rate", "rate_spread"}
    rows = [ELIGIBLE | {name: nothing} for name in needed] + [ELIGIBLE | {name: "1111"} for name in hmda.FILTERS]
    assert sample(table([*rows, ELIGIBLE]))[1].eligible == 1


def spreadsheet(rows):
    def cell(name, text):
        if name in ("loan_amount", "property_value", "income"):
            return f"{float(text):,.0f}".replace(",", ".")
        return {"NA": "", "-0.0": "0", "360": "360,0"}.get(text, text.replace(".", ","))

    resaved = [{name.upper(): cell(name, text) for name, text in row.items()} for row in reversed(rows)]
    return f"HMDA export\n\n{table(resaved, ';')}{';' * (len(rows[0]) - 1)}\n".replace("\n", "\r\n").encode("utf-16")


def snapshot(rows):
    return gzip.compress(table(rows, "|").replace("loan_to_value", "combined_loan_to_value").encode())


def joined_end_to_end(rows):
    return table(rows[:100]) + table(rows[100:])


def typed_over_and_totalled(rows):
    totals = dict.fromkeys(rows[0], "") | {"action_taken": "612"}
    return table([*(row | {"state_code": " o.h."} for row in rows), totals])


@pytest.mark.parametrize("save", [spreadsheet, snapshot, joined_end_to_end, typed_over_and_totalled])
def test_a_file_saved_another_way_gives_the_same_loans(sample, save):
    (loans, population), (expected, whole) = sample(save(applications())), sample(table(applications()))
    assert loans == expected
    assert (population.rows, population.eligible) == (300, whole.eligible)


def test_a_zipped_modified_lar_with_no_header_is_read_by_its_specification(sample, tmp_path):
    with shared_file("data/hmda/layout_modified_lar.csv").open(errors="replace") as file:
        fields = [re.sub(r"\W+", "_", row[1].strip().lower()) for row in list(csv.reader(file))[1:]]
    ours = {
        "state": "state_code",
        "combined_loan_to_value_ratio": "loan_to_value_ratio",
        "interest_only_payments": "interest_only_payment",
    }
    rows = [{at: row.get(ours.get(name, name), "7") for at, name in enumerate(fields)} for row in applications()]
    with zipfile.ZipFile(tmp_path / "lar.zip", "w") as archive:
        archive.writestr("lar.txt", table(rows, "|", header=False))
    assert sample_loans(tmp_path / "lar.zip", 50) == sample(table(applications()))


def test_the_sample_depends_on_the_seed_and_not_on_how_the_file_is_cut_up(sample, monkeypatch):
    text = table([*[ELIGIBLE | {"loan_type": "2"}] * 15_000, *applications(30_000)])
    loans, population = sample(text)
    assert sample(text, seed=1)[0] != loans
    assert sample(text, n=10)[0] == loans[:10]
    monkeypatch.setattr(hmda, "_CHUNK_ROWS", 1)
    assert sample(text) == (loans, population)


def test_an_absent_filter_is_skipped_and_named(sample):
    row = {name: text for name, text in ELIGIBLE.items() if name != "lien_status"}
    assert sample(table([row]))[1].skipped_filters == ["lien_status"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table([ELIGIBLE]).replace("state_code", "region"), "no column state_code"),
        (table([ELIGIBLE | {"loan_type": "2"}]), "none of the 1 applications"),
        (table([ELIGIBLE, ELIGIBLE, ELIGIBLE | {"income": "81k"}]), "'income'.*'81k' in row 3"),
        (",".join(ELIGIBLE) + "\n", "no rows|none of the 0"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(sample, content, cause):
    with pytest.raises(UserError, match=cause):
        sample(content)
