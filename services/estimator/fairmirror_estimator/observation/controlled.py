"""The finding: a logit of real decisions on the group and the credit controls."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
from scipy.special import expit

from fairmirror_estimator.observation.firth import Firth, NoMaximum
from fairmirror_estimator.regressions import Estimate, NotEstimable
from fairmirror_estimator.regressions.inference import Basis, Flags, Floats, Solution
from fairmirror_estimator.regressions.logit import information, maximum_likelihood, pseudo_r_squared

_SETTLED = NotEstimable("every row of this level has the same outcome")


@dataclass(frozen=True)
class Logit:
    coefficients: list[Estimate | NotEstimable]
    chances: Floats
    r_squared: float
    separated: bool = False  # so that the fit is Firth's


def controlled_logit(y: Floats, x: Floats, settled: Flags, *, groups: int = 0) -> Logit | NotEstimable:
    """Maximum likelihood with classical errors, or Firth's fit where there is no maximum. Groups are the first columns.

    A `settled` row is in a category, such as a county, whose outcome never varies. That category's coefficient runs
    off to infinity and the others tend to their values without its rows, so those are what is fitted.
    """
    rest = x[~settled] if settled.any() else x
    gone = np.flatnonzero(x.any(axis=0) & ~rest.any(axis=0))
    try:
        plain = None if settled.all() or (gone < groups).any() else _plain(y[~settled], rest)
        if plain is None:
            return _penalised(y, x, groups)
    except (NoMaximum, np.linalg.LinAlgError):
        return NotEstimable("the logit did not converge, even with Firth's penalty: try fewer controls")
    chances = y.copy()
    chances[~settled] = plain.chances
    coefficients = [_SETTLED if column in gone else each for column, each in enumerate(plain.coefficients)]
    return Logit(coefficients, chances, plain.r_squared)


def _plain(y: Floats, x: Floats) -> Logit | None:
    basis = Basis.of(x.T @ x)
    params = maximum_likelihood(y, basis.select(x))
    return None if params is None else _logit(y, x, basis, params)[0]


def _penalised(y: Floats, x: Floats, groups: int) -> Logit:
    """Only the groups get a test and an interval, since each takes a dozen more fits."""
    basis = Basis.of(x.T @ x)
    firth = Firth.fit(y, basis.select(x))
    logit, covariance = _logit(y, x, basis, firth.params)

    def profiled(column: int, wald: Estimate | NotEstimable) -> Estimate | NotEstimable:
        if isinstance(wald, NotEstimable):
            return wald
        test = firth.profile(basis.kept.tolist().index(column), covariance) if column < groups else ()
        return Estimate(wald.estimate, wald.std_error, *test)

    return replace(logit, coefficients=[profiled(*each) for each in enumerate(logit.coefficients)], separated=True)


def _logit(y: Floats, x: Floats, basis: Basis, params: Floats) -> tuple[Logit, Floats]:
    kept = basis.select(x)
    index = kept @ params
    covariance = np.linalg.inv(information(kept, expit(index)))
    solution = Solution(basis, params, covariance, freedom=inf, r_squared=pseudo_r_squared(y, index), scale=0)
    return Logit(list(map(solution.estimate, range(x.shape[1]))), expit(index), solution.r_squared), covariance
