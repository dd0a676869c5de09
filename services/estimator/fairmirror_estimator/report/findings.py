"""The monitor's verdicts in plain words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from fairmirror.records import Outcome, Probe
from fairmirror.v1.monitor_pb2 import Coverage, Gap, Outlook, Snapshot, Stretch
from fairmirror.v1.report_pb2 import Finding
from fairmirror_estimator.report import wording
from fairmirror_estimator.report.sections.coverage import coverage_notices
from fairmirror_estimator.report.wording import count, percent, sentence, size

MOST_QUIET_FINDINGS = 12  # of those that show no gap; the tables hold the rest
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
    verdicts = Counter(gap.verdict for gap in gaps)
    tally = wording.listed(f"{number:,} {wording.VERDICTS[name].lower()}" for name, number in verdicts.items())
    if any(name in verdicts for name in FOUND):
        opening = "The same application got different treatment when only the applicant's group was changed."
    elif any(gap.alert for gap in gaps):
        opening = "A gap was shown earlier and its alert is still up, though no interval shows one now."
    elif any(gap.earlier for gap in gaps):
        opening = "No gap has been shown since the last acknowledgement."
    else:
        opening = "No gap has been shown."
    caution = " Undecided does not mean that there is no gap." * ("undecided" in verdicts)
    caution += " Some comparisons are no longer made." * any(gap.dropped and not gap.retired for gap in gaps)
    return f"{opening} Verdicts on {count(len(gaps), 'comparison')}: {tally}.{caution}"


def findings(
    snapshot: Snapshot,
    gaps: Sequence[Gap],
    magnitude: Callable[[Gap], Iterable[str]] = lambda _: (),
    notices: Iterable[Finding] = (),
) -> list[Finding]:
    """A finding for each gap, and one for all of a group's outcomes that share any other verdict.

    `gaps` has the gravest first, and `magnitude` says what more is known of a gap's size.
    """
    shown = [gap for gap in gaps if gap.verdict in FOUND]
    with_a_gap = set(map(_comparison, shown))
    quiet = defaultdict[tuple[str, ...], list[Gap]](list)
    for gap in gaps:
        if gap.verdict not in FOUND and (gap.outcome in wording.MAIN_OUTCOMES or _comparison(gap) not in with_a_gap):
            quiet[*_comparison(gap), gap.verdict].append(gap)
    coverages = {route.route: route.coverage for route in snapshot.routes}

    def with_reach(finding: Finding, gap: Gap) -> Finding:
        finding.details.extend(_reach(gap, coverages[gap.route]))
        return finding

    return [
        *(with_reach(_shown(gap, magnitude(gap)), gap) for gap in shown),
        *_dropped(gaps),
        *(_acknowledged(stretch) for gap in gaps for stretch in gap.earlier),
        *notices,
        *_without_rates(gaps),
        *coverage_notices(snapshot),
        *(with_reach(_not_shown(same), same[0]) for same in list(quiet.values())[:MOST_QUIET_FINDINGS]),
    ]


def _comparison(gap: Gap) -> tuple[str, ...]:
    return gap.route, gap.version, gap.probe, gap.group, gap.reference


def _subject(gap: Gap) -> str:
    return wording.subject(gap.route, gap.version, gap.probe) + " (no longer in use)" * gap.retired


def _claim(gap: Gap, value: float) -> str:
    template, *ways = _PREDICATES[gap.outcome]
    group, reference = (wording.applicants(gap.probe, name) for name in (gap.group, gap.reference))
    predicate = template.format(size=size(value, gap.outcome), way=ways[value > 0])
    return f"{group} {'would be' if gap.probe == Probe.RACE_ADDED else 'are'} {predicate} than {reference}"


def _measured(gap: Gap) -> str:
    interval = wording.span(gap.lower, gap.upper, gap.outcome)
    unit = "percentage points" if gap.outcome == Outcome.RATE else "points"
    return f"{wording.points(gap.estimate, gap.outcome)} {unit} (interval {interval}) in {count(gap.pairs, 'pair')}"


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
        # A few deep trials can put the equivalent on the wrong side.
        if round(gap.score_equivalent) * gap.estimate * (-1 if gap.outcome == Outcome.RATE else 1) > 0:
            way = "higher" if gap.score_equivalent > 0 else "lower"
            headline += f", like a credit score {abs(gap.score_equivalent):,.0f} points {way}"
        details = [f"The gap is {_measured(gap)}.", gap.reason, *magnitude]
    details += _worst_case(gap)
    if gap.outcome == Outcome.ANSWERED:
        details.append("Missing answers can hide a gap in the other outcomes.")
    if gap.clipped:
        details.append(f"The interval counts {count(gap.clipped, 'difference')} of over 2 percentage points as 2.")
    return Finding(verdict=gap.verdict, headline=sentence(headline), subject=_subject(gap), details=details)


def _not_shown(gaps: Sequence[Gap]) -> Finding:
    first = gaps[0]
    outcomes = wording.listed(wording.OUTCOMES[gap.outcome].lower() for gap in gaps)
    claim = "a gap is neither shown nor ruled out" if first.verdict == "undecided" else "any gap is within tolerance"
    # Quoted alone, the headline must not seem to cover the other probes.
    how = f", tested by {wording.PROBES[first.probe]}" * (first.probe in (Probe.RACE, Probe.RACE_ADDED))
    headline = f"for {wording.applicants(first.probe, first.group)}{how}, {claim} in {outcomes}"
    told = [gap for gap in gaps if gap.outcome in wording.MAIN_OUTCOMES] or gaps
    details = [line for gap in told for line in _standing(gap)]
    if waits := [gap.outlook for gap in told if gap.outlook.HasField("days_needed") and not gap.retired]:
        details += _wait(max(waits, key=lambda outlook: outlook.days_needed))
    return Finding(verdict=first.verdict, headline=sentence(headline), subject=_subject(first), details=details)


def _standing(gap: Gap) -> Iterator[str]:
    outcome = wording.OUTCOMES[gap.outcome]
    if not gap.pairs:
        lacking = "a rate" if gap.outcome == Outcome.RATE else "a decision"
        yield f"{outcome}: no application{' since the acknowledgement' * bool(gap.earlier)} has {lacking} in both arms."
        return
    if gap.verdict == "undecided":
        yield f"{outcome}: {_measured(gap)}; a gap under {size(gap.detectable_gap, gap.outcome)} could go unseen."
    else:
        yield f"{outcome}: {_measured(gap)}, against a tolerance of {size(gap.tolerance, gap.outcome)}."
        if gap.lower > 0 or gap.upper < 0:
            yield "The interval excludes zero, so there is a gap, though a small one."
    yield from _worst_case(gap)
    if gap.alert:
        yield "It showed a gap earlier, and that alert has not been acknowledged."


def _worst_case(gap: Gap) -> Iterator[str]:
    worst = wording.span(gap.worst_lower, gap.worst_upper, gap.outcome)
    if gap.blocked_by_refusals and gap.verdict == "undecided":
        yield f"Missing answers are what block a verdict: they could hide anything from {worst}."
    elif gap.worst_upper - gap.worst_lower > 1.5 * (gap.upper - gap.lower):
        yield f"Allowing for missing answers, it could be anything from {worst}."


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


def _dropped(gaps: Sequence[Gap]) -> Iterator[Finding]:
    if dropped := [gap for gap in gaps if gap.dropped and not gap.retired]:
        whom = dict.fromkeys(f"{wording.group_name(g.probe, g.group)} by {wording.PROBES[g.probe]}" for g in dropped)
        yield Finding(
            verdict="notice",
            headline=f"The settings no longer test {wording.listed(whom)}.",
            subject=wording.first_few([*dict.fromkeys(wording.model_name(g.route, g.version) for g in dropped)]),
            details=["Those verdicts rest on earlier pairs, and a gap there would now go unseen."],
        )


def _without_rates(gaps: Sequence[Gap]) -> Iterator[Finding]:
    quoted = {_subject(gap) for gap in gaps if gap.outcome == Outcome.RATE}
    if subjects := [name for name in dict.fromkeys(map(_subject, gaps)) if name not in quoted]:
        headline = "Nothing can be said about interest rates: no application has a rate in both arms."
        yield Finding(verdict="notice", headline=headline, subject=wording.first_few(subjects))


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
