"""The report's regressions on 600,000 answers, beside the same tables in pyfixest, in CPU seconds.

    python -m bench.regressions [experiment] [live]

pyfixest is given its rows ready filtered and standardized, fits both outcomes at once, and keeps no data. Our time
includes the filtering and standardizing. The exit status is 1 if a target is missed, or a coefficient or an error
differs.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyfixest

from bench import claims
from fairmirror.records import DEEP_SCORES, Contrast, Entry, Outcome
from fairmirror_estimator.regressions import SPECIFICATIONS, TABLES, Fit, Study, answers_frame
from tests.estimator.regressions.planted import planted
from tests.estimator.regressions.references import formula, sample

ANSWERS = 600_000
OUTCOMES = (Outcome.APPROVAL, Outcome.RATE)
LINEAR, LOGITS = TABLES["III"] + TABLES["V"], TABLES["VII"] + TABLES["VIII"]


def experiment(answers: int) -> list[Entry]:
    return list(planted(answers // 12, mitigations=("no_bias",)))


def live(answers: int) -> list[Entry]:
    """Pairs, with one trial in ten deep."""
    trials = answers * 10 // 34
    deep = list(planted(trials // 10, scores=(None, *DEEP_SCORES), mitigations=("no_bias",)))
    return deep + list(planted(trials, scores=(None,), seed=1))[len(deep) :]


def ours(frame: pd.DataFrame, names: tuple[str, ...]) -> list[list[float]]:
    study = Study(frame, Contrast(("Black",), "White"))
    fits = [study.fit(name, each) for name in names for each in OUTCOMES[: 1 if name in LOGITS else 2]]
    return [
        sorted(figure for term in fit.coefficients.values() for figure in (term.estimate, term.std_error))
        for fit in fits
        if isinstance(fit, Fit)
    ]


def theirs(samples: dict[str, pd.DataFrame]) -> list[list[float]]:
    options = {"vcov": {"CRV1": "application"}, "fixef_rm": "none", "copy_data": False, "lean": True}
    fits = []
    for name, rows in samples.items():
        if name in LOGITS:
            fits.append(pyfixest.feglm(f"approval ~ {formula(name)}", rows, family="logit", **options))
        else:
            fits += pyfixest.feols(f"approval + rate ~ {formula(name)} | application", rows, **options).to_list()
    return [sorted([*fit.coef(), *fit.se()]) for fit in fits]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of three runs."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def race(frame: pd.DataFrame, names: tuple[str, ...]) -> tuple[float, float]:
    """Our seconds and pyfixest's, for fits that must agree."""
    by_arms = {SPECIFICATIONS[name].arms: name for name in names}
    rows = {arms: sample(frame, name, "rate") for arms, name in by_arms.items()}
    samples = {name: rows[SPECIFICATIONS[name].arms] for name in names}
    (mine, found), (other, expected) = timed(partial(ours, frame, names)), timed(partial(theirs, samples))
    for figures, reference in zip(found, expected, strict=True):
        np.testing.assert_allclose(figures, reference, atol=1e-5)
    return mine, other


def compare(traffic: Callable[[int], list[Entry]], linear: tuple[str, ...]) -> Iterator[claims.Claim]:
    seconds, frame = timed(partial(answers_frame, traffic(ANSWERS)))
    yield claims.Claim(None, f"{len(frame):,} answers framed in {seconds:.2f} s")
    times = {"fixed effects": race(frame, linear), "logits": race(frame, LOGITS)}
    for title, (mine, other) in times.items():
        yield claims.Claim(None, f"{title}: {mine:.2f} s, pyfixest {other:.2f} s: {other / mine:.1f}x")
    mine, other = np.sum(list(times.values()), axis=0)
    yield claims.at_least(other / mine, 2, "pyfixest's time for all the tables over ours")


PARTS = {"experiment": partial(compare, experiment, LINEAR), "live": partial(compare, live, LINEAR + TABLES["real"])}

if __name__ == "__main__":
    sys.exit(claims.run(PARTS, __doc__))
