"""The rows behind a report, for anyone who wants to refit them."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fairmirror_estimator.report.wording import visible


def as_csv(frame: pd.DataFrame) -> bytes:
    labels = frame.select_dtypes("category")
    rows = pa.Table.from_pandas(frame.assign(**{str(name): labels[name].map(_inert, "ignore") for name in labels}))
    file = io.BytesIO()
    pyarrow.csv.write_csv(rows, file)
    return file.getvalue()


def _inert(label: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" * label.lstrip().startswith(("=", "+", "-", "@", "'")) + visible(label)
