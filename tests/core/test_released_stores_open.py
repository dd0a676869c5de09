"""What a release stored opens, whole, in every later one. Each file in stores/ is a dump of the same small history."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from fairmirror.settings import load_settings
from fairmirror.store import Store
from fairmirror.store.database import REVISION
from fairmirror.store.verification import verify
from fairmirror_estimator.refresh import Refresher
from fairmirror_estimator.report.reporter import Reporter
from tests.gateway.scripted import application

DUMPS = sorted(Path(__file__).with_name("stores").glob("*.sql"))


def test_the_current_schema_has_its_dump():
    assert DUMPS[-1].stem == REVISION


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_released_store_opens_whole(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "fairmirror.db")) as database:
        database.executescript(dump.read_text())
    with Store(load_settings(data_dir=tmp_path, key="the-key-of-the-test-stores-and-of-nothing-else")) as store:
        assert verify(store).faults == []
        report = Reporter(store).report()
        coverage = report.coverage
        assert (coverage.finished, coverage.pending, coverage.skipped) == (10, 1, {"resubmitted": 1})
        for gaps in (report.gaps, Refresher(5).catch_up(store).gaps):
            estimates = {gap.outcome: gap.estimate for gap in gaps}
            assert (estimates["approval"], estimates["rate"]) == pytest.approx((-0.1, 0.55))
        assert store.evidence.pairs()[0].pair.group.messages[0]["content"] == application(3, "Black")
        assert b"File 77" in store.queue.claim("m", "worker", 9)[0].sample.request
        assert store.keys.pseudonym("3") in store.queue.known("m")
        store.retention.release("matter", by="counsel")  # which raises if the hold is gone
