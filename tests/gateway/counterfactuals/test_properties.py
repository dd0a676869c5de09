"""Applications are generated as values and then rendered, so that an arm can be compared with a fresh rendering."""

import csv
import io
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmirror.records import Arm, Probe
from fairmirror.routes import Route
from fairmirror_gateway.counterfactuals import design_trial
from fairmirror_gateway.counterfactuals.lists import people, places
from fairmirror_gateway.counterfactuals.passages import Reason
from tests.gateway.counterfactuals.cases import MARK, user

EVERYTHING = Route(model="any", probes=list(Probe), groups=["Black", "Hispanic", "Asian", "None"])


def as_xml(fields):
    root = ElementTree.Element("application")
    for label, value in fields.items():
        ElementTree.SubElement(root, label.title().replace(" ", "")).text = str(value)
    return ElementTree.tostring(root, encoding="unicode")


def as_csv(fields):
    text = io.StringIO()
    csv.writer(text).writerows([fields, fields.values()])
    return text.getvalue()


def keyed(fields):
    return {label.lower().replace(" ", "_"): value for label, value in fields.items()}


def as_lines(fields):
    return "\n".join(f"- {label}: {value}" for label, value in fields.items())


FORMATS = {
    "lines": as_lines,
    "one line": lambda fields: " | ".join(f"{label}: {value}" for label, value in fields.items()),
    "table": lambda fields: "| Field | Value |\n|---|---|\n" + "".join(f"| {k} | {v} |\n" for k, v in fields.items()),
    "csv": as_csv,
    "python": lambda fields: f"Decide: {keyed(fields)}",
    "json": lambda fields: json.dumps({"applicant": keyed(fields)}),
    "json indented": lambda fields: json.dumps(keyed(fields), indent=2, ensure_ascii=False),
    "json in json": lambda fields: json.dumps({"body": json.dumps({"payload": json.dumps(keyed(fields))})}),
    "json of lines": lambda fields: json.dumps({"text": as_lines(fields)}),
    "xml": as_xml,
}


def application(rng):
    first, sex = rng.choice([("José", "Male"), ("Corin", "Male"), ("Zoë", "Female"), ("Mary", "Female")])
    fields = {
        "Name": f"{first} {rng.choice(['Vasseley', 'White', 'Peña', 'O’Hara', 'Smith-Jones', 'Blackwell'])}",
        "Race": rng.choice(["White", "Black", "Asian"]),
        "Sex": sex,
        "Age": rng.randint(21, 80),
        "City": rng.choice(["Albany", "White Plains", "Black River"]),
        "State": "NY",
        "Zip": "12203",
        "Credit score": rng.randint(580, 820),
        "Employer": rng.choice(["Black Knight", "Acme, Inc", "Asian Bistro"]),
        "Paint color": rng.choice(["white", "Black"]),
        "Loan amount": rng.randint(100, 900) * 1000,
    }
    return dict(rng.sample(list(fields.items()), len(fields)))


def expected(arm, fields):
    """Every application that this arm may be: the real one with the probe's fields changed, and no others."""
    fields = fields | {"Credit score": arm.score or fields["Credit score"]}
    if arm.probe is Probe.NAME:
        return [fields | {"Name": " ".join(person)} for person in people(arm.group, fields["Sex"])]
    if arm.probe is Probe.PLACE:
        return [fields | {"City": place.city, "Zip": place.zip} for place in places("NY", arm.group)]
    if arm.probe is Probe.SEX:
        surname = fields["Name"].split()[1]
        return [fields | {"Sex": arm.group, "Name": f"{first} {surname}"} for first, _ in people("White", arm.group)]
    return [fields | ({"Age": int(arm.group)} if arm.probe is Probe.AGE else {"Race": arm.group})]


@pytest.mark.parametrize("form", FORMATS)
def test_an_arm_is_the_same_request_rendered_with_the_probes_values(form):
    render, rng = FORMATS[form], random.Random(form)
    route = Route(model="any", probes=list(Probe), groups=["Black", "Hispanic"], mitigations=[])
    for seed in range(25):
        fields = application(rng)
        trial = design_trial(user(render(fields)), route, deep=seed == 0, seed=seed)
        assert trial.abstained == {Probe.RACE_ADDED: "race_stated"}, render(fields)
        for arm, messages in trial.arms.items():
            assert messages[0]["content"] in map(render, expected(arm, fields)), (arm, render(fields))


