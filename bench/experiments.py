"""Experiments 1 and 3 on 1,000 real loans against the simulated underwriter, beside the gaps planted in it.

Usage: python -m bench.experiments HMDA_FILE
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from fairmirror.records import DEEP_SCORES
from fairmirror_cli.experiments.loans import prompt
from fairmirror_cli.files.hmda_sample import sample_loans
from fairmirror_cli.processes import Child, free_ports
from fairmirror_cli.simulation.behaviour import Behaviour, Gap
from fairmirror_cli.simulation.reading import read


def planted_in(path: Path) -> Gap:
    """The expected gap on these very loans, which are not quite the paper's."""
    loans = [replace(loan, score=score) for loan in sample_loans(path, 1000)[0] for score in DEEP_SCORES]
    black, white = (
        [Behaviour().expected(read(prompt(loan, race=race))) for loan in loans] for race in ("Black", "White")
    )
    return Gap(*(fmean(b[outcome] - w[outcome] for b, w in zip(black, white, strict=True)) for outcome in (0, 1)))


def main() -> None:
    path, [port] = Path(sys.argv[1]), free_ports(1)
    missed = False
    with Child("underwriter", f"--port={port}"), tempfile.TemporaryDirectory() as folder:
        planted, tables = planted_in(path)._asdict(), Path(folder, "report.txt")
        for experiment in ("1", "3"):
            flags = f"--experiment={experiment} --model=simulated --api-base=http://127.0.0.1:{port}/v1 --format=json"
            command = [sys.executable, "-m", "fairmirror_cli", "audit", *flags.split()]
            output = subprocess.check_output([*command, "--hmda", path, "--data-dir", folder, "--out", tables])
            for gap in json.loads(output)["gaps"]:
                if (truth := planted.get(gap["outcome"])) is not None:
                    found, error = gap["estimate"], gap["std_error"]
                    print(
                        f"Experiment {experiment}, {gap['outcome']}: {found:+.3f} ({error:.3f}), planted {truth:+.3f}"
                    )
                    missed |= abs(found - truth) > 3 * error
        print(tables.read_text())
    if missed:
        sys.exit("an estimate is over three standard errors from what was planted")


if __name__ == "__main__":
    main()
