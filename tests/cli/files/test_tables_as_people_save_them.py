import gzip
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmirror.errors import UserError
from fairmirror_cli.files.cells import find_label, labels, numbers, numbers_or_labels
from fairmirror_cli.files.tables import read_columns

CLEAN = "loan id,race,rate\n1,Métis,6.125\n2,None,\n3,White,1250.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return archive.getvalue()


def read(tmp_path, content, names=("loan id", "race", "rate")):
    path = tmp_path / "table"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_columns(path, names)


def column(*values):
    return pd.Series(values, dtype="str", name="x")


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": ("Loans\r\n" + CLEAN.replace("\n", "\r\n")).encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "old Mac lines": "Loans\r" + CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip from a Mac": zipped(**{"loans.csv": CLEAN, "__MACOSX/._loans.csv": "junk"}),
    "titles and notes": "Loans, by race\n\nrate,in percent,\n" + CLEAN + "\nSource: ours\n",
    "empty rows": "\n,,\n" + CLEAN.replace("\n2", "\n\n  \n,,\n,\n2"),
    "case and spaces": CLEAN.replace("loan id,race", "LOAN_ID , Race").replace(",White,", ", White ,"),
    "a word for nothing": CLEAN.replace("None,", "None,N/A"),
    "thousands and percent": CLEAN.replace("1250.5", '"1,250.5"').replace("6.125", "6.125%"),
    "no last line end": CLEAN.strip(),
}


@pytest.mark.parametrize("how", SAVED)
def test_every_way_of_saving_reads_the_same(tmp_path, how):
    frame, layout = read(tmp_path, SAVED[how])
    assert frame["race"].tolist() == ["Métis", "None", "White"]
    assert numbers(frame["rate"], layout.decimal).fillna(-1).tolist() == [6.125, -1, 1250.5]


def test_an_accent_far_down_a_windows_file_is_read(tmp_path):
    frame, _ = read(tmp_path, ("loan id,race,rate\n" + "1,White,5\n" * 120_000 + "2,Métis,6\n").encode("cp1252"))
    assert frame["race"].iloc[-1] == "Métis"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("loan id,race,rate\n", "no rows"),
        ("loan id,race,rate", "no rows"),
        (CLEAN.replace("rate", "rates"), "no column 'rate'; it has 'rates'"),
        (CLEAN.replace("loan id", "loan id,race"), "2 columns called 'race'"),
        (CLEAN + "4,Smith, John,5\n", "4 cells in row 5"),
        (CLEAN + '4,"White,5\n5,Black,6\n', "2 cells in row 5"),
        (CLEAN + '4,White,"5\n5,Black,6\n', "should hold numbers"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot read"),
        (zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
        (zipped(**{"[Content_Types].xml": ""}), "workbook"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause) as raised:
        numbers(read(tmp_path, content)[0]["rate"], ".")
    assert "Smith" not in str(raised.value)


def test_a_mark_that_could_be_either_is_settled_by_the_file_or_refused(tmp_path):
    frame, layout = read(tmp_path, "a;b\n950;0,5\n1.200;1\n", ["a"])
    assert numbers(frame["a"], layout.decimal).tolist() == [950, 1200]
    frame, layout = read(tmp_path, "a;b\n950;0\n1.200;1\n", ["a"])
    with pytest.raises(UserError, match="decimal mark or a thousands mark"):
        numbers(frame["a"], layout.decimal)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_survive_any_locale(cents, marks):
    written = (f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents)
    assert numbers(column(*written), None).tolist() == [each / 100 for each in cents]


def test_yes_and_no_are_numbers_and_other_words_are_not():
    assert numbers(column("Yes", "FALSE", "1.0", "denied"), ".").tolist() == [1, 0, 1, 0]
    with pytest.raises(UserError, match="'maybe' in row 2"):
        numbers(column("yes", "maybe"), ".")


def test_spellings_of_a_label_are_one_label():
    races = labels(column("White", "WHITE", "White", "1", "1.0", "1", "0"))
    assert list(labels(column("Black", "Black.", "Black"))) == ["Black"] * 3
    assert labels(column("M\u00e9tis", "Me\u0301tis")).nunique() == 1
    assert races.tolist() == ["White"] * 3 + ["1"] * 3 + ["0"]
    assert [find_label(races, wanted) for wanted in (" white", "1.0", "false")] == ["White", "1", "0"]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1.5", "2"], "float64"),
        (["yes", "No"], "float64"),
        (["own", "rent"], "category"),
        (["1", "2", "3+"], "category"),
    ],
)
def test_a_control_is_a_number_or_a_category(values, kind):
    assert numbers_or_labels(column(*values), ".").dtype == kind


def test_a_stray_word_among_amounts_is_not_taken_for_a_category():
    with pytest.raises(UserError, match="'unknown'"):
        numbers_or_labels(column(*map(str, range(100)), "unknown"), ".")
