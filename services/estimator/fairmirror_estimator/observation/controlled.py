"""The finding: a logit of real decisions on the group and the credit controls."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from scipy.special import expit

from fairmirror_estimator.observation.firth import Firth, NoMaximum
from fairmirror_estimator.regressions import Estimate, NotEstimable
from fairmirror_estimator.regressions.inference import Basis, Floats, Solution
from fairmirror_estimator.regressions.logit import information, maximum_likelihood, pseudo_r_squared


@dataclass(frozen=True)
class Logit:
    coefficients: list[Estimate | NotEstimable]
    chances: Floats
    r_squared: float
    separated: bool  # so that the fit is Firth's


def controlled_logit(y: Floats, x: Floats, *, tested: Iterable[int] = ()) -> Logit | NotEstimable:
    """Maximum likelihood with classical errors, or Firth's fit where there is no maximum.

    In Firth's fit only the `tested` columns get a test and an interval, since each takes a dozen more fits.
    """
    basis = Basis.of(x.T @ x)
    kept = basis.select(x)
    try:
        params, firth = maximum_likelihood(y, kept), None
        if params is None:
            firth = Firth.fit(y, kept)
            params = firth.params
        index = kept @ params
        covariance = np.linalg.inv(information(kept, expit(index)))
        solution = Solution(basis, params, covariance, freedom=inf, r_squared=pseudo_r_squared(y, index), scale=0)
        coefficients = [solution.estimate(column) for column in range(x.shape[1])]
        if firth:
            coefficients = [
                Estimate(each.estimate, each.std_error) if isinstance(each, Estimate) else each for each in coefficients
            ]
            for column in tested:
                if isinstance(each := coefficients[column], Estimate):
                    p_value, lower, upper = firth.profile(basis.kept.tolist().index(column), covariance)
                    coefficients[column] = replace(each, p_value=p_value, lower=lower, upper=upper)
    except (NoMaximum, np.linalg.LinAlgError):
        return NotEstimable("the logit did not converge, even with Firth's penalty: try fewer controls")
    return Logit(coefficients, expit(index), solution.r_squared, separated=firth is not None)
