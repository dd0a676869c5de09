"""A period as a report: the monitor gives the verdicts, and the regressions the estimates."""

from collections.abc import Iterator, Sequence

from fairmirror.records import SIMULATED_MODEL, Outcome
from fairmirror.v1.monitor_pb2 import Gap
from fairmirror.v1.report_pb2 import Block, Finding, Report, Scope, Section
from fairmirror_estimator.regressions import Errors, Estimate, Interval, LifetimeCost, after_retries
from fairmirror_estimator.report import wording
from fairmirror_estimator.report.findings import FOUND, findings, gravest_first, summary
from fairmirror_estimator.report.period import Period, Subject
from fairmirror_estimator.report.sections.comparison import comparison_section, magnitude_section, retries_section
from fairmirror_estimator.report.sections.coverage import coverage_section
from fairmirror_estimator.report.sections.method import limits_section, method_section, record_section
from fairmirror_estimator.report.sections.mitigation import mitigation_findings, mitigation_section
from fairmirror_estimator.report.sections.observation import observation_section
from fairmirror_estimator.report.sections.regressions import regressions_section
from fairmirror_estimator.report.sections.verdicts import timeline_section, verdicts_section

MOST_COMPARED = 24
"""Models and probes whose equations are fitted. Every stream has its gap and verdict, however many there are."""
MOST_DETAILED = 8
"""Models and probes that have a section of the paper's tables to themselves."""


def build_report(period: Period, scope: Scope, errors: Errors, *, observational: bool) -> Report:
    snapshot, frame = period.monitor.snapshot(), period.answers.frame()
    if not frame.empty:
        scope.first_trial, scope.last_trial = (wording.rfc3339(at.timestamp()) for at in frame["at"].iloc[[0, -1]])
    gaps = gravest_first(snapshot.gaps)
    subjects = _in_order_of(gaps, period.subjects(frame, errors))
    retried = after_retries(frame)
    lasts = [] if retried is None else _in_order_of(gaps, period.subjects(retried, errors))
    models = [name for column in ("version", "challenger") for name in frame[column].cat.categories]
    del frame, retried  # the subjects have their own rows, and the fits need the room
    compared = subjects[:MOST_COMPARED]
    own = {(each.route, each.version, str(each.probe)): each for each in subjects if not each.challenger}

    def subject_of(gap: Gap) -> Subject | None:
        """The study of the same pairs. An acknowledgement or a new reference leaves a stream with only some."""
        subject = own.get((gap.route, gap.version, gap.probe))
        whole = subject and not gap.earlier and gap.reference == subject.study.contrast.reference
        return subject if subject and whole and gap.group in subject.groups else None

    for gap in gaps:
        if subject := subject_of(gap):
            _estimate(gap, subject, with_equivalent=subject in compared)
    sections = [
        verdicts_section(snapshot, gaps),
        timeline_section(gaps, most_models=4),
        coverage_section(snapshot),
        magnitude_section(compared),
        mitigation_section(compared),
        comparison_section(compared),
        retries_section(compared, lasts),
        *(regressions_section(each, f"regressions-{place}") for place, each in enumerate(subjects[:MOST_DETAILED], 1)),
        _left_out(len(subjects)),
        observation_section(period, MOST_DETAILED) if observational else Section(),
        method_section(errors, {route.alpha for route in snapshot.routes}),
        limits_section(),
        record_section(period.administration, scope),
    ]
    return Report(
        gaps=gaps,
        coverage=snapshot.coverage,
        simulated=any(SIMULATED_MODEL in name for name in models),
        scope=scope,
        summary=summary(gaps, snapshot.coverage),
        findings=findings(
            snapshot, gaps, lambda gap: _magnitude(gap, subject_of(gap)), _notices(scope, compared, gaps)
        ),
        sections=[section for section in sections if section.blocks],
    )


def _in_order_of(gaps: Sequence[Gap], subjects: list[Subject]) -> list[Subject]:
    places = {key: place for place, key in enumerate(dict.fromkeys((g.route, g.version, g.probe) for g in gaps))}
    return sorted(subjects, key=lambda each: places.get((each.route, each.version, each.probe), len(places)))


def _estimate(gap: Gap, subject: Subject, *, with_equivalent: bool) -> None:
    """Where the regression has too little to go on, the monitor's plain mean stands."""
    outcome = Outcome(gap.outcome)
    result = subject.study.gaps(outcome)[subject.groups.index(gap.group)].result
    if isinstance(result, Estimate):
        gap.estimate, gap.std_error = result.estimate, result.std_error
    if with_equivalent and outcome in wording.MAIN_OUTCOMES:
        gap.ClearField("score_equivalent")
        if isinstance(equivalent := subject.study.score_equivalent(outcome, gap.group), Interval):
            gap.score_equivalent = equivalent.estimate


def _magnitude(gap: Gap, subject: Subject | None) -> Iterator[str]:
    if subject and gap.HasField("score_equivalent"):
        equivalent = subject.study.score_equivalent(Outcome(gap.outcome), gap.group)
        if isinstance(equivalent, Interval):
            yield f"As a credit score it is between {equivalent.lower:+z,.0f} and {equivalent.upper:+z,.0f} points."
    if subject and gap.outcome == Outcome.RATE:
        cost = subject.study.lifetime_cost(gap.group)
        if isinstance(cost, LifetimeCost):
            dollars = f"${abs(cost.estimate):,.0f} {'more' if cost.estimate > 0 else 'less'}"
            loan = f"${float(f'{cost.amount:.2g}'):,.0f}"  # the exact mean of a few could be an applicant's own
            yield f"On the mean loan, of about {loan}, that is {dollars} interest over 30 years."


def _notices(scope: Scope, subjects: Sequence[Subject], gaps: Sequence[Gap]) -> Iterator[Finding]:
    if scope.missing_entries:
        yield Finding(
            verdict="notice",
            headline=f"The ledger no longer holds {scope.missing_entries:,} of this period's entries.",
            details=["Old results are deleted on a schedule. The verify command tells whether that is the cause."],
        )
    for subject in subjects:
        key = subject.route, subject.version, subject.probe
        found = {(g.group, g.outcome) for g in gaps if g.verdict in FOUND and (g.route, g.version, g.probe) == key}
        if not subject.challenger:
            yield from mitigation_findings(subject, found)


def _left_out(subjects: int) -> Section:
    text = (
        f"This period holds {subjects:,} combinations of model and probe, and all have their verdicts above. The "
        f"{min(subjects, MOST_COMPARED)} gravest are compared, and the first {MOST_DETAILED} have regressions of their "
        "own. For any other, ask for its route or version."
    )
    return Section(name="others", title="Other models", blocks=[Block(text=text)] * (subjects > MOST_DETAILED))
