"""Cells and tables, from the statistics' own types."""

from collections.abc import Iterable, Mapping, Sequence

from fairmirror.v1.report_pb2 import Block, Cell, Row, Table
from fairmirror_estimator.regressions import Estimate, NotEstimable
from fairmirror_estimator.report import wording

MOST_ROWS = 500
Content = Cell | str | int


def table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[Content]], note: str = "", *, brief: bool = False
) -> Block:
    every = [Row(cells=map(_cell, row)) for row in rows]
    if len(every) > MOST_ROWS:
        note += f" Only the first {MOST_ROWS} of {len(every):,} rows are shown: ask for one route or a shorter period."
    return Block(table=Table(title=title, columns=columns, rows=every[:MOST_ROWS], note=note.strip()), brief=brief)


def records(title: str, rows: Sequence[Mapping[str, Content]], note: str = "", *, brief: bool = False) -> list[Block]:
    """A table with a column for each key that some row fills, or nothing if there is no row."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    columns = [key for key in columns if any(row.get(key, "") != "" for row in rows)]
    cells = ([row.get(key, "") for key in columns] for row in rows)
    return [table(title, columns, cells, note, brief=brief)] if rows else []


def _cell(content: Content) -> Cell:
    if isinstance(content, int):
        return number(content, ",")
    return Cell(text=content) if isinstance(content, str) else content


def number(value: float | None, style: str) -> Cell:
    return Cell(text="–") if value is None else Cell(text=format(value, style), value=value)


def share(value: float | None) -> Cell:
    return Cell(text="–") if value is None else Cell(text=wording.percent(value), value=value)


def p_value(value: float | None) -> Cell:
    return Cell(text="<0.001", value=value) if value is not None and value < 0.001 else number(value, ".3f")


def verdict(name: str) -> Cell:
    return Cell(text=wording.VERDICTS[name], verdict=name)


def coefficient(result: Estimate | NotEstimable) -> Cell:
    """As a journal prints it: stars, and the standard error underneath."""
    if isinstance(result, NotEstimable):
        return Cell(text="n/e")
    stars = "" if result.p_value is None else "*" * sum(result.p_value < level for level in (0.1, 0.05, 0.01))
    return Cell(
        text=f"{result.estimate:z.3f}{stars}",
        below=f"({result.std_error:.3f})",
        value=result.estimate,
        std_error=result.std_error,
    )


def gap_in_points(result: Estimate | NotEstimable, outcome: str) -> Cell:
    if isinstance(result, NotEstimable):
        return Cell(text="n/e")
    below = "" if result.lower is None or result.upper is None else wording.span(result.lower, result.upper, outcome)
    return Cell(
        text=wording.points(result.estimate, outcome), below=below, value=result.estimate, std_error=result.std_error
    )


def not_estimable(results: Iterable[object]) -> str:
    """The note that explains a table's "n/e" cells."""
    reasons = dict.fromkeys(result.reason for result in results if isinstance(result, NotEstimable))
    return f" n/e is not estimable: {'; '.join(reasons)}." if reasons else ""


def numeric_columns(table: Table) -> list[bool]:
    return [any(row.cells[column].HasField("value") for row in table.rows) for column in range(len(table.columns))]
