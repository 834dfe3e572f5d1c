import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.support.basics import run_cli
from tests.support.dreams import add, texts

OLD, NEW = "My default Python is 3.11", "My default Python is 3.13 (it's $HOME/py)"


def named_command(message):
    line = next(line for line in message.splitlines() if ": boundmem " in line)
    return shlex.split(line.partition(": boundmem ")[2])


def test_json_gives_the_outcome_and_the_exit_code_says_whether_it_is_in_memory(folder):
    results = [run_cli("remember", "-", "--json", stdin=text) for text in (OLD, OLD, NEW, "ok", "")]
    reports = [json.loads(result.stdout) for result in results]
    assert [report["outcome"] for report in reports] == [
        "saved",
        "duplicate",
        "conflict",
        "refused",
        "refused",
    ]
    assert [result.returncode for result in results] == [0, 0, 1, 1, 1]
    assert set(reports[0]) == {"outcome", "target", "reason"}
    assert texts(folder, "user") == [OLD]


def test_with_no_terminal_a_correction_shows_both_and_names_a_command_that_works(folder):
    add(folder, OLD, target="user")
    message = run_cli("remember", NEW, "--target", "memory").stderr
    assert OLD in message and NEW in message
    assert run_cli(*named_command(message)).returncode == 0
    assert texts(folder, "user") == [NEW]


@pytest.mark.posix
@pytest.mark.parametrize(("answer", "left"), [(b"y\n", NEW), (b"\n", OLD)])
def test_on_a_terminal_a_correction_is_asked_about(folder, answer, left):
    add(folder, OLD, target="user")
    ours, theirs = os.openpty()
    os.write(ours, answer)
    command = [sys.executable, "-m", "boundmem", "remember", NEW]
    done = subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert OLD in done.stderr and "Replace it?" in done.stderr
    assert texts(folder, "user") == [left]


def test_a_project_fact_is_offered_a_note_by_a_command_that_works(folder, tmp_path):
    fact = "In this repo the API lives in src/api/routes.py"
    message = run_cli("remember", fact, cwd=tmp_path).stderr
    assert run_cli(*named_command(message), cwd=tmp_path).returncode == 0
    (note,) = folder.names("projects")
    assert fact in folder.read_text(note)
