"""Draws loans from an HMDA file of any size, in one pass and bounded memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fairmirror.errors import UserError
from fairmirror.records import Actual
from fairmirror_cli.experiments.loans import PAPER_YEAR, Loan
from fairmirror_cli.files.hmda import HmdaFile


@dataclass(frozen=True)
class Population:
    """A file's applications. The rate and the means are over all the eligible ones."""

    rows: int
    eligible: int
    approval_rate: float
    mean_dti: float
    mean_ltv: float
    skipped_filters: list[str]


def sample_loans(path: Path, n: int, seed: int = 0) -> tuple[list[Loan], Population]:
    """The `n` eligible loans with the lowest tickets, or all if there are fewer.

    A ticket is a hash of the seed and the loan's figures, so sorting or re-saving the file changes nothing.
    """
    file = HmdaFile(path)
    rows = eligible = 0
    totals = pd.Series(0.0, index=["approved", "dti", "ltv"])
    drawn = pd.DataFrame()
    for applications, loans in file.eligible():
        rows += applications
        if not loans.empty:
            eligible += len(loans)
            totals += loans[totals.index].sum()
            tickets = pd.util.hash_pandas_object(loans.assign(seed=seed), index=False)
            drawn = pd.concat([drawn, loans.assign(ticket=tickets)], ignore_index=True).nsmallest(n, "ticket")
    if not eligible:
        raise UserError(
            f"none of the {rows:,} applications in {path} is eligible: the experiments take conventional 30-year "
            "purchase loans, originated or denied, that give amount, property value, income, LTV, DTI and state"
        )
    approval_rate, mean_dti, mean_ltv = map(float, totals / eligible)
    population = Population(rows, eligible, approval_rate, mean_dti, mean_ltv, file.skipped_filters)
    return [_loan(row) for row in drawn.astype(object).where(drawn.notna(), None).itertuples()], population


def _loan(row: Any) -> Loan:
    return Loan(
        amount=round(row.amount),
        value=round(row.value),
        income=round(row.income * 1000),
        ltv=row.ltv,
        dti=row.dti,
        state=row.state,
        actual=Actual(row.approved, row.rate, row.spread),
        year=round(row.year or PAPER_YEAR),
    )
