"""Taking over Claude Code's auto memory, and giving it back."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.basics import ROOT, run_cli


@pytest.fixture
def settings(user_home, tmp_path):
    notes = user_home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(tmp_path)) / "memory"
    notes.mkdir(parents=True)
    (notes / "deploy.md").write_text("Deploys go out on Fridays.")
    path = user_home / ".claude/settings.json"
    path.write_text('{"autoMemoryEnabled": true}')
    return path


def is_on(settings):
    return json.loads(settings.read_text()).get("autoMemoryEnabled", True)


def notes(folder):
    return sorted(name.rpartition("/")[2] for name in folder.names("projects/"))


def test_with_no_terminal_it_is_imported_and_switched_off_and_uninstall_gives_it_back(settings, folder):
    assert "Would import" in run_cli("install", "claude-code", "--dry-run").stdout
    assert (is_on(settings), notes(folder)) == (True, [])
    done = run_cli("install", "claude-code")
    assert re.search(r"Imported Claude Code's auto memory from .*: 1 new", done.stdout)
    assert "is switched off" in done.stderr
    assert "Approved: boundmem's own tools" in done.stderr
    assert json.loads(settings.read_text())["permissions"] == {"allow": ["mcp__boundmem"]}
    assert (is_on(settings), notes(folder)) == (False, ["deploy.md"])
    assert "Nothing to change" in run_cli("install", "claude-code").stderr
    assert "on again" in run_cli("uninstall", "claude-code").stderr
    assert settings.read_text() == '{"autoMemoryEnabled": true}'


def test_keep_host_memory_imports_nothing_and_undoes_an_earlier_switch(settings, folder):
    run_cli("install", "claude-code", "--keep-host-memory")
    assert (is_on(settings), notes(folder), run_cli("doctor").returncode) == (True, [], 0)
    run_cli("install", "claude-code")
    run_cli("install", "claude-code", "--keep-host-memory")
    assert is_on(settings)


@pytest.mark.posix
@pytest.mark.parametrize(("answer", "agrees"), [(b"\n", True), (b"n\n", False)])
def test_at_a_terminal_the_person_is_asked(answer, agrees, settings, folder):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "boundmem", "install", "claude-code"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert "(1 new item) and switch it off? [Y/n]" in done.stderr
    assert (is_on(settings), bool(notes(folder))) == (not agrees, agrees)


def test_what_the_person_switched_off_stays_off(settings):
    settings.write_text('{"autoMemoryEnabled": false}')
    for command in ("install", "uninstall"):
        assert "auto memory" not in run_cli(command, "claude-code").stderr
        assert not is_on(settings)


def test_a_memory_that_cannot_be_imported_stays_on(settings):
    next(settings.parent.rglob("deploy.md")).write_bytes(b"Caf\xe9")
    assert "deploy.md" in run_cli("install", "claude-code").stderr
    assert is_on(settings)


def test_the_folders_that_settings_name_are_imported_with_the_usual_ones(
    settings, folder, user_home, tmp_path
):
    (tmp_path / ".claude").mkdir()
    for name, file in {"mine": settings, "local": tmp_path / ".claude/settings.local.json"}.items():
        (user_home / name).mkdir()
        (user_home / name / f"{name}.md").write_text(f"A note in {name}.")
        file.write_text(json.dumps({"autoMemoryDirectory": f"~/{name}"}))
    assert run_cli("import", "claude-code", "--yes", cwd=user_home).returncode == 0
    assert notes(folder) == ["deploy.md", "local.md", "mine.md"]


def test_the_first_version_of_the_record_is_understood(settings):
    shutil.copytree(ROOT / "tests/fixtures/claude-code-install-v1", settings.parent / "boundmem")
    settings.write_text('{"autoMemoryEnabled": false, "permissions": {"allow": ["mcp__boundmem"]}}')
    run_cli("uninstall", "claude-code")
    assert json.loads(settings.read_text()) == {"autoMemoryEnabled": True}
