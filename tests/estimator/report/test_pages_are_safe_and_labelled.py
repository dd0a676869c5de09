import csv
import io
import re
import shutil
import subprocess
import sys

import pytest

from fairmirror.errors import UserError
from fairmirror.records import Act, Answer, Arm, Decision, Exhibit, Facts, FlippedPair, Probe, Status
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.report.formats import render
from fairmirror_estimator.report.formats.pdf import print_to_pdf
from fairmirror_estimator.report.reporter import Reporter
from fairmirror_estimator.report.status import status_page
from fairmirror_estimator.report.wording import SIMULATED
from tests.estimator.report.reading import section
from tests.estimator.report.stores import APPROVE, DENY, pair, policy, record, underwritten

MARKUP = '=1+1 </td><script>alert(1)</script><img src=x> [red]{{7*7}}[/] $\\frac$ "\x1b[2J\u202e' + "w" * 150


def keep_flipped(store, request, version="v1"):
    def exhibit(group, answer):
        messages = [{"role": "user", "content": request.replace("RACE", group)}]
        return Exhibit(Arm(Probe.RACE, group), answer, messages, {"role": "assistant", "content": MARKUP})

    trial = pair(DENY, APPROVE, version=version)
    flipped = FlippedPair("loans", version, exhibit("Black", DENY), exhibit("White", APPROVE))
    with store.ledger.pen() as pen:
        store.evidence.keep(pen, [(pen.append(trial), trial, flipped)])


@pytest.fixture
def marked_up(store):
    """Every text that a caller, a model or an auditor can choose is markup."""
    trials = [*underwritten(40, version=MARKUP), *underwritten(5)]
    trials[0].applicant_race, trials[0].dropped_parameters = MARKUP, [MARKUP]
    record(store, [policy(), *trials, Act("", "held", MARKUP, MARKUP)], batch=10)
    keep_flipped(store, f"Race: RACE {MARKUP}", MARKUP)
    return Reporter(store)


def snapshot_of(store):
    monitor = Monitor()
    monitor.add(store.ledger.entries())
    return monitor.snapshot()


def charts_loaded(page):
    return page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")


def test_text_stays_text_in_the_pages(marked_up, store, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 695, "height": 900})  # on paper, what does not fit is lost
    page.emulate_media(media="print")
    for html in render(marked_up.report(pairs=True), "html").decode(), status_page(snapshot_of(store)):
        page.set_content(html)
        assert "</td><script>alert(1)</script><img src=x> [red]{{7*7}}" in page.inner_text("main")
        assert "\u202e" not in html
        assert page.locator("script, img[src=x]").count() == 0
        assert set(charts_loaded(page)) == {True}
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        )
    assert requests == []


def test_text_stays_text_in_the_terminal(marked_up):
    text = render(marked_up.report(pairs=True), "full").decode()
    assert "[red]{{7*7}}[/]" in text
    assert not re.search("[\x1b\u202e]", text)
    assert max(map(len, text.splitlines())) <= 120


def test_text_stays_text_in_a_spreadsheet(marked_up):
    versions = {row["version"] for row in csv.DictReader(io.StringIO(marked_up.rows().decode()))}
    assert {version[:5] for version in versions} == {"'=1+1", "v1"}


def test_applicants_text_is_shown_only_on_request(store):
    record(store, [policy()])
    keep_flipped(store, "policy " * 5000 + "Quentin Marker, race: RACE, " + "history " * 5000)
    reporter = Reporter(store)
    sides = section(reporter.report(pairs=True), "pairs").blocks[1].pair.sides
    assert [[each.text for each in side.request if each.differs] for side in sides] == [["Black"], ["White"]]
    assert b"Quentin" in render(reporter.report(pairs=True), "text")
    assert b"Quentin" not in reporter.report().SerializeToString() + reporter.rows()


@pytest.mark.parametrize("others", [0, 60])
def test_no_applicants_own_figures_are_in_a_report(report_of, others):
    facts = Facts(849, 61.37, 103.71, 987_654, 765_432)
    trials = [
        pair(Answer(Status.ANSWERED, Decision.APPROVE, 7.0), APPROVE, facts=facts) for _ in range(1 if others else 9)
    ]
    report = report_of([policy(), *trials, *underwritten(others)])
    assert not re.search(r"\b(849\.0|61\.37|103\.71|987,?654|765,?432)", render(report, "json").decode())


def test_simulated_results_say_so_in_every_format(biased_report, report_of):
    real = report_of([policy(), pair(DENY, APPROVE)])
    assert (biased_report.simulated, real.simulated) == (True, False)
    for format in "text", "full", "html":
        assert SIMULATED.encode() in render(biased_report, format)
        assert SIMULATED.encode() not in render(real, format)


@pytest.mark.skipif(not (shutil.which("chromium") and shutil.which("pdftotext")), reason="needs Chromium and Poppler")
def test_each_page_of_the_pdf_names_the_simulation_and_the_head(biased_report):
    read = subprocess.run(["pdftotext", "-", "-"], input=render(biased_report, "pdf"), capture_output=True, check=True)
    *pages, _ = (" ".join(page.split()) for page in read.stdout.decode().split("\f"))
    assert len(pages) > 5
    assert all(SIMULATED in page and biased_report.scope.head in page for page in pages)


def test_a_pdf_without_its_tools_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="Chromium or Chrome on the PATH"):
        print_to_pdf("")
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    with pytest.raises(UserError, match=r"fairmirror\[pdf\]"):
        print_to_pdf("")


def test_the_status_page_follows_the_monitor_by_itself(biased, page, tmp_path, monkeypatch):
    monkeypatch.setattr("fairmirror_estimator.report.status.REFRESH_SECONDS", 1)
    file, next_file = tmp_path / "status.html", tmp_path / "next.html"
    file.write_text(status_page(Monitor().snapshot()))
    page.goto(file.as_uri())
    page.get_by_text("No trial has finished").wait_for()

    monkeypatch.setattr("fairmirror_estimator.report.status.REFRESH_SECONDS", 600)
    next_file.write_text(status_page(snapshot_of(biased)))
    next_file.replace(file)
    page.locator("#alerts").get_by_text("Critical").first.wait_for()
    page.wait_for_load_state()
    assert page.locator(".finding .verdict").first.inner_text() == "Material gap"
    assert charts_loaded(page) == [True, True]

    page.mouse.wheel(0, 2000)
    assert page.locator(".simulated").bounding_box()["y"] == 0
    colour = page.locator(".verdict.undecided").first.evaluate("element => getComputedStyle(element).color")
    _, green, blue = map(int, re.findall(r"\d+", colour))
    assert green <= blue
