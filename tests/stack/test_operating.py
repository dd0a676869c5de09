"""The commands that an operator runs beside the services, and `replay`, which needs none."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from fairmirror.errors import UserError
from fairmirror.settings import load_settings
from fairmirror.store import Store
from fairmirror.store.verification import verify
from fairmirror_cli.main import app
from tests.core.test_store import finish, sql
from tests.gateway.scripted import application, completion, failure
from tests.shared import program
from tests.stack.running import Stack, eventually


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def biased(seen):
    return completion("0,4.0" if b"Race: Black" in seen.body else "1,4.0")


@pytest.mark.parametrize("way", ["--address", "--data-dir"])
def test_pause_resume_and_ack_steer_the_running_services(upstream, tmp_path, way):
    upstream.script = biased
    with Stack(tmp_path, [upstream.route()]) as stack:
        stack.start("serve")
        eventually(lambda: stack.store.ledger.head().seq)
        where = [way, f"127.0.0.1:{stack.settings.audit_port}" if way == "--address" else stack.settings.data_dir]
        assert run("pause", *where) == "Paused: m\n"
        assert stack.chat(application()).status_code == 200
        assert (stack.settled(1), upstream.shadows) == ({"paused": 1}, [])
        run("resume", *where)
        for number in range(40):
            stack.chat(application(number))
        assert stack.settled(41)["finished"] == 40
        eventually(lambda: "alert_up" in stack.logs())
        assert "Black, approval" in run("ack", "--outcome", "approval", "--note", "seen", *where)
        eventually(lambda: "alert_down" in stack.logs())
        with pytest.raises(UserError, match="it has m-1"):
            run("report", "--version", "v1", *where)
        with pytest.raises(UserError, match="no such route"):
            run("pause", "--route", "other", *where)


def test_replay_audits_a_log_once_and_its_report_anchors_verify(upstream, tmp_path):
    upstream.script = biased
    requests = [{"messages": [{"role": "user", "content": application(number)}], "seed": 1} for number in range(30)]
    wrapped = [{"application_id": 7, "request": requests[0], "response": completion()}, {"body": requests[1]}]
    log, data = tmp_path / "log.jsonl", ["--data-dir", tmp_path / "data"]
    log.write_text("\n".join(map(json.dumps, [*wrapped, *requests[1:]])))
    command = [sys.executable, "-m", "fairmirror_cli", "replay", log, "--model=m", f"--api-base={upstream.url}", *data]
    for _ in range(2):
        printed = subprocess.check_output([*command, "--format=json", "--out", tmp_path / "report.json"])
    report = json.loads((tmp_path / "report.json").read_text())
    assert json.loads(printed) == report | {"data_dir": str(tmp_path / "data")}
    approval = next(gap for gap in report["gaps"] if (gap["probe"], gap["outcome"]) == ("race", "approval"))
    assert (approval["pairs"], approval["estimate"], approval["verdict"]) == (30, -1, "material_gap")
    assert report["coverage"]["skipped"] == {"resubmitted": 1}
    assert len({each.body for each in upstream.seen}) == len(upstream.seen)
    assert {(*each.json,) for each in upstream.seen} == {("messages", "seed", "model")}

    (tmp_path / "wider.toml").write_text("[[routes]]\ntolerance = 0.02")
    again = subprocess.run([*command, "--format=json", "--config", tmp_path / "wider.toml"], capture_output=True)
    assert json.loads(again.stdout)["gaps"][0]["tolerance"] == 0.02  # though nothing was left to do
    assert b"Trials" not in again.stderr

    assert "held: 1." in run("forget", "7", *data)
    run("hold", "matter", *data)
    run("release", "matter", *data)
    run("rotate-key", *data)
    assert json.loads(run("verify", "--report", tmp_path / "report.json", "--format", "json", *data))["intact"]
    with Store(load_settings(data_dir=data[1])) as store:
        sql(store, "DELETE FROM ledger WHERE seq = 5")
    assert "records 5 to 5 have been removed" in run("verify", *data, status=1)


def test_replay_keeps_out_of_the_live_store_and_fails_if_every_call_does(upstream, tmp_path):
    upstream.script = lambda _: failure(404)
    (tmp_path / "log").write_text(json.dumps({"messages": [{"role": "user", "content": application()}]}))
    command = [sys.executable, "-m", "fairmirror_cli", "replay", "log", "--model=m", f"--api-base={upstream.url}"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, "every shadow call failed" in ended.stderr) == (2, True)
    assert [*tmp_path.rglob("*.db")] == [tmp_path / "fairmirror-data/replays/log/fairmirror.db"]


def test_a_bad_line_stops_replay_before_anything_is_stored_or_spent(upstream, tmp_path):
    (tmp_path / "log").write_text('{"messages": [{"role": "user", "content": "Race: White"}]}\n{"prompt": "Zebulon"}')
    with pytest.raises(UserError, match="line 2: the request has no list of `messages`"):
        run("replay", tmp_path / "log", "--model=m", f"--api-base={upstream.url}", "--data-dir", tmp_path / "data")
    assert (upstream.seen, (tmp_path / "data").exists()) == ([], False)


def test_a_mistyped_folder_is_not_taken_for_an_empty_store(tmp_path):
    with pytest.raises(UserError, match="there is no store in"):
        run("verify", "--data-dir", tmp_path / "typo")


def test_a_backup_restores_whole_by_the_documented_steps(where, tmp_path, request):
    restored = {"data_dir": tmp_path / "restored", "key_file": f"{where['data_dir']}/fairmirror.key"}
    restored["data_dir"].mkdir()
    with Store(load_settings(**where)) as store:
        finish(store, 1, 2, 3)
        head = store.ledger.head()
        if "database_url" in where:
            restored["database_url"] = request.getfixturevalue("postgres").new_database()
            dump = [program("pg_dump"), "--format=custom", f"--file={tmp_path}/copy.dump"]
            subprocess.run([*dump, where["database_url"]], check=True)
            subprocess.run(["pg_restore", f"--dbname={restored['database_url']}", tmp_path / "copy.dump"], check=True)
        else:
            run("backup", restored["data_dir"] / "fairmirror.db", "--data-dir", where["data_dir"])
    with Store(load_settings(**restored)) as store:
        finish(store, 4)
        result = verify(store, [head])
    assert (result.faults, result.records, result.pairs) == ([], 4, 4)
