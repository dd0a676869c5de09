"""Pins: a route's own word on where a field of the request, or a part of the answer, is to be found."""

import re
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from fairmirror.records import Decision


class Pin(BaseModel):
    """One of a label (`Borrower heritage`), a JSON path (`parties.0.race`) or a pattern whose group is the value."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str | None = None
    path: str | None = None
    pattern: re.Pattern[str] | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.label, self.path, self.pattern)) != 1:
            raise ValueError("give exactly one of label, path and pattern")
        if self.pattern and self.pattern.groups != 1:
            raise ValueError("the pattern needs exactly one group, around the value")
        return self


class FieldPins(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    race: Pin | None = None
    name: Pin | None = None
    city: Pin | None = None
    state: Pin | None = None
    zip: Pin | None = None
    age: Pin | None = None
    sex: Pin | None = None
    score: Pin | None = None
    dti: Pin | None = None
    ltv: Pin | None = None
    income: Pin | None = None
    amount: Pin | None = None


class AnswerPins(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    decision: Pin | None = None
    rate: Pin | None = None
    words: dict[str, Decision] = {}  # the lender's own words for decisions, such as {"GREEN": "approve"}
