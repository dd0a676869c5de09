"""A report for the terminal."""

import io
import textwrap
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid

from fairmirror.v1.report_pb2 import Block, Finding, Report, Table
from fairmirror_estimator.report import wording
from fairmirror_estimator.report.tables import numeric_columns
from fairmirror_estimator.report.wording import one_line, visible

WIDTH = 120
BRIEF_FINDINGS, BRIEF_ROWS = 5, 25


def as_text(report: Report, *, full: bool) -> bytes:
    return ("\n\n".join(_paragraphs(report, full)) + "\n").encode()


def blocks_as_text(blocks: Iterable[Block], *, full: bool = True) -> str:
    return "\n\n".join(_block(block, full) for block in blocks)


def _paragraphs(report: Report, full: bool) -> Iterator[str]:
    notice = [wording.SIMULATED] if report.simulated else []
    scope = [_wrap(f"{name}: {value}") for name, value in wording.scope_lines(report)]
    yield "\n".join([_heading(wording.TITLE, "="), *notice, *scope])
    yield _wrap(report.summary)
    findings = report.findings if full else report.findings[:BRIEF_FINDINGS]
    yield from map(_finding, findings)
    if left := len(report.findings) - len(findings):
        yield f"The full report has {wording.count(left, 'more finding')}."
    for section in report.sections:
        if blocks := [block for block in section.blocks if (full or block.brief) and not block.HasField("figure")]:
            if full:
                yield _heading(section.title, "-")
            yield blocks_as_text(blocks, full=full)
    if not full:
        yield _wrap("For every table, the method and its limits, ask for --format full; for the figures, html or pdf.")
    yield from notice


def _heading(title: str, rule: str) -> str:
    return f"{_wrap(title)}\n{rule * min(len(title), WIDTH)}"


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(one_line(text), WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _finding(finding: Finding) -> str:
    headline = _wrap(f"{wording.VERDICTS[finding.verdict].upper()}: {finding.headline}")
    return "\n".join(
        [headline, *(_wrap(line, "    ") for line in (finding.subject, " ".join(finding.details)) if line)]
    )


def _block(block: Block, full: bool) -> str:
    if block.HasField("table"):
        return _table(block.table, len(block.table.rows) if full else BRIEF_ROWS)
    if block.HasField("pair"):
        sides = [
            "".join(f"[[{passage.text}]]" if passage.differs else passage.text for passage in side.request)
            + f"\n\nReply: {side.reply}"
            for side in block.pair.sides
        ]
        grid = _grid(Column(visible(side.title), ratio=1, overflow="fold") for side in block.pair.sides)
        grid.expand = True
        grid.add_row(*map(visible, sides))
        return f"{_wrap(block.pair.title)}\n{_drawn(grid)}"
    return _wrap(block.text)


def _table(table: Table, most_rows: int) -> str:
    grid = _grid(
        Column(one_line(heading), justify="right" if numeric else "left", overflow="fold")
        for heading, numeric in zip(table.columns, numeric_columns(table), strict=True)
    )
    for row in table.rows[:most_rows]:
        grid.add_row(*("\n".join(map(one_line, filter(None, (cell.text, cell.below)))) for cell in row.cells))
    rest = f"The full report has {wording.count(len(table.rows) - most_rows, 'more row')}." * (
        len(table.rows) > most_rows
    )
    return "\n".join(filter(None, (_wrap(table.title), _drawn(grid), rest, _wrap(table.note))))


def _grid(columns: Iterator[Column]) -> Grid:
    return Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _drawn(grid: Grid) -> str:
    page = io.StringIO()
    Console(file=page, width=WIDTH, color_system=None, markup=False, emoji=False, highlight=False).print(grid)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