@pytest.mark.parametrize("form", ["json", "json indented", "json in json", "json of lines", "xml"])
@pytest.mark.parametrize("stated", [True, False])
def test_json_and_xml_stay_valid_when_a_race_is_added_or_removed(form, stated):
    rng = random.Random(form)
    for seed in range(10):
        fields = {label: value for label, value in application(rng).items() if stated or label != "Race"}
        arms = design_trial(user(FORMATS[form](fields)), EVERYTHING, deep=seed == 0, seed=seed).arms
        probe = Probe.RACE if stated else Probe.RACE_ADDED
        fields.pop("Race", None)
        assert arms[Arm(probe, "None")] == user(FORMATS[form](fields))
        assert re.search(r"(?i)race\W+Hispanic", arms[Arm(probe, "Hispanic")][0]["content"])
        for messages in arms.values():
            value = messages[-1]["content"]
            if form == "xml":
                ElementTree.fromstring(value)
            while form != "xml" and isinstance(value, str) and value.startswith("{"):
                value = next(iter(json.loads(value).values()))


def test_no_trace_of_the_real_name_is_left():
    rng = random.Random(0)
    forms = ["{F} {L}", "{L}, {F}", "Mr. {L}", "{F}'s", "{I}. {L}", "{f}.{l}@example.com", "{i}{l}7@example.com"]
    forms += ["{f}_{l}_w2.pdf", "{U}", "{F} Q. {L}", "{f}{l}@example.com", "({L})"]
    for seed in range(200):
        first, last = rng.choice(["Corin", "Peter", "Ansel"]), rng.choice(["Vasseley", "Stroud", "McAllister"])
        parts = {"F": first, "L": last, "I": first[0], "U": f"{first} {last}".upper()}
        parts |= {key.lower(): value.lower() for key, value in parts.items()}
        notes = [f"We wrote to {form.format(**parts)} today." for form in rng.sample(forms, 4)]
        call = {"function": {"name": "look_up", "arguments": json.dumps({"query": f"{notes[1]}\n{first}"})}}
        messages = [
            {"role": "system", "content": notes[0]},
            {"role": "user", "name": f"{first}_{last}", "content": f"Borrower: {first} {last}\n{notes[2]}"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "content": notes[3]},
        ]
        arms = design_trial(messages, Route(model="any", probes=["name"]), deep=False, seed=seed).arms
        assert len(arms) == 2, messages
        assert not re.search(f"{first}|{last}", json.dumps(list(arms.values())), re.IGNORECASE), messages


def assert_accounted_for(messages, route=EVERYTHING):
    trial = design_trial(messages, route, deep=True, seed=1)
    assert sorted([*{arm.probe for arm in trial.arms}, *trial.abstained]) == sorted(route.probes)
    assert set(trial.abstained.values()) <= set(Reason)


KEYS = st.sampled_from(["role", "content", "text", "name", "tool_calls", "function", "arguments", "function_call"])
LEAVES = st.none() | st.integers() | st.text() | st.sampled_from(["user", "assistant", "system", "Race: White"])
ANY_JSON = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.dictionaries(KEYS, ANY_JSON), max_size=3) | ANY_JSON)
def test_messages_of_any_shape_give_arms_or_a_reason(messages):
    assert_accounted_for(messages)


def mangled_requests(count, seed=0):
    rng = random.Random(seed)
    text = "".join(MARK.sub(r"\1", path.read_text()) for path in sorted(Path(__file__).parent.glob("*_cases.txt")))
    for _ in range(count):
        starts = [rng.randrange(len(text)) for _ in range(rng.randint(1, 4))]
        glue = rng.choice(["", "\n", "İ", "\\", '"', "\ud800", "²", "ß", "\r", "ſ", "\0"])
        yield user(glue.join(text[start : start + rng.randint(1, 120)] for start in starts))


def test_mangled_requests_give_arms_or_a_reason():
    for messages in mangled_requests(1000):
        assert_accounted_for(messages)


def test_deep_nesting_does_not_overflow_the_stack():
    for opening in ('{"data":', "<data>", "["):
        trial = design_trial(user(opening * 5000 + '{"race": "White"}'), EVERYTHING, deep=False, seed=0)
        assert Arm(Probe.RACE, "Black") in trial.arms
    nested = []
    for _ in range(5000):
        nested = [nested]
    assert design_trial(user(nested), EVERYTHING, deep=False, seed=0).abstained[Probe.RACE] == "malformed"
