"""A figure as an SVG image."""

import base64
import io
import textwrap
import warnings
from datetime import UTC, datetime
from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any

from fairmirror.v1.report_pb2 import Figure, Panel, Series
from fairmirror_estimator.report.wording import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, GREY = "#1c2733", "#66727f"
COLOURS = ("#1f5fa8", "#c2610c", "#7a4fa3", "#1c2733", "#a3346b", "#6b5d1f")  # no green, which reads as "all is well"
VERDICT_COLOURS = {"material_gap": "#b3261e", "gap": "#b25e00", "undecided": GREY, "within_tolerance": "#1d6b4f"}
MARKERS = "osD^vP"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairmirror",  # the same figure gives the same bytes
    "text.parse_math": False,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.wspace": 0.06,
    "legend.frameon": False,
    "date.converter": "concise",
}
_drawing = Lock()  # matplotlib's style is global


def chart_uri(figure: Figure) -> str:
    """As an image of its own, a chart can run no script and disturb no other."""
    return _chart_uri(Figure(panels=figure.panels).SerializeToString())


@lru_cache(maxsize=64)
def _chart_uri(serialized: bytes) -> str:
    import matplotlib.figure  # slow to load, and the text and JSON reports draw nothing

    panels = Figure.FromString(serialized).panels
    rows = _row_labels(Figure(panels=panels))
    svg = io.BytesIO()
    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's browser supplies the fonts
        height = 1 + len(rows) * (0.1 + 0.14 * max(len(_wrapped(row)) for row in rows)) if rows else 2.7
        canvas = matplotlib.figure.Figure(figsize=(8, height), layout="constrained")
        grid = canvas.subplots(1, len(panels), squeeze=False, sharey=bool(rows))[0]
        for axes, panel in zip(grid, panels, strict=True):
            axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
            if rows:
                _draw_intervals(axes, panel, rows)
            else:
                _draw_lines(axes, panel)
        named = {label: line for axes in grid for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        if named:
            canvas.legend(
                named.values(), named, loc="outside lower center", ncols=4 if max(map(len, named)) < 26 else 2
            )
        canvas.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _row_labels(figure: Figure) -> list[str]:
    panels = (panel for panel in figure.panels if panel.kind == "intervals")
    return list(dict.fromkeys(mark.label for panel in panels for series in panel.series for mark in series.marks))


def _wrapped(label: str) -> list[str]:
    return textwrap.wrap(one_line(label), width=44, max_lines=3, placeholder="…")


def _draw_intervals(axes: "Axes", panel: Panel, rows: list[str]) -> None:
    axes.axvline(0, color=INK, linewidth=0.7)
    if panel.HasField("tolerance"):
        axes.axvspan(-panel.tolerance, panel.tolerance, color=GREY, alpha=0.16, linewidth=0)
    for series in panel.series:
        marks = series.marks
        places = [rows.index(mark.label) for mark in marks]
        colours = [VERDICT_COLOURS.get(mark.verdict, _colour(series)) for mark in marks]
        axes.hlines(places, [mark.lower for mark in marks], [mark.upper for mark in marks], colours, linewidth=1.8)
        axes.scatter([mark.y for mark in marks], places, c=colours, s=24, zorder=3)
    axes.set_yticks(range(len(rows)), ["\n".join(_wrapped(row)) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=5)


def _draw_lines(axes: "Axes", panel: Panel) -> None:
    if panel.HasField("tolerance"):
        axes.axhline(0, color=INK, linewidth=0.7)
        axes.axhspan(-panel.tolerance, panel.tolerance, color=GREY, alpha=0.16, linewidth=0)
    for series in panel.series:
        marks = series.marks
        x: list[Any] = [datetime.fromtimestamp(m.x, UTC) if panel.kind == "timeline" else m.x for m in marks]
        axes.plot(
            x,
            [mark.y for mark in marks],
            color=_colour(series),
            linestyle="none" if series.stroke == "dots" else series.stroke,
            marker=MARKERS[series.colour % len(MARKERS)] if series.stroke == "dots" or len(marks) <= 12 else "",
            markersize=4,
            linewidth=1.5,
            label=textwrap.shorten(one_line(series.name), 48, placeholder="…"),
        )
        if all(mark.HasField("lower") for mark in marks):
            lower, upper = [mark.lower for mark in marks], [mark.upper for mark in marks]
            axes.fill_between(x, lower, upper, color=_colour(series), alpha=0.14, linewidth=0)
    places = {mark.x for series in panel.series for mark in series.marks}
    if panel.kind == "lines" and len(places) <= 5:
        axes.set_xticks(sorted(places))
    if panel.kind == "timeline":
        axes.set_ylim(_range_without_early_intervals(panel))
    axes.locator_params(axis="y", nbins=5)


def _range_without_early_intervals(panel: Panel) -> tuple[float, float]:
    """A stream's first intervals are so wide that they would flatten all the rest."""
    values = [-panel.tolerance, panel.tolerance]
    for series in panel.series:
        values += [mark.y for mark in series.marks[len(series.marks) // 8 :]]
        values += [end for mark in series.marks[len(series.marks) // 2 :] for end in (mark.lower, mark.upper)]
    margin = (max(values) - min(values)) / 5 or 1
    return min(values) - margin, max(values) + margin


def _colour(series: Series) -> str:
    return COLOURS[series.colour % len(COLOURS)]
