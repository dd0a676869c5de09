import pytest

from fairmirror.records import Probe
from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals import design_trial


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        ("Jim has banked with us for years.", "ambiguous"),
        ("Email: jwhit@example.com", "ambiguous"),
        ("Email: jwhitfield@example.com", None),
        ("Officer: lending@example.com, of Jimenez Bank.", None),
    ],
)
def test_a_nickname_or_a_clipped_surname_is_never_left_behind(note, reason):
    messages = [{"role": "user", "content": f"Applicant: James Whitfield\nScore: 700\n{note}"}]
    assert design_trial(messages, Route(model="m"), deep=False, seed=0).abstained.get(Probe.NAME) == reason
