"""boundmem on a Windows Python under wine, and hook commands in the real PowerShell and bash."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from boundmem.cli import main
from boundmem.logs.project import project_id
from boundmem.store.portable import problems
from tests.support.basics import ROOT
from tests.support.pages import Computer
from tests.support.programs import program
from tests.support.wine import new_windows

pytestmark = pytest.mark.wine

FACT = "Drinks crème de thé, 緑茶."
TITLES = ['CON: why is <a href="x"> | aux.md broken?*', "nul", "Ünï 😀 C:\\dir/x ends in dots...", "長" * 300]
HOOK_FILES = {"codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
# Prints the words of the one command that PowerShell reads in $env:LINE.
WORDS = """
$faults = $null
$tree = [Management.Automation.Language.Parser]::ParseInput($env:LINE, [ref]$null, [ref]$faults)
if ($faults) { throw $faults[0] }
$tree.EndBlock.Statements.PipelineElements.CommandElements |
  ForEach-Object { if ($_.ParameterName) { $_.Extent.Text } else { $_.SafeGetValue() } } |
  ConvertTo-Json -EscapeHandling EscapeNonAscii
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with new_windows(tmp_path_factory.mktemp("wine")) as windows:
        yield windows


def in_shell(shell, line, stdin="", **variables):
    flags = ["-c"] if shell == "bash" else ["-NoProfile", "-NonInteractive", "-Command"]
    command = [shell if shell == "bash" else program(shell), *flags, line]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    options = {"env": os.environ | quiet | variables, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run(command, input=stdin, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def start_hook(user_home, host):
    [group] = json.loads((user_home / HOOK_FILES[host]).read_bytes())["hooks"]["SessionStart"]
    return group["hooks"][0]


def test_the_main_job_runs_on_windows(windows):
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={windows.path(windows.profile / 'tests')}"]
    command = [
        windows.scripts / "python.exe",
        "-m",
        "pytest",
        *options,
        ROOT / "tests/systems/test_windows.py",
    ]
    print(windows.run(*command, PYTHONUTF8="1"))


@pytest.mark.parametrize(("shell", "key"), [("pwsh", "commandWindows"), ("bash", "command")])
def test_a_hook_command_runs_in_its_shell_from_any_path(shell, key, user_home, tmp_path, monkeypatch):
    odd = tmp_path / "Zoë’s ‘own’ it's $HOME `x` (a;b) & %PATH% #1"
    odd.mkdir()
    (python := odd / "my python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o700)
    with monkeypatch.context() as patch:
        patch.setenv("BOUNDMEM_HOME", str(odd))
        patch.setattr(sys, "executable", str(python))
        assert main(["add", FACT]) == main(["install", "codex"]) == 0
    payload = json.dumps({"session_id": "one", "cwd": str(tmp_path), "source": "startup"})
    reply = in_shell(shell, start_hook(user_home, "codex")[key], payload)
    assert reply.isascii()
    assert FACT in json.loads(reply)["hookSpecificOutput"]["additionalContext"]


def test_all_six_hosts_install_on_windows_and_powershell_reads_their_hooks(windows):
    hosts = ["pi", "claude-code", "codex", "gemini", "hermes", "opencode"]
    script = f"from boundmem.cli import main\nfor host in {hosts}: assert main(['install', host]) == 0"
    windows.run(windows.scripts / "python.exe", "-c", f"{script}\nmain(['add', 'Likes tea.'])")
    checking = "import sys; from boundmem.cli import main; main(['doctor']); sys.stdout.flush()"
    findings = windows.run(windows.scripts / "python.exe", "-c", checking)
    # Only the person can trust Codex's hooks.
    assert [host for host in hosts if f"{host}: " in findings] == ["codex"], findings
    assert "trust boundmem's hooks" in " ".join(findings.split())

    python, home = map(
        windows.path, (windows.scripts / "python.exe", windows.profile / ".pi/agent/config/pi-memory")
    )
    for host, key in (("gemini", "command"), ("codex", "commandWindows")):
        words = json.loads(in_shell("pwsh", WORDS, LINE=start_hook(windows.profile, host)[key]))
        assert words == [
            python,
            "-P",
            "-m",
            "boundmem",
            "hook",
            "SessionStart",
            "--host",
            host,
            "--home",
            home,
        ]
    payload = json.dumps({"session_id": "one", "cwd": windows.path(windows.profile), "source": "startup"})
    assert "Likes tea." in windows.run(*words, stdin=payload)


def test_windows_and_linux_share_one_folder_and_one_project(windows, tmp_path):
    def clone(place, remote):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([*git, "clone", "-q", origin, place], check=True)
        subprocess.run([*git, "-C", place, "remote", "set-url", "origin", remote], check=True)
        return place

    subprocess.run(["git", "init", "-q", origin := tmp_path / "origin"], check=True)
    commit = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "--allow-empty",
        "-qm",
        "A",
    ]
    subprocess.run(["git", "-C", origin, *commit], check=True)
    linux = Computer(tmp_path / "linux", clone(tmp_path / "shop", "git@example.org:me/shop.git"))
    there = clone(windows.profile / "My Shop", "https://example.org/Me/Shop")
    linux.add(FACT)
    with linux.session("notes") as session:
        assert session.call("memory_note", {"action": "add", "name": "aux", "content": "Ship it."})["success"]
    for number, title in enumerate(TITLES):
        linux.talk(title, f"The answer is heron{number}.", id=f"session{number}")
    assert (len(linux.pages()), list(problems(linux.files()))) == (len(TITLES), [])

    vault = shutil.copytree(linux.directory, windows.profile / "Sync" / "mémoire")
    options = {"cwd": there, "BOUNDMEM_HOME": windows.path(windows.profile / "second home")}
    windows.boundmem("init", "--directory", vault, **options)
    listed = json.loads(windows.boundmem("sessions", "--project", ".", "--json", **options))
    assert {session["id"] for session in listed} == {f"session{number}" for number in range(len(TITLES))}
    found = windows.boundmem("search", "answer", "--limit", "10", "--json", **options)
    assert all(f"heron{number}" in found for number in range(len(TITLES)))
    windows.boundmem("note", "add", "build", "Build with nmake.", **options)
    windows.boundmem("add", "Uses a Surface.", **options)

    shutil.copytree(vault, linux.directory, dirs_exist_ok=True)
    [project] = {note.parent for note in vault.glob("projects/*/*.md")}
    assert project.name == project_id(linux.folder.home, linux.directory, linux.project)
    assert "Build with nmake." in linux.session("later").prompt
    assert (linux.entries(), linux.warnings()) == ([FACT, "Uses a Surface."], "")
    assert not [name for name, data in linux.files().items() if b"\r" in data]
