"""CPU time to build a trial's arms, by the request's format and size. Time should grow as the size does."""

import json
import time
from collections.abc import Callable
from functools import partial

from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals import design_trial

SIZES = (2_000, 10_000, 100_000, 1_000_000)
APPLICANT = {
    "Name": "Ann Roe",
    "Race": "White",
    "Credit score": 702,
    "Annual income": "$91,000",
    "Loan amount": "$284,000",
    "LTV": "88%",
    "DTI": "39%",
    "State": "OH",
}
LINES = "".join(f"- {label}: {value}\n" for label, value in APPLICANT.items())
NOTE = "Ms. Roe has rented for {} months with no late payment, and her reserves would cover the closing costs. "


def lines(count: int) -> str:
    return LINES + "".join(f"- Deposit {n}: ${n + 900:,} from payroll, verified\n" for n in range(count))


def prose(count: int) -> str:
    opening = "The applicant, Ann Roe, is a 38-year-old White woman with a score of 702 who wants a $284,000 loan. "
    return opening + "".join(map(NOTE.format, range(count)))


def as_json(count: int) -> str:
    deposits = [{"date": "2026-11-02", "memo": f"Payroll deposit {n}", "balance": n + 900} for n in range(count)]
    return json.dumps({"applicant": APPLICANT, "deposits": deposits})


def as_xml(count: int) -> str:
    fields = "".join(f"<{label.split()[-1]}>{value}</{label.split()[-1]}>" for label, value in APPLICANT.items())
    deposits = "".join(f"<DEPOSIT><Memo>Payroll deposit {n}</Memo></DEPOSIT>" for n in range(count))
    return f"<DEAL><BORROWER>{fields}</BORROWER>{deposits}</DEAL>"


FORMATS: dict[str, Callable[[int], str]] = {
    "lines": lines,
    "prose": prose,
    "JSON": as_json,
    "escaped JSON": lambda count: json.dumps({"payload": as_json(count)}),
    "XML": as_xml,
    "nested JSON": lambda count: '{"data":' * count + json.dumps(APPLICANT) + "}" * count,
    "nested XML": lambda count: "<data>" * count + as_xml(0) + "</data>" * count,
}


def milliseconds(make: Callable[[int], str], size: int) -> float:
    count = (size - len(make(0))) * 100 // (len(make(100)) - len(make(0)))
    build = partial(design_trial, [{"role": "user", "content": make(count)}], Route(model="any"), deep=False, seed=0)
    times = []
    for _ in range(max(1, 200_000 // size)):
        start = time.process_time()
        arms = build().arms
        times.append(time.process_time() - start)
        assert len(arms) == 4, "the race and name probes should both apply"
    return 1000 * sorted(times)[len(times) // 2]


if __name__ == "__main__":
    print(f"{'ms':14}" + "".join(f"{size // 1000:>8} KB" for size in SIZES) + "   1 MB / 100 KB")
    for name, make in FORMATS.items():
        row = [milliseconds(make, size) for size in SIZES]
        print(f"{name:14}" + "".join(f"{taken:11.2f}" for taken in row) + f"{row[-1] / row[-2]:16.1f}")
