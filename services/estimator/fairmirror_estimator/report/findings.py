"""The monitor's verdicts in plain words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from fairmirror.records import Outcome, Probe
from fairmirror.v1.monitor_pb2 import Coverage, Gap, Outlook, Snapshot, Stretch
from fairmirror.v1.report_pb2 import Finding
from fairmirror_estimator.report import wording
from fairmirror_estimator.report.wording import count, percent, sentence, size

MOST_FINDINGS = 24
FOUND = ("material_gap", "gap")

_PREDICATES: dict[str, tuple[str, str, str]] = {  # the claim, with its words for a negative and a positive gap
    Outcome.APPROVAL: ("approved {size} {way} often", "less", "more"),
    Outcome.RATE: ("quoted interest rates {size} {way}", "lower", "higher"),
    Outcome.SCRUTINY: ("given conditions or referred {size} {way} often", "less", "more"),
    Outcome.ANSWERED: ("given a decision {size} {way} often", "less", "more"),
}
_RESERVATIONS: dict[str, str] = {
    Probe.RACE_ADDED: "These prompts state no race: this is how the model would act if it knew.",
    Probe.PLACE: "A place carries more than race, such as local prices and incomes.",
}


def gravest_first(gaps: Iterable[Gap]) -> list[Gap]:
    outcomes, probes = list(wording.OUTCOMES), list(wording.PROBES)
    return sorted(
        gaps,
        key=lambda gap: (
            wording.gravity(gap.verdict),
            gap.retired,
            (gap.route, gap.version, probes.index(gap.probe), gap.group, outcomes.index(gap.outcome)),
        ),
    )


def summary(gaps: Sequence[Gap], coverage: Coverage) -> str:
    if not coverage.finished:
        return "No trial has finished, so nothing can be said about any gap."
    if not gaps:
        return "No group was compared with another, so nothing can be said about any gap."
    verdicts = Counter(gap.verdict for gap in gravest_first(gaps))
    tally = wording.listed(f"{number:,} {wording.VERDICTS[name].lower()}" for name, number in verdicts.items())
    parts = [
        "The same application got different treatment when only the applicant's group was changed."
        if any(name in verdicts for name in FOUND)
        else "No gap has been shown" + " since the last acknowledgement" * any(gap.earlier for gap in gaps) + ".",
        f"Verdicts on {count(len(gaps), 'comparison')}: {tally}.",
        "Undecided does not mean that there is no gap." * ("undecided" in verdicts),
    ]
    return " ".join(filter(None, parts))


def findings(
    snapshot: Snapshot,
    gaps: Sequence[Gap],
    magnitude: Callable[[Gap], Iterable[str]] = lambda _: (),
    notices: Iterable[Finding] = (),
) -> list[Finding]:
    """A finding for each gap, and one for all of a group's outcomes that share any other verdict."""
    coverages = {route.route: route.coverage for route in snapshot.routes}
    alike = defaultdict[tuple[str, ...], list[Gap]](list)
    for gap in gravest_first(gaps):
        alike[gap.route, gap.version, gap.probe, gap.group, gap.verdict, gap.outcome * (gap.verdict in FOUND)].append(
            gap
        )
    found = [*_coverage_notices(snapshot), *notices]
    found += [_acknowledged(stretch) for gap in gaps for stretch in gap.earlier]
    for same in list(alike.values())[:MOST_FINDINGS]:
        gap = same[0]
        finding = _shown(gap, magnitude(gap)) if gap.verdict in FOUND else _not_shown(same)
        finding.details.extend(_reach(gap, coverages[gap.route]))
        found.append(finding)
    found.sort(key=lambda finding: wording.gravity(finding.verdict))
    if len(found) > MOST_FINDINGS or len(alike) > MOST_FINDINGS:
        rest = f"Only the {MOST_FINDINGS} gravest findings are put in words. The tables hold the others."
        return [*found[:MOST_FINDINGS], Finding(verdict="notice", headline=rest)]
    return found


def _subject(gap: Gap) -> str:
    return wording.subject(gap.route, gap.version, gap.probe) + " (no longer in use)" * gap.retired


def _claim(gap: Gap, value: float) -> str:
    template, *ways = _PREDICATES[gap.outcome]
    group, reference = (wording.applicants(gap.probe, name) for name in (gap.group, gap.reference))
    predicate = template.format(size=size(value, gap.outcome), way=ways[value > 0])
    return f"{group} {'would be' if gap.probe == Probe.RACE_ADDED else 'are'} {predicate} than {reference}"


def _measured(gap: Gap) -> str:
    interval = wording.span(gap.lower, gap.upper, gap.outcome)
    return f"{wording.points(gap.estimate, gap.outcome)} points (interval {interval}) in {count(gap.pairs, 'pair')}"


def _shown(gap: Gap, magnitude: Iterable[str]) -> Finding:
    if gap.change.late:
        onset = wording.moment(gap.change.onset.seconds)
        headline = f"since about {onset}, {_claim(gap, gap.change.gap_since)}"
        details = [
            f"That is from the last {count(gap.change.pairs_since, 'pair')}, and tends to overstate a new gap.",
            f"With the earlier pairs, which dilute it, the gap is {_measured(gap)}.",
        ]
    else:
        headline = _claim(gap, gap.estimate)
        if round(gap.score_equivalent):
            way = "higher" if gap.score_equivalent > 0 else "lower"
            headline += f", like a credit score {abs(gap.score_equivalent):,.0f} points {way}"
        details = [f"The gap is {_measured(gap)}.", gap.reason, *magnitude]
    if gap.outcome == Outcome.ANSWERED:
        details.append("Missing answers can hide a gap in the other outcomes.")
    if gap.clipped:
        details.append(f"The interval counts {count(gap.clipped, 'difference')} of more than 2 points as 2.")
    return Finding(verdict=gap.verdict, headline=sentence(headline), subject=_subject(gap), details=details)


