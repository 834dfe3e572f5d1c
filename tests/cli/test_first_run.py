import os
import sys
from pathlib import Path

import pytest

from boundmem.hosts.claude_code import transcript
from boundmem.hosts.installers import check_hosts
from boundmem.places import agent_dir
from tests.support.basics import run_cli
from tests.support.terminal import terminal_with
from tests.support.transcripts import claude, logged, write_lines


@pytest.fixture
def path(tmp_path):
    """A PATH with no agent on it."""
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


@pytest.fixture
def machine(path):
    """pi is on the PATH and has a memory extension, and Claude Code has had a session."""
    (path / "pi").write_text("#!/bin/sh\necho 1.10.0\n")
    (path / "pi").chmod(0o755)
    (agent_dir() / "memory").mkdir(parents=True)
    (agent_dir() / "memory" / "MEMORY.md").write_text("Deploys go through staging.\n")
    answer = claude("assistant", "The badge now counts only what is in the cart.", 1)
    write_lines(transcript.default_path() / "shop" / "s1.jsonl", claude("user", "Fix the cart badge"), answer)


def install(path, *flags):
    return run_cli("install", *flags, env=os.environ | {"PATH": str(path)})


@pytest.mark.posix
def test_it_connects_and_imports_all_and_ends_with_the_latest_work(machine, path, folder, memory):
    done = install(path, "--yes")
    assert (done.returncode, set(check_hosts(folder.home))) == (0, {"pi", "claude-code"})
    assert [entry.text for entry in memory.entries("memory")] == ["Deploys go through staging."]
    assert "It now knows 1 past session, 1 entry." in done.stdout
    assert "Asked: Fix the cart badge\n  Ended: The badge now counts" in done.stdout
    again = install(path, "--yes").stdout
    assert "Connected already: pi, Claude Code" in again
    assert "0 new turns, 2 already here" in again


@pytest.mark.posix
@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--dry-run", "--yes"), 0)])
def test_without_consent_it_only_lists(machine, path, folder, flags, code):
    done = install(path, *flags)
    assert (done.returncode, "Connect pi" in done.stdout, "--yes" in done.stderr) == (code, True, not flags)
    assert (check_hosts(folder.home), logged(folder)) == ({}, [])


@pytest.mark.posix
def test_a_host_that_fails_does_not_stop_the_rest(machine, path, folder):
    (Path.home() / ".claude" / "settings.json").write_text("{oops")
    done = install(path, "--yes")
    assert (done.returncode, "settings.json" in done.stderr, len(logged(folder))) == (1, True, 2)
    assert "Connected pi" in done.stdout


def test_an_empty_machine_is_told_the_way_on(path):
    assert "boundmem install pi|" in install(path).stderr


@pytest.mark.posix
def test_in_a_terminal_the_person_chooses(machine, path, folder, tmp_path):
    command = f"PATH={path} {sys.executable} -m boundmem install; read line"
    with terminal_with(["sh", "-c", command], tmp_path) as terminal:
        questions = {"to choose]": "c", "pi? [": "y", "off? [": "n", "Code? [": "y", "memory? [": "n"}
        for question, answer in questions.items():
            terminal.screen_with(question)
            terminal.run("send-keys", answer, "Enter")
        terminal.screen_with("It now knows 1 past session.")
    assert set(check_hosts(folder.home)) == {"pi"}
