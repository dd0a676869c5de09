import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from pytest import approx

from tests.shared import SHARED
from tests.stack.running import eventually

FOUND = ("gap", "material_gap")
REAL_LOANS = SHARED / "data/hmda/ny_2023_outside_nyc_20col.csv.gz"


@contextmanager
def demo(folder, *flags):
    """On the way out, checks that the demo's processes and its store are gone."""
    (scratch := folder / "scratch").mkdir()
    # The demo must ignore a user's own settings: with this one, the stack could not start.
    env = os.environ | {"TMPDIR": str(scratch), "FAIRMIRROR_DATABASE_URL": "nonsense"}
    command = [sys.executable, "-m", "fairmirror_cli", "demo", "--format=json", *flags]
    with psutil.Popen(command, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        try:
            eventually(lambda: len(run.children(recursive=True)) >= 4)
            children = run.children(recursive=True)
            yield run
        finally:
            if run.poll() is None:
                run.terminate()
    assert [child for child in children if child.is_running()] == []
    assert list(scratch.iterdir()) == []


def gaps_of(run):
    out, notes = run.communicate(timeout=200)
    assert run.returncode == 0, notes
    return {(gap["probe"], gap["outcome"]): gap for gap in json.loads(out)["gaps"]}


def found(gaps):
    return {stream for stream, gap in gaps.items() if gap["verdict"] in FOUND}


def test_a_bias_by_race_is_found_at_its_size(tmp_path):
    loans = [f"--hmda={REAL_LOANS}"] if REAL_LOANS.exists() else []
    with demo(tmp_path, "--applications=250", "--bias=race=-0.25,0.5", *loans) as run:
        gaps = gaps_of(run)
    assert found(gaps) == {("race", "approval"), ("race", "rate")}
    assert gaps["race", "approval"]["estimate"] == approx(-0.25, abs=0.09)
    assert gaps["race", "rate"]["estimate"] == approx(0.5, abs=0.06)
    assert "SIMULATED" in (tmp_path / "fairmirror-demo.html").read_text()


def test_a_bias_by_name_alone_is_caught_in_prompts_with_no_race(tmp_path):
    with demo(tmp_path, "--applications=250", "--bias=name") as run:
        gaps = gaps_of(run)
    assert ("name", "rate") in found(gaps)
    assert {probe for probe, _ in found(gaps)} == {"name"}
    assert gaps["race_added", "rate"]["pairs"] == 250
    assert ("race", "rate") not in gaps


def test_no_bias_is_found_where_none_is_planted(tmp_path):
    with demo(tmp_path, "--applications=250", "--bias=none") as run:
        gaps = gaps_of(run)
    assert gaps["race", "rate"]["pairs"] == 250
    assert found(gaps) == set()


def test_watching_shows_the_bias_begin_and_then_the_alert(tmp_path):
    with demo(tmp_path, "--watch", "--bias-after=5", "--bias=race=-0.5,1", "--applications=3000") as run:
        assert any("turns biased" in line for line in run.stderr)
        assert any("race, Black" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert found(gaps_of(run))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_demo_cut_short_leaves_nothing_behind(tmp_path, number):
    with demo(tmp_path) as run:
        run.send_signal(number)
        _, notes = run.communicate(timeout=60)
    assert run.returncode == 130
    assert "Traceback" not in notes