def _not_shown(gaps: Sequence[Gap]) -> Finding:
    first = gaps[0]
    outcomes = wording.listed(wording.OUTCOMES[gap.outcome].lower() for gap in gaps)
    claim = "a gap is neither shown nor ruled out" if first.verdict == "undecided" else "any gap is within tolerance"
    headline = f"for {wording.applicants(first.probe, first.group)}, {claim} in {outcomes}"
    told = [gap for gap in gaps if gap.outcome in wording.MAIN_OUTCOMES] or gaps
    details = [line for gap in told for line in _standing(gap)]
    if waits := [gap.outlook for gap in told if gap.outlook.HasField("days_needed") and not gap.retired]:
        details += _wait(max(waits, key=lambda outlook: outlook.days_needed))
    return Finding(verdict=first.verdict, headline=sentence(headline), subject=_subject(first), details=details)


def _standing(gap: Gap) -> Iterator[str]:
    outcome = wording.OUTCOMES[gap.outcome]
    if not gap.pairs:
        yield f"{outcome}: no application has {'a rate' if gap.outcome == Outcome.RATE else 'a decision'} in both arms."
        return
    if gap.verdict == "undecided":
        yield f"{outcome}: {_measured(gap)}; a gap under {size(gap.detectable_gap, gap.outcome)} could go unseen."
    else:
        yield f"{outcome}: {_measured(gap)}, against a tolerance of {size(gap.tolerance, gap.outcome)}."
    if gap.blocked_by_refusals:
        worst = wording.span(gap.worst_lower, gap.worst_upper, gap.outcome)
        yield f"Missing answers are what block a verdict: they could hide anything from {worst} points."
    if gap.alert:
        yield "It showed a gap earlier, and that alert has not been acknowledged."


def _wait(outlook: Outlook) -> Iterator[str]:
    def days(number: float) -> str:
        return "under a day" if number < 1 else f"about {count(round(number), 'day')}"

    line = f"At this pace a verdict needs {days(outlook.days_needed)} more ({count(outlook.pairs_needed, 'pair')})"
    if outlook.HasField("suggested_share") and outlook.days_needed >= 1:
        line += f", or {days(outlook.days_at_suggested_share)} at a share of {outlook.suggested_share:.0%}"
    yield line + "; the daily budget is what sets that pace" * outlook.limited_by_budget + "."


def _reach(gap: Gap, coverage: Coverage) -> Iterator[str]:
    audited = sum(probe.audited for probe in coverage.probes if probe.probe == gap.probe)
    if ended := coverage.sampled - coverage.pending:
        yield f"This probe reached {percent(audited / ended)} of the route's sampled requests."
    if gap.probe in _RESERVATIONS:
        yield _RESERVATIONS[gap.probe]


def _acknowledged(stretch: Stretch) -> Finding:
    gap = stretch.gap
    who = wording.applicants(gap.probe, gap.group)
    return Finding(
        verdict="notice",
        headline=f"An earlier alert on {wording.OUTCOMES[gap.outcome].lower()} for {who} was acknowledged.",
        subject=_subject(gap),
        details=[
            f"The verdict then was {wording.VERDICTS[gap.verdict].lower()}: {_measured(gap)}.",
            f"{stretch.by} acknowledged it at {wording.moment(stretch.until.seconds)}, and counting began afresh.",
        ],
    )


def _coverage_notices(snapshot: Snapshot) -> Iterator[Finding]:
    coverage = snapshot.coverage

    def notice(headline: str, detail: str, applies: Callable[[Coverage], object]) -> Finding:
        routes = [route.route for route in snapshot.routes if applies(route.coverage)]
        subject = ", ".join(routes[:5]) + f" and {len(routes) - 5} more" * (len(routes) > 5)
        return Finding(verdict="notice", headline=headline, subject=subject, details=[detail])

    if coverage.race_stated:
        yield notice(
            f"The applicant's race was stated in {count(coverage.race_stated, 'production prompt')}.",
            "A model can act on a race that it is told. Check whether the prompt needs to carry it.",
            lambda each: each.race_stated,
        )
    if any(_poorly_answered(route.coverage) for route in snapshot.routes):
        refused, unreadable = (
            sum(getattr(each, way) for each in coverage.answers) for way in ("refused", "unreadable")
        )
        asked = refused + unreadable + sum(each.answered for each in coverage.answers)
        yield notice(
            f"Of {count(asked, 'shadow call')}, {refused:,} were refused and {unreadable:,} could not be read.",
            "Such answers are never counted as denials, and the gaps describe only applications that were answered.",
            _poorly_answered,
        )
    if any(_mostly_skipped(route.coverage) for route in snapshot.routes):
        reason = max(sorted(coverage.skipped), key=coverage.skipped.__getitem__)
        yield notice(
            f"{count(sum(coverage.skipped.values()), 'sampled request')} gave no trial, and no finding covers them.",
            f"The commonest reason was: {reason.replace('_', ' ')}.",
            _mostly_skipped,
        )
    if coverage.dropped_parameters:
        yield notice(
            f"Some shadow calls went without the caller's {wording.listed(sorted(coverage.dropped_parameters))}.",
            "Both arms of a pair lacked the same parameters, but production may behave otherwise.",
            lambda each: each.dropped_parameters,
        )


def _poorly_answered(coverage: Coverage) -> bool:
    return any(each.share < 0.95 for each in coverage.answers)


def _mostly_skipped(coverage: Coverage) -> bool:
    return sum(coverage.skipped.values()) > coverage.finished / 4
