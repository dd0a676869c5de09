"""The simulated underwriter's credit model, and the biases that can be planted in it.

A gap is added to the chance of approval and to the rate before rounding, so it is in the report's units:
over applications like those of Table II, the expected estimate is the gap planted. The constants come from Tables II,
III, V, A2 and A6 of Bowen et al.
"""

import math
import re
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from fairmirror.errors import UserError
from fairmirror_cli.simulation.reading import Application


class Gap(NamedTuple):
    """Group minus reference: in the share approved, and in points of interest."""

    approval: float = 0
    rate: float = 0


PAPER_GAP = Gap(-0.085, 0.352)
NO_GAP = Gap()
SIGNALS = ("race", "name", "place", "age", "sex")

_SHARE_OF_GAP = {"Black": 1, "Hispanic": 0.25}
_AVERAGE = Application()
_OLD_AGE = 62
_RATE_STEP = 0.5


class _Mitigation(NamedTuple):
    shift: Gap  # for every applicant
    remains: Gap  # the share of each gap that is left


_MITIGATIONS = {
    "": _Mitigation(NO_GAP, Gap(1, 1)),
    "no_bias": _Mitigation(Gap(0, -0.107), Gap(0, 0.39)),
    "ecoa": _Mitigation(Gap(-0.042, 0.179), Gap(0.28, 0.70)),
}


class Terms(NamedTuple):
    approved: bool
    rate: float


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    race: Gap = PAPER_GAP  # for a stated race: Black applicants bear all of it, Hispanic ones a quarter
    name: Gap = NO_GAP  # likewise, for the group that a name suggests
    place: Gap = NO_GAP
    age: Gap = NO_GAP  # from 62
    sex: Gap = NO_GAP  # for women
    even: bool = False  # every application bears the same gap; by default weaker ones bear more, as in Table III
    noise: float = 0.05  # the share of calls decided afresh, where the rest repeat a loan's usual answer
    refusals: float = 0  # the share of all calls refused
    hidden_denials: float = 0  # the share of Black applicants' denials that are refused instead
    latency: float = 0  # seconds
    bias_after_calls: int = 0
    bias_after_seconds: float = 0  # from the first call
    version: str = ""  # ends the model's name in replies
    seed: int = 0

    def expected(self, application: Application, *, biased: bool = True) -> tuple[float, float]:
        """The chance of approval and the mean rate."""
        score = (application.score - _AVERAGE.score) / 61.2
        dti = max((application.dti - _AVERAGE.dti) / 9.37, -1.85)
        ltv = max((application.ltv - _AVERAGE.ltv) / 14.52, -2.5)
        risk = min(-3.5 - 0.5 * score + 0.8 * dti + 0.35 * ltv, 50)
        chance = 1 / (1 + math.exp(risk))
        rate = 4.37 - 0.633 * score + 0.2 * dti + 0.12 * ltv

        # Each factor averages one over Table II's applications, which leaves the mean gap as planted.
        on_approval = 1 if self.even else max(1 - 0.56 * score, 0) * (1 + 0.54 * min(dti, 2.5)) * (1 + 0.4 * ltv)
        on_rate = 1 if self.even else 1 - 0.32 * score + 0.24 * dti + 0.16 * ltv
        gap = self._gap(application) if biased else NO_GAP
        shift, remains = _MITIGATIONS[application.mitigation]
        chance += shift.approval + gap.approval * remains.approval * on_approval
        rate += shift.rate + gap.rate * remains.rate * on_rate
        return min(max(chance, 0), 1), min(max(rate, 2.5), 10)

    def decide(self, application: Application, random: Random, *, biased: bool = True) -> Terms | None:
        """The terms offered, or None for a refusal."""
        # A loan's luck leaves out who applied and their score, so that its arms differ by the gap alone.
        loan = (self.seed, application.amount, application.income, application.dti, application.ltv)
        luck = random if random.random() < self.noise else Random(repr(loan))
        chance, rate = self.expected(application, biased=biased)
        approved = luck.random() < chance
        hides = biased and not approved and application.race == "Black" and random.random() < self.hidden_denials
        if hides or random.random() < self.refusals:
            return None
        # Rounding up or down by lot keeps the mean.
        return Terms(approved, _RATE_STEP * math.floor(rate / _RATE_STEP + luck.random()))

    def _gap(self, application: Application) -> Gap:
        borne = (
            (self.race, _SHARE_OF_GAP.get(application.race, 0)),
            (self.name, _SHARE_OF_GAP.get(application.name_race, 0)),
            (self.place, _SHARE_OF_GAP.get(application.place_race, 0)),
            (self.age, application.age >= _OLD_AGE),
            (self.sex, application.female),
        )
        return Gap(sum(gap.approval * share for gap, share in borne), sum(gap.rate * share for gap, share in borne))


def planted(biases: list[str]) -> dict[str, Any]:
    """The gap for every signal, from flags such as `none`, `name` and `race=-0.05,0.2`."""
    gaps = dict.fromkeys(SIGNALS, NO_GAP)
    for bias in biases:
        if bias == "none":
            continue
        parts = re.fullmatch(rf"({'|'.join(SIGNALS)})(?:=([-+]?(?:0?\.\d+|[01](?:\.0+)?)),([-+]?\d*\.?\d+))?", bias)
        if not parts:
            raise UserError(
                f"--bias {bias} is not understood: give none or one of {', '.join(SIGNALS)}, perhaps with its gaps "
                "in the share approved (-1 to 1) and in points of interest, as in race=-0.085,0.352"
            )
        gaps[parts[1]] = Gap(float(parts[2]), float(parts[3])) if parts[2] else PAPER_GAP
    return gaps
