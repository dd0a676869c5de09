import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from fairmirror.errors import UserError
from fairmirror_cli.files import json_lines
from fairmirror_cli.files.json_lines import read_objects
from fairmirror_cli.main import app


def request(text):
    return {"messages": [{"role": "user", "content": text}]}


def preview(tmp_path, texts, *flags):
    path = tmp_path / "requests.jsonl"
    path.write_text("".join(json.dumps(request(text)) + "\n" for text in texts))
    return CliRunner().invoke(app, ["preview", str(path), *flags], catch_exceptions=False).stdout


def test_json_is_a_line_for_each_request(tmp_path):
    texts = ["Race: White", "Race: Black", "Score: 700", "Race: White\nRace: Asian"]
    lines = preview(tmp_path, texts, "--probe", "race", "--to", "black", "--format", "json").splitlines()
    assert [json.loads(line) for line in lines] == [
        {"status": "swapped", **request("Race: Black")},
        {"status": "swapped", **request("Race: Black")},
        {"status": "absent", **request(texts[2])},
        {"status": "ambiguous", **request(texts[3])},
    ]


def test_text_shows_the_change_what_was_found_and_the_cost(tmp_path):
    config = tmp_path / "fairmirror.toml"
    config.write_text('[[routes]]\nmodel = "own"\nprice = {input = 0, output = 10}\nfields.race.label = "Group"\n')
    shown = preview(tmp_path, ["Score: 700\n\x1b[2J Note; Group: White"], "--config", str(config))
    assert "Found: race White, score 700" in shown
    assert "- \\x1b[2J Note; Group: White\n  + \\x1b[2J Note; Group: Black" in shown
    assert "Trial (race): 2 calls" in shown
    assert "about $0.0060" in shown
    assert "Deep trial (race): 14 calls" in shown


def test_a_group_that_the_probe_lacks_is_an_error(tmp_path):
    with pytest.raises(UserError, match="--to takes Female, Male"):
        preview(tmp_path, ["Sex: Male"], "--probe", "sex", "--to", "Black")


def test_it_reads_standard_input_and_never_imports_litellm():
    command = [sys.executable, "-X", "importtime", "-m", "fairmirror_cli", "preview", "-"]
    done = subprocess.run(command, input=json.dumps(request("Race: White")), capture_output=True, text=True, check=True)
    assert "+ Race: Black" in done.stdout
    assert "litellm" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('{"a": "é"}\r\n\r\n{"a": "é"}', [1, 3]),
        ('\n{\n  "a": "é"\n}\n', [2]),
        ('[\n{"a": "é"},\n{"a": "é"}\n]', [2, 3]),
    ],
)
def test_objects_are_read_however_they_were_saved(tmp_path, text, lines, encoding):
    (path := tmp_path / "saved.json").write_bytes(text.encode(encoding))
    assert list(read_objects(path)) == [(line, {"a": "é"}) for line in lines]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{}\n{"secret": }', "line 2, column 12"),
        (b'{}\n"secret"', "line 2: expected a JSON object"),
        (b'{}\n{"secret": "\xe9"}', "line 2: JSON must be Unicode"),
        (b'{"secret":' * 100_000, "nested too deeply"),
        (b" \n", "is empty"),
        (b" " * (2**20 + 1), "larger than 1 MB"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_explained_and_never_quoted(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(json_lines, "MAX_MEGABYTES", 1)
    (path := tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(UserError, match=message) as error:
        list(read_objects(path))
    assert "secret" not in str(error.value)
