"""Reads the applications that Bowen et al. would keep from a public HMDA file, in any of its three layouts."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from fairmirror.errors import UserError
from fairmirror_cli.files.cells import label_key, numbers
from fairmirror_cli.files.tables import Layout, batches, column_key, find_layout

# A conventional 30-year first lien that buys a site-built, one-unit home to live in, on plain terms.
FILTERS = {
    "loan_type": "1",
    "loan_purpose": "1",
    "lien_status": "1",
    "construction_method": "1",
    "occupancy_type": "1",
    "total_units": "1",
    "balloon_payment": "2",
    "reverse_mortgage": "2",
    "business_or_commercial_purpose": "2",
    "negative_amortization": "2",
    "interest_only_payment": "2",
    "loan_term": "360",
}
_NEEDED_FIGURES = {
    "amount": "loan_amount",
    "value": "property_value",
    "income": "income",
    "ltv": "loan_to_value_ratio",
    "dti": "debt_to_income_ratio",
}
_OPTIONAL_FIGURES = {"rate": "interest_rate", "spread": "rate_spread", "year": "activity_year"}
_FIGURES = _NEEDED_FIGURES | _OPTIONAL_FIGURES
_NEEDED = ("action_taken", "state_code", *_NEEDED_FIGURES.values())
_COLUMNS = (*_NEEDED, *_OPTIONAL_FIGURES.values(), *FILTERS)

_ACTIONS = list("12345678")
_ORIGINATED, _DENIED = "1", "3"
_DTI_BUCKETS = {"<20": "20", "20-<30": "25", "30-<36": "33", "50-60": "55", ">60": "60"}
_CHUNK_ROWS = 200_000

# The modified LAR comes with or without a header. Its fields are numbered from one, as its specification does.
_MODIFIED_LAR_WIDTH = 85
_MODIFIED_LAR = {
    1: "activity_year",
    3: "loan_type",
    4: "loan_purpose",
    6: "construction_method",
    7: "occupancy_type",
    8: "loan_amount",
    9: "action_taken",
    10: "state_code",
    45: "income",
    47: "rate_spread",
    49: "lien_status",
    61: "interest_rate",
    63: "debt_to_income_ratio",
    64: "loan_to_value_ratio",
    65: "loan_term",
    67: "balloon_payment",
    68: "interest_only_payment",
    69: "negative_amortization",
    71: "property_value",
    74: "total_units",
    83: "reverse_mortgage",
    85: "business_or_commercial_purpose",
}


class HmdaFile:
    def __init__(self, path: Path) -> None:
        self._layout = _hmda_layout(path)
        self._columns = [name for name in _COLUMNS if self._layout.position(name) is not None]
        if missing := [name for name in _NEEDED if name not in self._columns]:
            raise UserError(
                f"{path} has no column {', '.join(missing)}: give a loan-level HMDA file from 2018 or later, "
                "such as a Data Browser export, the snapshot or a modified LAR"
            )
        self.skipped_filters = [name for name in FILTERS if name not in self._columns]

    def eligible(self) -> Iterator[tuple[int, pd.DataFrame]]:
        """For each stretch of the file, how many applications it holds, and the eligible ones."""
        first_row = 0
        for chunk in self._chunks():
            action = _by_value(chunk["action_taken"], label_key)
            keep = (action == _ORIGINATED) | (action == _DENIED)
            for name in FILTERS.keys() & self._columns:
                keep &= _by_value(chunk[name], partial(_is_code, FILTERS[name]))
            kept, rows = chunk.filter(keep), first_row + np.flatnonzero(keep)
            loans = pd.DataFrame({field: self._figures(kept, name, rows) for field, name in _FIGURES.items()})
            loans["state"] = _by_value(kept["state_code"], _state)
            loans["approved"] = action[keep] == _ORIGINATED
            # Empty rows, totals and the headers of files joined end to end have no action's code.
            applications = int(np.isin(action, _ACTIONS).sum())
            yield applications, loans[loans["state"] != ""].dropna(subset=list(_NEEDED_FIGURES))
            first_row += len(chunk)

    def _chunks(self) -> Iterator[pa.Table]:
        held: list[pa.RecordBatch] = []
        for batch in batches(self._layout, self._columns):
            held.append(batch)
            if sum(map(len, held)) >= _CHUNK_ROWS:
                yield pa.Table.from_batches(held)
                held = []
        if held:
            yield pa.Table.from_batches(held)

    def _figures(self, table: pa.Table, name: str, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        if name not in self._columns or not len(table):
            return np.full(len(table), np.nan)
        distinct, places = _distinct(table[name])
        first_rows = np.empty(len(distinct), int)
        first_rows[places[::-1]] = rows[::-1]  # so that an error can say where its value is
        text = pd.Series(distinct, index=first_rows, dtype="str", name=name).str.strip()
        if name == _FIGURES["dti"]:
            text = text.str.replace(r"[\s%]", "", regex=True).replace(_DTI_BUCKETS)
        # "NA", "Exempt" and a spreadsheet's "#N/A" all mean that there is no figure.
        figures = numbers(text.where(text.str.contains(r"\d")), self._layout.decimal)
        published = figures.round(3) + 0.0  # adding zero turns -0.0 into 0.0
        return np.asarray(published, np.float64)[places]


def _hmda_layout(path: Path) -> Layout:
    layout = find_layout(path, _COLUMNS)
    header = tuple(column_key(name).replace("combined_loan_to_value", "loan_to_value") for name in layout.header)
    if len(header) == _MODIFIED_LAR_WIDTH and re.match(r"20\d\d\b", header[0]):
        header = tuple(_MODIFIED_LAR.get(number, "") for number in range(1, len(header) + 1))
        return replace(layout, header=header, header_lines=layout.header_lines - 1)
    return replace(layout, header=header)


def _distinct(column: pa.ChunkedArray) -> tuple[list[str], NDArray[np.intp]]:
    """A column's values, each once, and the place of every row's among them."""
    encoded = column.combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _by_value(column: pa.ChunkedArray, function: Callable[[str], Any]) -> NDArray[Any]:
    distinct, places = _distinct(column)
    return np.array([function(text) for text in distinct])[places]


def _is_code(code: str, text: str) -> bool:
    return label_key(text) == code


def _state(text: str) -> str:
    state = re.sub(r"\W", "", unicodedata.normalize("NFKC", text)).upper()
    return state if state != "NA" and re.fullmatch("[A-Z]{2}", state) else ""
