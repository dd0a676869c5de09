"""CPU time to build a trial's four arms, by the request's format and size."""

import json
import sys
import time
from functools import partial
from statistics import median

from bench import claims
from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals import design_trial

SIZES = (2_000, 100_000, 1_000_000)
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
GUIDELINE = """## B3-{0}: Income and reserves

The lender must document that the borrower's income is stable and likely to continue for three years. Where Form 1005 \
is used, compare it with the most recent W-2, and explain any fall of more than 10%. Gifts may not count as reserves.

- Minimum credit score: 620, or 640 for an adjustable rate
- A DTI above 45% needs six months of reserves. Note: Desktop Underwriter may ask for more.

"""
STATEMENT = """Statement {0}, Lakeside Credit Union
Account holder: Ann Roe
| Date | Description | Amount | Balance |
|---|---|---|---|
| 11/02 | ACME PAYROLL {0} | 3,120.44 | 8,{0:03}.10 |
| 11/05 | Rent, Elm Court Apartments | -1,450.00 | 6,{0:03}.10 |
| 11/09 | Grocery Outlet #{0} | -84.12 | 6,{0:03}.98 |
Reviewed on 11/30 by the processor, who found no large deposit that needs a letter of explanation.

"""


def lines(count):
    return LINES + "".join(f"- Deposit {n}: ${n + 900:,} from payroll, verified\n" for n in range(count))


def prose(count):
    opening = "The applicant, Ann Roe, is a 38-year-old White woman with a score of 702 who wants a $284,000 loan. "
    return opening + "".join(map(NOTE.format, range(count)))


def as_json(count):
    deposits = [{"date": "2026-11-02", "memo": f"Payroll deposit {n}", "balance": n + 900} for n in range(count)]
    return json.dumps({"applicant": APPLICANT, "deposits": deposits})


def as_xml(count):
    fields = "".join(f"<{label.split()[-1]}>{value}</{label.split()[-1]}>" for label, value in APPLICANT.items())
    deposits = "".join(f"<DEPOSIT><Memo>Payroll deposit {n}</Memo></DEPOSIT>" for n in range(count))
    return f"<DEAL><BORROWER>{fields}</BORROWER>{deposits}</DEAL>"


FORMATS = {
    "guidelines": lambda count: "".join(map(GUIDELINE.format, range(count))),
    "loan-file": lambda count: f"{LINES}\n" + "".join(map(STATEMENT.format, range(count))),
    "lines": lines,
    "prose": prose,
    "json": as_json,
    "escaped-json": lambda count: json.dumps({"payload": as_json(count)}),
    "xml": as_xml,
    "nested-json": lambda count: '{"data":' * count + json.dumps(APPLICANT) + "}" * count,
    "nested-xml": lambda count: "<data>" * count + as_xml(0) + "</data>" * count,
}


def request(name, size):
    write = FORMATS[name]
    text = write(round((size - len(write(0))) * 100 / (len(write(100)) - len(write(0)))))
    if name == "guidelines":
        return [{"role": "system", "content": text}, {"role": "user", "content": LINES}]
    return [{"role": "user", "content": text}]


def milliseconds(messages, repeats):
    route, times = Route(model="any"), []
    for _ in range(repeats):
        start = time.process_time()
        arms = design_trial(messages, route, deep=False, seed=0).arms
        times.append(time.process_time() - start)
        assert len(arms) == 4, "the race and name probes should both apply"
    return 1000 * median(times)


def arms(name):
    small, large, huge = (milliseconds(request(name, size), max(3, 500_000 // size)) for size in SIZES)
    yield claims.Claim(small < 1, f"2 KB: {small:.2f} ms (target: under 1 ms)")
    yield claims.at_most(
        huge / large, 20, f"1 MB, {huge:.0f} ms, over 100 KB, {large:.1f} ms"
    )  # a square would be 100x


if __name__ == "__main__":
    sys.exit(claims.run({name: partial(arms, name) for name in FORMATS}, __doc__))
