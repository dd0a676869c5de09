import pytest

from fairmirror.records import Probe, Skip
from fairmirror_estimator.report.reporter import Reporter
from tests.estimator.report.stores import open_store, policy, record, underwritten
from tests.shared import program


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def report_of(store):
    def report(records, **options):
        record(store, records)
        return Reporter(store).report(**options)

    return report


@pytest.fixture(scope="package")
def biased(tmp_path_factory):
    """A simulated model that takes 60 points from a stated race and none from a name."""
    trials = underwritten(1200, version="simulated-underwriter", penalties={Probe.RACE: 60, Probe.NAME: 0}, deep=0.4)
    with open_store(tmp_path_factory.mktemp("biased")) as opened:
        record(opened, [policy(), *trials, Skip("loans", "budget_spent", 50)])
        yield opened


@pytest.fixture(scope="package")
def biased_report(biased):
    return Reporter(biased).report()


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver, driver.chromium.launch(executable_path=program("chromium")) as browser:
        yield browser.new_page()
