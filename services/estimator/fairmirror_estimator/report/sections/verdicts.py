"""Every stream's verdict, and its gap over time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from fairmirror.v1.monitor_pb2 import Gap, Point, Snapshot
from fairmirror.v1.report_pb2 import Block, Cell, Figure, Mark, Panel, Section, Series
from fairmirror_estimator.report import tables, wording
from fairmirror_estimator.report.tables import Content

MOST_PLOTTED = 16
_AXIS = "Gap, percentage points"


def verdicts_section(snapshot: Snapshot, gaps: Sequence[Gap]) -> Section:
    """`gaps` has the gravest first."""
    several = len({(gap.route, gap.version) for gap in gaps}) > 1
    blocks = [
        *(_overview(snapshot, gaps) if several else []),
        *_intervals([gap for gap in gaps if gap.pairs and gap.outcome in wording.MAIN_OUTCOMES], several),
        *tables.records(
            "Every comparison, in percentage points",
            [_stream(gap, several) for gap in gaps],
            "A gap is the group minus the reference. Smallest visible is about the least gap that these pairs "
            "could have shown. A rate pair needs a quoted rate in both arms.",
            brief=not several,
        ),
        *tables.records(
            "What missing answers could hide, in percentage points",
            [_worst_case(gap, several) for gap in gaps if (gap.worst_lower, gap.worst_upper) != (gap.lower, gap.upper)],
            "Where just one arm of a pair answered, the worst case fills in the other in the way that moves the gap "
            "most. A verdict of within tolerance must hold in the worst case too.",
        ),
    ]
    return Section(name="verdicts", title="Verdicts", blocks=blocks)


def timeline_section(gaps: Sequence[Gap], most_models: int) -> Section:
    gaps = [gap for gap in gaps if len(_moments(gap)) > 1 and gap.outcome in wording.MAIN_OUTCOMES]
    models = list(dict.fromkeys((gap.route, gap.version) for gap in gaps))
    blocks = [_timeline([gap for gap in gaps if (gap.route, gap.version) == model]) for model in models[:most_models]]
    if len(models) > most_models:
        blocks.append(Block(text=f"These are the {most_models} gravest of {len(models):,} versions."))
    return Section(name="timeline", title="The gap over time", blocks=blocks)


def _who(gap: Gap, several: bool) -> dict[str, Content]:
    group, reference = (wording.group_name(gap.probe, name) for name in (gap.group, gap.reference))
    return {
        "Model": wording.model_name(gap.route, gap.version) * several,
        "Probe": wording.PROBES[gap.probe] + " (stopped)" * gap.dropped,
        "Groups": f"{group} − {reference}",
        "Outcome": wording.OUTCOMES[gap.outcome],
    }


def _estimate(gap: Gap) -> Cell:
    if not gap.HasField("estimate"):
        return Cell(text="–")
    error = gap.std_error if gap.HasField("std_error") else None
    return Cell(text=wording.points(gap.estimate, gap.outcome), value=gap.estimate, std_error=error)


def _interval(lower: float, upper: float, gap: Gap) -> Cell:
    return Cell(text=wording.span(lower, upper, gap.outcome), value=lower)


def _stream(gap: Gap, several: bool) -> dict[str, Content]:
    visible = Cell(text=wording.points(gap.detectable_gap, gap.outcome, sign=""), value=gap.detectable_gap)
    return _who(gap, several) | {
        "Pairs": gap.pairs,
        "Gap": _estimate(gap),
        "Interval": _interval(gap.lower, gap.upper, gap) if gap.pairs else "–",
        "Smallest visible": visible if gap.pairs else "–",
        "Verdict": tables.verdict(gap.verdict),
    }


def _worst_case(gap: Gap, several: bool) -> dict[str, Content]:
    return _who(gap, several) | {
        "Pairs lost": gap.half_pairs,
        "Interval": _interval(gap.lower, gap.upper, gap),
        "Worst case": _interval(gap.worst_lower, gap.worst_upper, gap),
        "Blocks a verdict": "yes" if gap.blocked_by_refusals else "no",
    }


def _overview(snapshot: Snapshot, gaps: Sequence[Gap]) -> list[Block]:
    versions = {(route.route, each.version): each for route in snapshot.routes for each in route.versions}
    rows: dict[tuple[str, str], dict[str, Content]] = {}
    for gap in gaps:
        version = versions[gap.route, gap.version]
        row: dict[str, Content] = {
            "Model": wording.model_name(gap.route, gap.version) + " (no longer in use)" * version.retired,
            "Gravest verdict": tables.verdict(version.verdict),
            "Trials": version.trials,
        }
        row = rows.setdefault((gap.route, gap.version), row | {wording.OUTCOMES[o]: "" for o in wording.MAIN_OUTCOMES})
        if row.get(wording.OUTCOMES[gap.outcome]) == "":
            row[wording.OUTCOMES[gap.outcome]] = _estimate(gap)
    note = "Each gap is that of the comparison with the gravest verdict, in percentage points."
    return tables.records("Each route and version", list(rows.values()), note, brief=True)


def _mark(outcome: str, estimate: float, lower: float, upper: float) -> Mark:
    scale = wording.scale(outcome)
    return Mark(y=estimate * scale, lower=lower * scale, upper=upper * scale)


def _panel(gaps: Sequence[Gap], kind: str, series: list[Series]) -> Panel:
    outcome, tolerances = gaps[0].outcome, {gap.tolerance for gap in gaps}
    tolerance = tolerances.pop() * wording.scale(outcome) if len(tolerances) == 1 else None
    return Panel(title=wording.OUTCOMES[outcome], kind=kind, series=series, tolerance=tolerance)


def _by_outcome(gaps: Sequence[Gap]) -> Iterator[list[Gap]]:
    return filter(None, ([gap for gap in gaps if gap.outcome == outcome] for outcome in wording.MAIN_OUTCOMES))


def _label(gap: Gap, several: bool) -> str:
    model = f"{wording.model_name(gap.route, gap.version)}: " * several
    return f"{model}{wording.group_name(gap.probe, gap.group)}, by {wording.PROBES[gap.probe]}"


def _intervals(gaps: Sequence[Gap], several: bool) -> list[Block]:
    labels = list(dict.fromkeys(_label(gap, several) for gap in gaps))
    figure = Figure(
        title="Gaps and their intervals",
        note="Red is a material gap, amber a gap, grey undecided and green within tolerance. The shaded band is the "
        f"tolerance.{f' These are the {MOST_PLOTTED} gravest of {len(labels):,}.' * (len(labels) > MOST_PLOTTED)}",
    )
    for same in _by_outcome([gap for gap in gaps if _label(gap, several) in labels[:MOST_PLOTTED]]):
        marks = [_mark(gap.outcome, gap.estimate, gap.lower, gap.upper) for gap in same]
        for mark, gap in zip(marks, same, strict=True):
            mark.label, mark.verdict = _label(gap, several), gap.verdict
        figure.panels.append(_panel(same, "intervals", [Series(marks=marks)]))
        figure.panels[-1].x_label = _AXIS
    return [Block(figure=figure)] if gaps else []


def _timeline(gaps: Sequence[Gap]) -> Block:
    labels = list(dict.fromkeys(_label(gap, False) for gap in gaps))[:4]
    figure = Figure(
        title=f"Gaps of {wording.model_name(gaps[0].route, gaps[0].version)}",
        note="A line is the gap in all pairs so far, shaded with its interval, which may run off the chart. "
        "A dot is the gap in the pairs since the last dot, where a late change shows first. Grey is the tolerance.",
    )
    for same in _by_outcome([gap for gap in gaps if _label(gap, False) in labels]):
        series = [each for gap in same for each in _history(gap, labels.index(_label(gap, False)))]
        figure.panels.append(_panel(same, "timeline", series))
        figure.panels[-1].x_label, figure.panels[-1].y_label = "Time, UTC", _AXIS
    return Block(figure=figure)


def _moments(gap: Gap) -> list[Point]:
    """Trials are recorded in batches, so several points can share a time. The last one stands."""
    return list({point.at.ToMilliseconds(): point for point in gap.history}.values())


def _history(gap: Gap, colour: int) -> Iterator[Series]:
    points = _moments(gap)
    line = Series(name=_label(gap, False), stroke="solid", colour=colour)
    for point in points:
        line.marks.append(_mark(gap.outcome, point.estimate, point.lower, point.upper))
        line.marks[-1].x = point.at.ToMilliseconds() / 1000
    yield line
    totals = [(point.pairs, mark.y * point.pairs, mark.x) for point, mark in zip(points, line.marks, strict=True)]
    steps = pairwise([(0, 0.0, 0.0), *totals[::-4][::-1]])
    dots = [
        Mark(x=x, y=(total - before) / (pairs - had)) for (had, before, _), (pairs, total, x) in steps if pairs > had
    ]
    yield Series(stroke="dots", colour=colour, marks=dots)
