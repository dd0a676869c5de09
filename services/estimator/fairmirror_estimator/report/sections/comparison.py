"""Models, versions, reruns and challengers beside one another, and what their gaps come to."""

from collections.abc import Iterator, Sequence

from fairmirror.records import Outcome
from fairmirror.v1.report_pb2 import Block, Cell, Figure, Mark, Panel, Section, Series
from fairmirror_estimator.regressions import (
    STANDARDIZED,
    Estimate,
    Interval,
    LifetimeCost,
    NotEstimable,
    group_answers,
)
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.period import Subject
from fairmirror_estimator.report.sections.regressions import STARS
from fairmirror_estimator.report.sections.verdicts import MOST_PLOTTED
from fairmirror_estimator.report.tables import Content

_SCORE = STANDARDIZED["score"]
_SINGLE_LOOK = "Intervals are 95% for a single look, and give no verdict."


def who(subject: Subject, group: str, subjects: Sequence[Subject]) -> dict[str, Content]:
    """The cells that name a row; the model's is empty where all share it."""
    several = any(other.model != subject.model for other in subjects)
    return {
        "Model": subject.model * several,
        "Probe": wording.PROBES[subject.probe],
        "Group": subject.group_name(group),
    }


def magnitude_section(subjects: Sequence[Subject]) -> Section:
    rows, results, figure = [], list[object](), dict[Outcome, list[Mark]]()
    for subject, group in _each_group(subjects):
        row, cost = who(subject, group, subjects), subject.study.lifetime_cost(group)
        for outcome in wording.MAIN_OUTCOMES:
            results.append(equivalent := subject.study.score_equivalent(outcome, group))
            row[f"{wording.OUTCOMES[outcome]} gap, as credit score"] = _bounded(equivalent, "+z,.0f")
            if isinstance(equivalent, Interval):
                figure.setdefault(outcome, []).append(_mark(equivalent, subject, group, subjects))
        rows.append(row | {"Extra interest over 30 years, $": _bounded(cost, "+z,.0f")})
        results.append(cost)
    if all(isinstance(result, NotEstimable) for result in results):
        return Section()
    note = (
        "A credit score of -120 means that the group fares as the reference would with 120 points fewer, by the arms "
        f"with assigned scores. The interest is on the mean loan at the reference's mean rate. {_SINGLE_LOOK}"
    )
    blocks = tables.records("The gaps in credit-score points and dollars", rows, note + tables.not_estimable(results))
    if any(len(marks) > 1 for marks in figure.values()):
        blocks += _intervals("Gaps as credit scores (Bowen et al., Figure III)", figure, "Credit-score points")
    return Section(name="magnitude", title="What the gaps come to", blocks=blocks)


def comparison_section(subjects: Sequence[Subject]) -> Section:
    if len({subject.model for subject in subjects}) < 2:
        return Section()
    blocks = []
    marks: dict[str, dict[Outcome, list[Mark]]] = {"gap": {}, "slope": {}}
    for outcome in wording.MAIN_OUTCOMES:
        rows, results = [], list[object]()
        for subject, group in _each_group(subjects):
            gap = subject.study.gaps(outcome)[subject.groups.index(group)]
            fit = subject.study.fit("eq2_score", outcome)
            score, slope = (
                fit if isinstance(fit, NotEstimable) else fit.coefficients[term]
                for term in ((_SCORE,), (group, _SCORE))
            )
            cells = {"Gap": gap.result, _SCORE: score, "Group × score": slope}
            row = who(subject, group, subjects) | {name: tables.coefficient(each) for name, each in cells.items()}
            rows.append(row | {"Pairs": gap.pairs} | _answers(subject, group, outcome))
            results += cells.values()
            for name, result in ("gap", gap.result), ("slope", slope):
                if isinstance(result, Estimate) and result.lower is not None:
                    mark = _mark(result, subject, group, subjects, wording.scale(outcome))
                    marks[name].setdefault(outcome, []).append(mark)
        note = f"{STARS} Means and shares answered are the group's, with the reference's underneath."
        title = f"{wording.OUTCOMES[outcome]}, model by model (Bowen et al., Tables IV and IX)"
        blocks += tables.records(title, rows, note + tables.not_estimable(results))
    blocks += _intervals("Each model's gap (Bowen et al., Figure II)", marks["gap"], "Gap, percentage points")
    title = "How each model's gap changes with the credit score (Bowen et al., Figure II)"
    blocks += _intervals(title, marks["slope"], "Points for a standard deviation of score")
    return Section(name="comparison", title="Models, versions and challengers compared", blocks=blocks)


