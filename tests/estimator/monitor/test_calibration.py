"""The short form of `make calibrate`."""

import pytest

from bench.calibrate import ROWS, measure

RUNS = {"False alarms: a whole": 20, "Pairs": 101, "Delay": 41}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.title)
def test_the_monitor_meets_its_figures(row):
    runs = next((runs for start, runs in RUNS.items() if row.title.startswith(start)), 40)
    monitor, *others = measure(row, runs, seed=1)
    assert monitor <= row.most
    if row.most < 1:
        assert all(other > 0.2 for other in others), "these runs should be able to fool a test"
