import json
import stat

import pytest
from typer.testing import CliRunner

from fairmirror.errors import UserError
from fairmirror.records import DAY
from fairmirror_cli.commands.report import app
from tests.estimator.report.stores import APPROVE, DENY, START, open_store, pair, policy, record
from tests.shared import program


@pytest.fixture
def report(tmp_path):
    with open_store(tmp_path) as store:
        record(store, [policy(), *(pair(DENY, APPROVE) for _ in range(59))], at=START, batch=20, apart=DAY)
    return lambda *flags: CliRunner().invoke(
        app, ["--data-dir", str(tmp_path), *map(str, flags)], catch_exceptions=False
    )


def test_the_default_is_the_findings_as_text(report):
    assert "MATERIAL GAP: Black applicants are approved 100 points less often" in report().stdout


def test_a_period_is_in_utc_unless_it_has_an_offset(report):
    printed = json.loads(
        report("--format", "json", "--since", "2023-11-15", "--until", "2023-11-16T17:00-05:00").stdout
    )
    assert (printed["scope"]["since"], printed["scope"]["until"]) == ("2023-11-15T00:00:00Z", "2023-11-16T22:00:00Z")
    assert printed["coverage"]["finished"] == 20


@pytest.mark.parametrize(("name", "start"), [("a.HTML", b"<!doctype"), ("a.csv", b'"seq"'), ("a.pdf", b"%PDF")])
def test_a_files_ending_gives_its_format(report, tmp_path, name, start):
    if name == "a.pdf":
        program("chromium")
    assert report("--out", tmp_path / name).stdout == ""
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(("name", "format"), [("a.txt", "full"), ("a", "text")])
def test_a_text_file_has_the_full_report_and_one_with_no_ending_the_findings(report, tmp_path, name, format):
    report("--out", tmp_path / name)
    assert (tmp_path / name).read_text() == report("--format", format).stdout


@pytest.mark.parametrize("was_public", [False, True])
@pytest.mark.parametrize("flags", [["--pairs"], ["--format", "csv"]])
def test_a_file_of_applicants_data_is_private(report, tmp_path, flags, was_public):
    if was_public:
        (tmp_path / "a.txt").touch(0o644)
    report(*flags, "--out", tmp_path / "a.txt")
    assert stat.S_IMODE((tmp_path / "a.txt").stat().st_mode) == 0o600


def test_mistakes_are_named(report, tmp_path):
    assert "2026-04-01" in report("--since", "last week").stderr
    with pytest.raises(UserError, match="cannot write"):
        report("--out", tmp_path / "absent" / "report.txt")
    with pytest.raises(UserError, match="there is no store"):
        report("--data-dir", tmp_path / "absent")
