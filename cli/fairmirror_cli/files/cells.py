"""Turns a table's text into numbers and labels, however they were typed."""

import re
from unicodedata import normalize

import pandas as pd

from fairmirror.errors import UserError

_WORDS = dict.fromkeys(["yes", "y", "true", "t", "approve", "approved", "accept", "accepted"], "1") | dict.fromkeys(
    ["no", "n", "false", "f", "deny", "denied", "decline", "declined", "reject", "rejected"], "0"
)
_MOST_NUMBERED_LEVELS = 30
_BLANKS = ["none", "exempt", "-", "–", "—", "?"]
_ORNAMENTS = "[ \u00a0\u202f'’$€£%]"


def label_key(text: str) -> str:
    """What spellings of one label share: case, spacing and a closing full stop do not count, and 1.0 is 1."""
    words = " ".join(normalize("NFKC", text).casefold().split()).removesuffix(".")
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", words)


def labels(column: pd.Series) -> pd.Series:
    """The column as categories in sorted order, each label under its commonest spelling."""
    spellings = column.value_counts().index.tolist()
    commonest = {label_key(text): text for text in reversed(spellings)}
    return column.map({text: commonest[label_key(text)] for text in spellings}).astype("category")


def find_label(column: pd.Series, wanted: str) -> str:
    """The category of `labels` that the user means."""
    known: list[str] = column.cat.categories.tolist()
    for key in (label_key, lambda text: _WORDS.get(label_key(text), label_key(text))):
        if found := [text for text in known if key(text) == key(wanted)]:
            return found[0]
    listed = ", ".join(repr(text[:40]) for text in known[:12]) + (", ..." if len(known) > 12 else "")
    raise UserError(f"no row has {wanted!r} in column {column.name!r}, which holds {listed or 'nothing'}")


def numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    """The column as floats, with yes and no as 1 and 0. `decimal` settles what the column alone leaves open."""
    codes, _ = column.factorize(use_na_sentinel=False)
    distinct = _numbers(column.drop_duplicates(), decimal)  # each spelling is read once, at its first row
    return distinct.take(codes).set_axis(column.index)


def _numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    text = _plain(column)
    point, comma = _read(text, ".", ","), _read(text, ",", ".")
    if point.count() < text.count() > comma.count():
        nearest = point if point.count() >= comma.count() else comma
        odd = column[text.notna() & nearest.isna()]
        raise UserError(
            f"column {column.name!r} should hold numbers, or yes and no, but has {odd.iloc[0][:40]!r} "
            f"in row {odd.index[0] + 1} of the data: mend it or leave it blank"
        )
    if point.count() != comma.count():
        return point if point.count() > comma.count() else comma
    if decimal is None and not point.equals(comma):
        example = column[point.notna() & (point != comma)].iloc[0]
        raise UserError(
            f"in column {column.name!r}, {example!r} could have a decimal mark or a thousands mark: "
            "save the file with commas between cells and points in numbers"
        )
    return comma if decimal == "," else point


def numbers_or_labels(column: pd.Series, decimal: str | None) -> pd.Series:
    """A column of many different numbers is numbers, so that a stray word is an error and not a thousand levels."""
    text = _plain(column.drop_duplicates()).dropna()
    numeric = text.str.fullmatch(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?")
    if numeric.all() or text[numeric].nunique() > _MOST_NUMBERED_LEVELS:
        return numbers(column, decimal)
    return labels(column)


def _plain(column: pd.Series) -> pd.Series:
    text = column.str.lower().str.replace(_ORNAMENTS, "", regex=True).str.replace("−", "-")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).mask(text.isin(_BLANKS))
    return text.map(_WORDS).fillna(text).astype("str") if text.isin(list(_WORDS)).any() else text


def _read(text: pd.Series, decimal: str, thousands: str) -> pd.Series:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    fits = text.str.fullmatch(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d\d?)?")
    return text.where(fits).str.replace(thousands, "").str.replace(decimal, ".").astype(float)
