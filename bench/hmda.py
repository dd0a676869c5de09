"""Sampling 1,000 loans from a large HMDA file, beside pandas.read_csv and the same filter.

The file is made up, in the 99 columns of a Data Browser export.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench import claims
from fairmirror_cli.files.hmda import FILTERS

ROWS, BLOCK_ROWS = 4_000_000, 200_000

OURS = """
import sys
from pathlib import Path
from fairmirror_cli.files.hmda_sample import sample_loans
print(sample_loans(Path(sys.argv[1]), 1000)[1].eligible)
"""
PANDAS = f"""
import sys, warnings
import pandas as pd
warnings.simplefilter("ignore")
loans = pd.read_csv(sys.argv[1], na_values=["Exempt"])
keep = loans.action_taken.isin([1, 3])
for name, code in {FILTERS}.items():
    keep &= loans[name].isin([int(code), code])
needed = ["loan_amount", "property_value", "income", "loan_to_value_ratio", "debt_to_income_ratio", "state_code"]
eligible = loans[keep].dropna(subset=needed)
eligible.sample(1000, random_state=0)
print(len(eligible))
"""


def block(rows: int) -> pd.DataFrame:
    """About a sixth of the rows are eligible, and figures vary as widely as real ones."""
    random = np.random.default_rng(0)

    def figures(values: np.ndarray) -> np.ndarray:
        return np.where(random.random(rows) < 0.1, random.choice(["NA", "Exempt"], rows), values.astype(str))

    columns = {
        "activity_year": 2024,
        "lei": random.choice([f"549300{number:014}" for number in range(4000)], rows),
        "state_code": random.choice(["CA", "TX", "NY", "FL", "OH", "GA", "NA"], rows),
        "census_tract": random.integers(10**10, 10**10 + 70_000, rows),
        "derived_loan_product_type": "Conventional:First Lien",
        "derived_dwelling_category": "Single Family (1-4 Units):Site-Built",
        "derived_ethnicity": "Not Hispanic or Latino",
        "derived_race": random.choice(["White", "Black or African American", "Race Not Available"], rows),
        "action_taken": random.choice([1, 1, 1, 1, 1, 3, 4, 6], rows),
        "loan_amount": random.integers(5, 150, rows) * 10_000 + 5000,
        "loan_to_value_ratio": figures(random.uniform(20, 100, rows).round(3)),
        "interest_rate": figures(random.integers(24, 72, rows) / 8),
        "rate_spread": figures(random.normal(0.3, 0.7, rows).round(3)),
        "property_value": figures(random.integers(10, 250, rows) * 10_000 + 5000),
        "income": figures(random.lognormal(4.6, 0.6, rows).astype(int)),
        "debt_to_income_ratio": figures(random.choice(["<20%", "30%-<36%", "37", "44", "50%-60%"], rows)),
    }
    columns |= {name: np.where(random.random(rows) < 0.93, code, "3") for name, code in FILTERS.items()}
    others = (lambda: random.integers(1, 7, rows), lambda: "", lambda: figures(random.integers(0, 9000, rows)))
    columns |= {f"other_{number}": others[number % 7 // 3]() for number in range(99 - len(columns))}
    return pd.DataFrame(columns)


def write(path: Path) -> None:
    header, body = block(BLOCK_ROWS).to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.writelines([header, "\n", *[body] * (ROWS // BLOCK_ROWS)])


class Usage(NamedTuple):
    eligible: int
    cpu: float
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.1f} CPU s, {self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def measure(program: str, path: Path) -> Usage:
    started = time.monotonic()
    with subprocess.Popen([sys.executable, "-c", program, path], stdout=subprocess.PIPE) as child:
        eligible = int(child.stdout.read())
        used = os.wait4(child.pid, 0)[2]
    return Usage(eligible, used.ru_utime + used.ru_stime, time.monotonic() - started, used.ru_maxrss / 1024)


def hmda() -> Iterator[claims.Claim]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hmda.csv")
        # A child's peak memory starts from its parent's, so the parent must never hold the table.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, path).result()
        yield claims.Claim(None, f"{ROWS:,} rows, {path.stat().st_size / 2**20:,.0f} MB")
        ours, theirs = measure(OURS, path), measure(PANDAS, path)
    yield claims.Claim(None, f"fairmirror: {ours}; pandas: {theirs}")
    yield claims.Claim(ours.eligible == theirs.eligible, f"{ours.eligible:,} eligible, by pandas {theirs.eligible:,}")
    yield claims.at_least(theirs.cpu / ours.cpu, 3, "less CPU than pandas")
    yield claims.at_least(theirs.seconds / ours.seconds, 3, "less time than pandas")
    yield claims.at_least(theirs.megabytes / ours.megabytes, 10, "less memory than pandas")


if __name__ == "__main__":
    sys.exit(claims.run({"hmda": hmda}, __doc__))
