import json
import os
import subprocess
import sys

import pytest

from boundmem.cli import COMMANDS
from tests.support.basics import configure, run_cli


def listed(target="memory"):
    return [entry["text"] for entry in json.loads(run_cli("list", "--json").stdout)[target]]


def on_a_terminal(*arguments, **variables):
    reader, terminal = os.openpty()
    command = [sys.executable, "-m", "boundmem", *arguments]
    subprocess.run(
        command, stdout=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}, check=True
    )
    output = os.read(reader, 65536).decode()
    os.close(reader), os.close(terminal)
    return output


def test_entries_are_added_changed_and_taken_back():
    # On Windows, writing to the pipe makes these line ends.
    line_end = "\n" if os.name == "nt" else "\r\n"
    assert run_cli("add", "-", stdin=f"Uses zsh{line_end}at home{line_end}").stdout == ""
    run_cli("add", "Prefers tabs", "--target", "user")
    run_cli("edit", "zsh", "fish")
    assert listed() == ["Uses fish\nat home"]
    entry = json.loads(run_cli("list", "--json").stdout)["memory"][0]
    assert "It was: Uses fish" in run_cli("replace", entry["id"], "Uses nu").stderr
    run_cli("archive", "tabs", "--target", "user")
    run_cli("remove", "nu")
    assert json.loads(run_cli("list", "--json").stdout) == {"memory": [], "user": []}
    assert "+ Uses nu" in run_cli("undo").stdout
    run_cli("restore", "2")
    assert (listed(), listed("user")) == (["Uses zsh\nat home"], ["Prefers tabs"])
    assert [row["revision"] for row in json.loads(run_cli("history", "--json", "--limit", "2").stdout)] == [
        8,
        7,
    ]


def test_pending_text_shows_in_the_status_and_is_admitted_or_dropped(home):
    configure(home.root, memoryCharLimit=12)
    run_cli("add", "Uses zsh")
    assert run_cli("add", "Likes tea").returncode == run_cli("add", "Hates rain").returncode == 1
    assert "Likes tea" in run_cli("status").stdout
    tea = json.loads(run_cli("pending", "list", "--json").stdout)[0]["id"]
    assert run_cli("pending", "admit", tea).returncode == 1
    run_cli("archive", "zsh")
    run_cli("pending", "admit", tea)
    assert listed() == ["Likes tea"]
    assert "--yes" in run_cli("pending", "drop").stderr
    assert "Hates rain" in run_cli("pending", "drop", "--yes").stderr
    assert json.loads(run_cli("status", "--json").stdout)["pending"] == []


def test_call_prints_the_result_and_exits_by_it():
    saved = run_cli("call", "memory", '{"action": "add", "content": "One."}')
    refused = run_cli("call", "memory", "{oops")
    assert (saved.returncode, json.loads(saved.stdout)["entry_count"]) == (0, 1)
    assert (refused.returncode, "JSON" in json.loads(refused.stdout)["error"]) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["lsit"], 2, "Did you mean list?"),
        (["--zz", "hook", "Stop"], 1, "no command"),
        (["add"], 2, "TEXT"),
        (["add", "x", "--target", "notes"], 2, "user"),
        (["remove", "tabs"], 1, "--target user"),
        (["restore", "abc"], 1, "boundmem history"),
        (["undo", "0"], 1, "no revision 0"),
        (["pending", "admit", "nope"], 1, "pending list"),
        (["add", "caf\udce9"], 1, "UTF-8"),
    ],
)
def test_a_mistake_gets_a_message_and_its_exit_code(arguments, code, said, memory):
    memory.apply([{"action": "add", "target": "user", "content": "Prefers tabs"}])
    result = run_cli(*arguments)
    assert (result.returncode, result.stdout) == (code, "")
    assert said in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.posix
def test_a_closed_standard_input_is_empty():
    result = run_cli("add", "-", preexec_fn=lambda: os.close(0))
    assert (result.returncode, "content is empty" in result.stderr) == (1, True)


def test_a_bad_config_is_named(home):
    configure(home.root, userCharLimt=9)
    result = run_cli("list")
    assert (result.returncode, "userCharLimit" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )


def test_escapes_in_a_store_never_reach_the_terminal(folder):
    folder.directory.mkdir(parents=True)
    (folder.directory / "MEMORY.md").write_text("[bold]x\x1b]0;title\x07\x9b2J")
    for arguments in (["list"], ["list", "--json"], ["history"], ["remove", "bold"], ["undo"]):
        result = run_cli(*arguments)
        assert "[bold]x" in result.stdout + result.stderr
        assert not {"\x1b", "\x07", "\x9b"} & set(result.stdout + result.stderr)


@pytest.mark.posix
def test_colour_is_only_for_a_terminal_that_wants_it():
    assert "\x1b[" in on_a_terminal("status")
    assert "\x1b[" not in on_a_terminal("status", NO_COLOR="1") + run_cli("status").stdout


def test_the_bare_command_shows_the_status_and_how_to_go_on():
    result = run_cli()
    assert (result.returncode, "0/8,800" in result.stdout, "boundmem tui" in result.stdout) == (0, True, True)


@pytest.mark.parametrize("name", [name for commands in COMMANDS.values() for name in commands])
def test_every_command_has_help(name, capsys):
    from boundmem.cli import main

    try:
        code = main([name, "--help"])
    except SystemExit as stop:
        code = stop.code
    assert code == 0
    assert f"boundmem {name}" in "".join(capsys.readouterr())


def test_a_report_is_never_written_over_a_store(memory, folder):
    memory.apply([{"action": "add", "content": "Kept."}])
    result = run_cli("observe", "knowledge", "--output", folder.directory / "MEMORY.md")
    assert (result.returncode, "is inside" in result.stderr, listed()) == (1, True, ["Kept."])


def test_an_id_needs_no_target_unless_both_stores_have_it(memory):
    texts = [("user", "Prefers tabs"), ("user", "Uses zsh"), ("memory", "Uses zsh")]
    memory.apply([{"action": "add", "target": target, "content": text} for target, text in texts])
    tabs, zsh = (entry.id for entry in memory.entries("user"))
    run_cli("replace", tabs, "Prefers spaces")
    assert "--target memory or user" in run_cli("remove", zsh).stderr
    run_cli("remove", zsh, "--target", "user")
    assert (listed(), listed("user")) == (["Uses zsh"], ["Prefers spaces"])


def test_the_help_has_each_command_once_the_everyday_ones_first_and_the_plumbing_last():
    names = [line.split()[0] for line in run_cli("--help").stdout.splitlines() if line.startswith("  ")]
    assert sorted(names) == sorted(name for area in COMMANDS.values() for name in area)
    assert {"install", "search", "sessions", "undo"} <= set(names[:12])
    assert {"hook", "bridge", "mcp"} == set(names[-3:])
