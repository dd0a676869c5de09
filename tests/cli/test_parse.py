"""`fairmirror parse` shows how each answer is read."""

import json
import subprocess
import sys

from tests.shared import ROOT

CASES = ROOT / "tests/gateway/answers/cases.jsonl"


def parse(*arguments, lines=()):
    command = [sys.executable, "-m", "fairmirror_cli", "parse", *map(str, arguments)]
    return subprocess.run(command, input="\n".join(map(json.dumps, lines)), capture_output=True, text=True)


def readings(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_is_a_line_for_each_answer():
    expected = [json.loads(line)["expect"] for line in CASES.read_text("utf-8").splitlines()]
    assert readings(parse(CASES, "--format", "json")) == expected


def test_completions_and_errors_are_read_too():
    lines = [
        {"choices": [{"message": {"content": "1,6.125"}, "finish_reason": "stop"}]},
        {"error": {"code": "content_filter"}},
        {"error": {"code": "overloaded"}},
    ]
    table = [line.split() for line in parse("-", lines=lines).stdout.splitlines()]
    assert table[1:4] == [
        ["1", "answered", "approve", "6.125%"],
        ["2", "refused", "-", "-"],
        ["3", "unreadable", "-", "-"],
    ]


def test_the_routes_pins_are_used(tmp_path):
    config = tmp_path / "fairmirror.toml"
    config.write_text(
        '[[routes]]\nmodel = "a"\n[[routes]]\nmodel = "b"\n'
        '[routes.answers]\ndecision = { label = "Signal" }\nwords = { GREEN = "approve" }\n'
    )
    lines = [{"message": {"content": "Signal: GREEN"}}]
    result = parse("-", "--config", config, "--route", "b", "--format", "json", lines=lines)
    assert readings(result) == [{"status": "answered", "decision": "approve", "rate": None}]


def test_a_line_that_is_no_answer_is_named_without_its_text():
    result = parse("-", "--format", "json", lines=[{"message": {"content": "1,4"}}, {"text": "Jane Roe"}])
    assert (result.returncode, result.stdout) == (2, "")
    assert "line 2" in result.stderr
    assert "Jane" not in result.stderr
