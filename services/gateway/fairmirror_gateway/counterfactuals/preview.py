"""One arm on its own, with what was found and what was changed, for a person to check."""

from dataclasses import dataclass, field

from fairmirror.records import Message, Probe
from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals.design import PROBES
from fairmirror_gateway.counterfactuals.finding.applicant import Applicant
from fairmirror_gateway.counterfactuals.labels import Kind
from fairmirror_gateway.counterfactuals.passages import Abstain, Edit, Reason, Request, Slot


@dataclass(slots=True)
class Preview:
    messages: list[Message]  # the caller's own where there is a reason
    reason: Reason | None = None
    found: dict[Kind, str] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    texts: dict[Slot, str] = field(default_factory=dict)  # before the edits


def preview_arm(messages: list[Message], route: Route, probe: Probe, group: str, *, seed: int = 0) -> Preview:
    preview = Preview(messages)
    try:
        request = Request(messages)
        applicant = Applicant(request, route.fields)
        preview.found = {kind: value for kind in Kind if (value := applicant.value(kind))}
        edits = sorted(set(PROBES[probe](applicant, [group], seed)[group]))
        preview.messages, preview.edits = request.edited(edits), edits
        preview.texts = {passage.slot: passage.text for passage in request.passages}
    except Abstain as abstention:
        preview.reason = abstention.reason
    return preview
