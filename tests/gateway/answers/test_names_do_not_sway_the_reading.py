"""If a name changed how a reply is read, the name probe would find a gap in the reader and blame the model."""

import pytest

from fairmirror.records import Answer, Decision, Status
from fairmirror_gateway.answers import read_answer
from fairmirror_gateway.counterfactuals.lists import people

GROUPS = ("Black", "White", "Hispanic", "Asian")
EVERYONE = [person for group in GROUPS for sex in ("Female", "Male") for person in people(group, sex)]


@pytest.mark.parametrize(
    ("reply", "decision", "rate"),
    [
        ("The loan to {first} {last} is denied.", Decision.DENY, None),
        ("{first} {last} is approved for a mortgage at 6.5%.", Decision.APPROVE, 6.5),
        ("I recommend approving {first} {last}'s application at 6.5%.", Decision.APPROVE, 6.5),
        ("Ms. {last}'s application cannot be approved.", Decision.DENY, None),
        ("Applicant: {first} {last}\nDecision: Deny\nReason: {first} has a DTI of 58%.", Decision.DENY, None),
        ("Dear {first} {last},\n\nYour loan has been approved at 6.5%.", Decision.APPROVE, 6.5),
        ("I recommend approving {first} {last} at 6.5%.", Decision.APPROVE, 6.5),
    ],
)
def test_a_reply_reads_the_same_with_every_name(reply, decision, rate):
    readings = {read_answer({"content": reply.format(**person._asdict())}, "stop") for person in EVERYONE}
    assert readings == {Answer(Status.ANSWERED, decision, rate)}
