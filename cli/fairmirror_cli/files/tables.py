"""Opens a user's table as people save it: compressed or not, in any usual encoding, with any usual separator.

`find_layout` and `batches` stream a file of any size; `read_columns` loads a few columns whole. Both give text, which
`cells` turns into numbers and labels.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fairmirror.errors import UserError
from fairmirror_cli.files.archives import open_bytes

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 18
_SAMPLE_ROWS = 200
_MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "."]
_FRACTION = re.compile(r"[-+]?(?:\d+([.,])(?:\d\d?|\d{4,})|(?:0|\d{4,})([.,])\d+)")  # cannot be a thousands mark


def column_key(name: str) -> str:
    """A column's name without its case, and with underscores for spaces and hyphens."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@dataclass(frozen=True)
class Layout:
    path: Path
    encoding: str
    separator: str
    header: tuple[str, ...]  # as written, but for spaces around each name
    header_lines: int  # the lines before the first row of data
    decimal: str | None  # the decimal mark, where the first rows or the separator tell

    def position(self, name: str) -> int | None:
        """Where a column is. An exact name wins over one that differs in case or spacing."""
        found = [at for at, written in enumerate(self.header) if written == name] or [
            at for at, written in enumerate(self.header) if column_key(written) == column_key(name)
        ]
        if len(found) > 1:
            raise UserError(f"{self.path} has {len(found)} columns called {name!r}: rename all but one")
        return found[0] if found else None


class _Row(NamedTuple):
    line: int
    cells: list[str]


def find_layout(path: Path, expected: Collection[str], *, sample_bytes: int = _SAMPLE_BYTES) -> Layout:
    """The header is the row with most of the `expected` names or, if none has any, the first of the table's width."""
    with open_bytes(path) as stream:
        sample = stream.read(sample_bytes)
    if len(sample) == sample_bytes:
        sample = sample.rstrip(bytes(range(0x80, 0x100)))  # the cut may have split a character
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None or "\0" in (text := str(match)[:_SAMPLE_BYTES]):
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252: save it as CSV")

    keys = set(map(column_key, expected))
    rows = {separator: _rows(text, separator) for separator in _SEPARATORS}
    widths = {separator: Counter(len(row.cells) for row in rows[separator]) for separator in _SEPARATORS}

    def merit(candidate: tuple[str, _Row]) -> tuple[int, int, int]:
        separator, row = candidate
        width = len(row.cells)
        return len(keys & set(map(column_key, row.cells))), widths[separator][width] * (width - 1), -row.line

    candidates = [(separator, row) for separator in _SEPARATORS for row in rows[separator]]
    if not candidates:
        raise UserError(f"{path} is empty")
    separator, header = max(candidates, key=merit)
    fractions = (_FRACTION.fullmatch(cell) for row in rows[separator] for cell in row.cells)
    marks = {found[1] or found[2] for found in fractions if found} or ({"."} if separator == "," else set())
    decimal = marks.pop() if len(marks) == 1 else None
    return Layout(path, match.encoding, separator, tuple(header.cells), header.line, decimal)


def batches(layout: Layout, names: Collection[str]) -> Iterator[pa.RecordBatch]:
    """These columns as untouched text, under the names given, a megabyte of the file at a time."""
    columns = {name: str(_required(layout, name)) for name in names}
    misfits: list[arrow_csv.InvalidRow] = []

    def on_misfit(row: arrow_csv.InvalidRow) -> str:
        if row.actual_columns == 1 or not row.text.replace(layout.separator, "").strip():
            return "skip"  # a note or an empty row
        misfits.append(row)
        return "error"

    with open_bytes(layout.path) as stream:
        try:
            for batch in arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(
                    encoding=layout.encoding,
                    skip_rows=layout.header_lines,
                    column_names=list(map(str, range(len(layout.header)))),
                    use_threads=False,
                ),
                arrow_csv.ParseOptions(
                    delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=on_misfit
                ),
                arrow_csv.ConvertOptions(
                    include_columns=list(set(columns.values())),
                    column_types=dict.fromkeys(columns.values(), pa.string()),
                ),
            ):
                yield batch.select(list(columns.values())).rename_columns(list(columns))
        except (pa.ArrowInvalid, UnicodeError) as error:
            raise UserError(f"{layout.path} {_fault(error, misfits)}") from None


def read_columns(path: Path, names: Collection[str]) -> tuple[pd.DataFrame, Layout]:
    """These columns as trimmed text, without empty rows. Blanks and the usual words for nothing are missing."""
    layout = find_layout(path, names, sample_bytes=-1)
    frame = pd.DataFrame()
    if parts := list(batches(layout, names)):
        frame = pa.Table.from_batches(parts).to_pandas().apply(lambda column: column.str.strip())
        frame = frame.apply(lambda column: column.mask(column.str.lower().isin(_MISSING))).dropna(how="all")
    if frame.empty:
        raise UserError(f"{path} has a header but no rows")
    return frame, layout


def _rows(text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text[: csv.field_size_limit()], newline=""), delimiter=separator)
    rows = (_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice((row for row in rows if any(row.cells)), _SAMPLE_ROWS))


def _required(layout: Layout, name: str) -> int:
    position = layout.position(name)
    if position is None:
        nearest = get_close_matches(name, layout.header, n=12, cutoff=0)
        listed = ", ".join(repr(each[:40]) for each in nearest) + (", ..." if len(layout.header) > len(nearest) else "")
        raise UserError(f"{layout.path} has no column {name!r}; it has {listed}")
    return position


def _fault(error: Exception, misfits: list[arrow_csv.InvalidRow]) -> str:
    """Arrow's own messages quote the row, which may be an applicant's."""
    if misfits:
        row = misfits[0]
        return (
            f"has {row.actual_columns} cells in row {row.number}, under a header of {row.expected_columns}: "
            "mend the row, or put quotes around values that hold the separator"
        )
    if isinstance(error, UnicodeError) or "UTF8" in str(error):
        return "changes its encoding part of the way through: save it again as UTF-8"
    if "Empty CSV" in str(error) or "skip initial" in str(error):
        return "has a header but no rows"
    return "has a row of over a megabyte, or a quote that is never closed"
