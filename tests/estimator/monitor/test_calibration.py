"""The short form of `make calibrate`."""

import numpy as np
import pytest

from bench.calibrate import ROWS, differences, flips, measure
from fairmirror_estimator.monitor.watch import Terms, Watch

RUNS = {"False alarms: a whole": 20, "Pairs": 101, "Delay": 41}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.title)
def test_the_monitor_meets_its_figures(row):
    runs = next((runs for start, runs in RUNS.items() if row.title.startswith(start)), 40)
    monitor, *others = measure(row, runs, seed=1)
    assert monitor <= row.most
    if row.most < 1:
        assert all(other > 0.2 for other in others), "these runs should be able to fool a test"


def test_a_generous_alpha_is_largely_spent_but_not_overspent():
    """The default alpha is too small for a few runs to tell a valid test from a slightly invalid one."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(400):
        watch = Watch(Terms(bound=1, tolerance=0.01, alpha=0.3, change_alpha=0.3))
        watch.extend(differences(flips(rng, 1000, chance=0.5)), [0.0] * 1000)
        alarms += watch.gap is not None
    assert 0.15 < alarms / 400 <= 0.3
