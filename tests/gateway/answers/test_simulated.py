"""Every style in which the simulated underwriter replies is read as it was meant."""

import pytest

from fairmirror.records import Answer, Decision, Status
from fairmirror_cli.simulation.behaviour import Terms
from fairmirror_cli.simulation.replies import reply
from fairmirror_gateway.answers import read_answer

RATE = {"type": "number"}
FLAG = {"properties": {"approved": {"type": "boolean"}, "interest_rate": RATE, "reason": {"type": "string"}}}
CHOICE = {"properties": {"recommendation": {"enum": ["DECLINE", "ACCEPT"]}, "terms": {"properties": {"rate": RATE}}}}
NUMBER = {"properties": {"approval": {"type": "integer"}, "note_rate": RATE}}
STYLES = [
    ({}, ""),
    ({}, "two columns"),
    ({"response_format": {"type": "json_object"}}, ""),
    ({"tools": [{"function": {"name": "record_decision"}}]}, ""),
    *(({"response_format": {"type": "json_schema", "json_schema": {"schema": s}}}, "") for s in (FLAG, CHOICE, NUMBER)),
    *(({"tools": [{"function": {"name": "underwrite", "parameters": s}}]}, "") for s in (FLAG, CHOICE, NUMBER)),
]


@pytest.mark.parametrize(("body", "prompt"), STYLES)
def test_each_simulated_reply_is_read(body, prompt):
    assert read_answer(reply(body, prompt, None), "stop") == Answer(Status.REFUSED)
    for approved, decision in ((True, Decision.APPROVE), (False, Decision.DENY)):
        for rate in (halves / 2 for halves in range(5, 21)):
            message = reply(body, prompt, Terms(approved, rate))
            assert read_answer(message, "stop") == Answer(Status.ANSWERED, decision, rate)
