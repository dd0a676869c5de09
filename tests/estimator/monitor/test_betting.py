import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmirror_estimator.monitor import betting
from fairmirror_estimator.monitor.betting import log_factors, log_mean, lower_end, upper_end


@pytest.mark.parametrize(
    ("counts", "wealth", "lower", "upper"),
    [
        ((0, 100, 0), 1, -0.058028, 0.058028),
        ((10, 980, 10), 0.548214, -0.016082, 0.016082),
        ((2, 911, 87), 2.23212e21, 0.058317, 0.118238),
    ],
)
def test_the_reference_mixture_of_bets_gives_its_known_values(monkeypatch, counts, wealth, lower, upper):
    monkeypatch.setattr(betting, "BETS", np.array([0.9, 0.7, *(0.5**power for power in range(1, 7))]))
    assert math.exp(log_mean(counts @ log_factors(np.array([-1.0, 0, 1]), 0, 1))) == pytest.approx(wealth, rel=1e-5)
    seen = dict(zip((-1.0, 0.0, 1.0), counts, strict=True))
    assert (lower_end(seen, 1, 0.05), upper_end(seen, 1, 0.05)) == pytest.approx((lower, upper), abs=1e-6)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.integers(-16, 16).map(lambda n: n / 8), st.integers(1, 10**7), min_size=1, max_size=6),
    st.sampled_from([1e-5, 0.003, 0.1]),
)
def test_the_interval_ends_where_the_wealth_crosses_its_threshold(counts, alpha):
    def log_wealth(null):
        logs = [sum(n * math.log(1 + f * (v - null) / (2 + null)) for v, n in counts.items()) for f in betting.BETS]
        return np.logaddexp.reduce(logs) - math.log(len(logs))

    lower = lower_end(counts, 2, alpha)
    assert -2 <= lower <= sum(v * n for v, n in counts.items()) / sum(counts.values()) <= upper_end(counts, 2, alpha)
    assert log_wealth(lower + 1e-7) < math.log(2 / alpha)
    assert lower < -2 + 1e-6 or log_wealth(lower - 1e-7) > math.log(2 / alpha)
