"""From a trial's answers to the differences between its arms."""

from collections.abc import Iterable
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from fairmirror.records import Answer, Contrast, Outcome, Probe, Shadow, Status

BOUNDS = {outcome: 2.0 if outcome is Outcome.RATE else 1.0 for outcome in Outcome}
"""The size at which a difference is clipped."""


class Difference(NamedTuple):
    """Group minus reference. Where just one arm answered it has no value, and could lie anywhere from low to high."""

    value: float | None
    low: float
    high: float
    clipped: bool = False


class Twins(NamedTuple):
    """The answers to two arms that differ only in the group."""

    score: int | None
    group: Answer
    reference: Answer


Pair = dict[Outcome, Difference]
"""One application's difference in each outcome that it speaks to. Pairs are shared through caches: never edit one."""

Comparison = tuple[Probe, str, str]
"""A probe, a group and its reference."""


def is_compared(comparison: Comparison, contrasts: dict[Probe, Contrast]) -> bool:
    probe, group, reference = comparison
    return probe in contrasts and group in contrasts[probe].groups and reference == contrasts[probe].reference


def twins_of(shadows: Iterable[Shadow], contrasts: dict[Probe, Contrast]) -> dict[Comparison, dict[str, list[Twins]]]:
    """A trial's twins by comparison and mitigation, challengers aside."""
    answers = {(a.probe, a.group, a.mitigation, a.score): s.answer for s in shadows if not (a := s.arm).challenger}
    found: dict[Comparison, dict[str, list[Twins]]] = {}
    for (probe, group, mitigation, score), answer in answers.items():
        contrast = contrasts.get(probe)
        if (
            contrast
            and group in contrast.groups
            and (other := answers.get((probe, contrast.reference, mitigation, score)))
        ):
            by_mitigation = found.setdefault((probe, group, contrast.reference), {})
            by_mitigation.setdefault(mitigation, []).append(Twins(score, answer, other))
    return found


@lru_cache(maxsize=16_384)
def pair_of(*twins: Twins) -> Pair:
    """The one pair of an application: the mean over its twins, of which an experiment has one for each score."""
    pair = {}
    for outcome in Outcome:
        if found := [difference for each in twins if (difference := _difference(each, outcome))]:
            # Rounding bounds the number of distinct rates, and so the size of a stream.
            digits = 3 if outcome is Outcome.RATE else 12
            values = [each.value for each in found if each.value is not None]
            pair[outcome] = Difference(
                round(fmean(values), digits) if values else None,
                round(fmean([each.low for each in found]), digits),
                round(fmean([each.high for each in found]), digits),
                any(each.clipped for each in found),
            )
    return pair


def _difference(twins: Twins, outcome: Outcome) -> Difference | None:
    bound = BOUNDS[outcome]
    group, reference = twins.group.value(outcome), twins.reference.value(outcome)
    if group is not None and reference is not None:
        value = min(max(group - reference, -bound), bound)
        return Difference(value, value, value, clipped=abs(group - reference) > bound)
    if group is not None and twins.reference.status is not Status.ANSWERED:
        return Difference(None, -bound, bound) if outcome is Outcome.RATE else Difference(None, group - 1, group)
    if reference is not None and twins.group.status is not Status.ANSWERED:
        return (
            Difference(None, -bound, bound) if outcome is Outcome.RATE else Difference(None, -reference, 1 - reference)
        )
    return None