def retries_section(firsts: Sequence[Subject], lasts: Sequence[Subject]) -> Section:
    rows: list[dict[str, Content]] = [
        {
            **who(first, before.group, firsts),
            "Outcome": wording.OUTCOMES[outcome],
            "First answers": tables.gap_in_points(before.result, outcome),
            "Pairs": before.pairs,
            "After asking again": tables.gap_in_points(after.result, outcome),
            "Pairs then": after.pairs,
        }
        for first, last in zip(firsts, lasts, strict=False)
        for outcome in (*wording.MAIN_OUTCOMES, Outcome.ANSWERED)
        for before, after in zip(first.study.gaps(outcome), last.study.gaps(outcome), strict=True)
    ]
    note = (
        "Asking until an answer comes, as Bowen et al. do, selects among answers and can shrink or invent a gap. "
        f"Everything else in this report uses first answers. {_SINGLE_LOOK}"
    )
    blocks = tables.records("Gaps before and after retries, in percentage points", rows, note, brief=True)
    return Section(name="retries", title="First and retried answers", blocks=blocks)


def _each_group(subjects: Sequence[Subject]) -> Iterator[tuple[Subject, str]]:
    return ((subject, group) for subject in subjects for group in subject.groups)


def _answers(subject: Subject, group: str, outcome: Outcome) -> dict[str, Content]:
    reference, *others = group_answers(subject.study)
    both = others[subject.groups.index(group)], reference
    mean, their_mean = (tables.number(each.means.get(outcome), ".3f") for each in both)
    share, their_share = (tables.share(each.means.get(Outcome.ANSWERED)) for each in both)
    mean.below, share.below = their_mean.text, their_share.text
    return {"Mean": mean, "Answered": share}


def _bounded(result: Interval | LifetimeCost | NotEstimable, style: str) -> Cell:
    if isinstance(result, NotEstimable):
        return Cell(text="n/e")
    below = "" if result.lower is None else f"{result.lower:{style}} to {result.upper:{style}}"
    return Cell(text=format(result.estimate, style), value=result.estimate, below=below)


def _mark(
    result: Interval | Estimate, subject: Subject, group: str, subjects: Sequence[Subject], scale: int = 1
) -> Mark:
    model, probe, group_name = who(subject, group, subjects).values()
    y, lower, upper = (scale * (each or 0) for each in (result.estimate, result.lower, result.upper))
    return Mark(label=f"{model}: {group_name}, by {probe}".removeprefix(": "), y=y, lower=lower, upper=upper)


def _intervals(title: str, marks: dict[Outcome, list[Mark]], axis: str) -> list[Block]:
    panels = [
        Panel(
            title=wording.OUTCOMES[outcome], kind="intervals", x_label=axis, series=[Series(marks=some[:MOST_PLOTTED])]
        )
        for outcome in wording.MAIN_OUTCOMES
        if (some := marks.get(outcome))
    ]
    note = f"{_SINGLE_LOOK} What is not estimable is left out."
    note += f" Only the first {MOST_PLOTTED} are drawn." * any(len(some) > MOST_PLOTTED for some in marks.values())
    return [Block(figure=Figure(title=title, panels=panels, note=note))] if panels else []
