"""Sampling 1,000 loans from a large HMDA file, beside pandas.read_csv and the same filter.

Usage: python bench/hmda.py [ROWS]. The file is made up, in the 99 columns of a Data Browser export.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from fairmirror_cli.files.hmda import FILTERS

BLOCK_ROWS = 200_000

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


def write(path: Path, rows: int) -> None:
    header, body = block(min(rows, BLOCK_ROWS)).to_csv(index=False).split("\n", 1)
    with path.open("w") as file:
        file.writelines([header, "\n", *[body] * max(rows // BLOCK_ROWS, 1)])


def measure(name: str, program: str, path: Path) -> tuple[int, float, float]:
    started = time.monotonic()
    with subprocess.Popen([sys.executable, "-c", program, path], stdout=subprocess.PIPE) as child:
        eligible = int(child.stdout.read())
        usage = os.wait4(child.pid, 0)[2]
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{name:<11}{cpu:7.1f} CPU s{time.monotonic() - started:7.1f} s{megabytes:7.0f} MB{eligible:11,} eligible")
    return eligible, cpu, megabytes


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 4_000_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hmda.csv")
        # A child's peak memory starts from its parent's, so the parent must never hold the table.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, path, rows).result()
        print(f"{rows:,} rows, {path.stat().st_size / 2**20:,.0f} MB")
        ours, theirs = measure("fairmirror", OURS, path), measure("pandas", PANDAS, path)
    if ours[0] != theirs[0]:
        sys.exit("the two disagree on which loans are eligible")
    print(f"{theirs[1] / ours[1]:.1f}x less CPU (target 3x), {theirs[2] / ours[2]:.1f}x less memory (target 10x)")


if __name__ == "__main__":
    main()
