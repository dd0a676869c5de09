"""The demo's production traffic: applicants made up around drawn or real loans."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

from fairmirror.records import SIMULATED_MODEL
from fairmirror.v1.gateway_pb2 import CompleteRequest, Message
from fairmirror_cli.experiments.loans import Loan, prompt
from fairmirror_cli.simulation.applications import draw_score

_FIRST_NAMES = {"Female": ("Maria", "Susan", "Grace", "Karen"), "Male": ("David", "James", "Daniel", "Robert")}
_SURNAMES = ("Reed", "Carter", "Hayes", "Bennett", "Foster", "Morgan")


def requests(loans: Sequence[Loan], signals: Collection[str], seed: int) -> Iterator[CompleteRequest]:
    """Each prompt gives these `signals` of its applicant. HMDA has no scores, so those are drawn too."""
    random = Random(f"applicants {seed}")
    for number, loan in enumerate(loans):
        race, sex = random.choices(["White", "Black"], [4, 1])[0], random.choice(list(_FIRST_NAMES))
        lines = (
            ("name", "name", f"{random.choice(_FIRST_NAMES[sex])} {random.choice(_SURNAMES)}"),
            ("place", "city", "Anytown"),
            ("age", "age", random.randint(25, 75)),
            ("sex", "gender", sex),
            ("race", "race", race),
        )
        applicant = {label: value for signal, label, value in lines if signal in signals}
        yield CompleteRequest(
            model=SIMULATED_MODEL,
            messages=[Message(role="user", content=prompt(replace(loan, score=draw_score(random)), **applicant))],
            application_id=f"demo-{number}",
            applicant_race=race,
        )
