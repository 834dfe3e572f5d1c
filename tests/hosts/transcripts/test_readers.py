"""What each host writes beside the common case, and sources that are damaged or foreign."""

import json
import sqlite3
from contextlib import closing

import pytest

from boundmem.errors import RefusedError
from boundmem.hosts import HOSTS
from boundmem.hosts.transcripts import importing
from boundmem.logs.identity import Identity
from boundmem.logs.injected import injected
from tests.support.basics import fake_secret
from tests.support.transcripts import (
    START,
    claude,
    claude_call,
    imported,
    iso,
    logged,
    recorded,
    run_sql,
    story,
    write_lines,
)


def test_claude_codes_own_text_is_left_out(folder, tmp_path):
    reminder = "<system-reminder>Mind the rules.</system-reminder>"
    queued = {"type": "queued_command", "prompt": "and the tests", "commandMode": "prompt"}
    file = write_lines(
        tmp_path / "s1.jsonl",
        {"type": "summary", "summary": "A title", "leafUuid": "x"},
        claude("user", "Expanded skill", isMeta=True),
        claude("user", "<command-name>/model</command-name>\n<command-args>opus</command-args>"),
        claude("user", "<local-command-stdout>Set model</local-command-stdout>"),
        claude("user", "<task-notification>Done.</task-notification>"),
        claude("user", "Wake up", promptSource="system"),
        claude(
            "user", [{"type": "image"}, {"type": "text", "text": f"{reminder}\nFix it {injected('x')}"}], 1
        ),
        claude("assistant", [{"type": "thinking", "thinking": "hmm"}], 2),
        *claude_call("Read", {"file_path": "a.py"}, f"x = 1\n{reminder}", 3),
        *claude_call("mcp__boundmem__memory_search", {"query": "x"}, "recalled", 4),
        {"type": "attachment", "sessionId": "s1", "timestamp": iso(5), "attachment": queued},
        claude("user", [{"type": "text", "text": "[Request interrupted by user]"}], 6),
        claude("assistant", "API Error: 529", 7, isApiErrorMessage=True),
        claude("user", "Warmup", 8, isSidechain=True),
    )
    assert imported("claude-code", folder, file).problems == ()
    assert [turn.text for turn in logged(folder)] == ["Fix it", "x = 1", "and the tests"]


def test_a_scripts_words_give_no_name(folder, tmp_path):
    file = write_lines(tmp_path / "s1.jsonl", claude("user", "My name is Robo.", entrypoint="sdk-cli"))
    imported("claude-code", folder, file)
    assert (logged(folder)[0].origin, Identity(folder.home).names()) == ("script", {})


def test_commands_and_long_output_are_redacted_and_bounded(folder, tmp_path):
    secret, filler = fake_secret(), "a line of output\n" * 500
    key = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIEvQIBADANBg\n" * 300
    file = write_lines(
        tmp_path / "s1.jsonl",
        *claude_call(
            "Bash", {"command": f"TOKEN={secret} make"}, f"{secret}\n{filler}Error {secret}", 1, True
        ),
        *claude_call("Bash", {"command": "cat id_rsa"}, filler + key, 2),
    )
    imported("claude-code", folder, file)
    first, second = logged(folder)
    assert (first.argument, first.failed) == ("TOKEN=[redacted] make", True)
    assert (first.text[:10], first.text[-16:]) == ("[redacted]", "Error [redacted]")
    assert "MIIE" not in second.text
    assert max(len(first.text), len(second.text)) <= 2_000


@pytest.mark.parametrize(
    "odd",
    [
        b"[1]",
        b"\x00\x00",
        b'{"type": "user", "message": 7}',
        b'{"type":"user","mess',
        b"[" * 100_000,
        b"\xff",
    ],
    ids=range(6),
)
def test_an_odd_line_costs_that_line_only(folder, tmp_path, odd):
    file = write_lines(tmp_path / "s1.jsonl", claude("user", "before"))
    file.write_bytes(file.read_bytes() + odd + b"\n")
    write_lines(file, claude("assistant", "after", 1), mode="a")
    [problem] = imported("claude-code", folder, file).problems
    assert ("s1.jsonl, line 2" in problem, story(folder)) == (True, ["user: before", "assistant: after"])


def rollout(file, id, *payloads, second=0, **meta):
    events = ({"type": kind, "payload": payload} for kind, payload in payloads)
    lines = [{"type": "session_meta", "payload": {"id": id, "source": "cli", **meta}}, *events]
    return write_lines(file, *(line | {"timestamp": iso(second + n)} for n, line in enumerate(lines)))


def said(kind, text):
    return "event_msg", {"type": f"{kind}_message", "message": text}


def codex_call(id, name, arguments, output):
    call = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
    result = {"type": "function_call_output", "call_id": id, "output": output}
    return ("response_item", call), ("response_item", result)


def test_an_older_codex_forks_copies_have_new_times_and_are_left_out(folder, tmp_path):
    shared = [said("user", "go on"), said("agent", "Done.")]
    rollout(tmp_path / "archived_sessions" / "rollout-1-a.jsonl", "a", *shared)
    own = [said("user", "go on"), said("agent", "Done again.")]
    rollout(tmp_path / "sessions" / "rollout-2-b.jsonl", "b", *shared, *own, second=60, forked_from_id="a")
    imported("codex", folder, tmp_path)
    assert [(turn.session, turn.text) for turn in logged(folder)] == [
        ("a", "go on"),
        ("a", "Done."),
        ("b", "go on"),
        ("b", "Done again."),
    ]


def test_a_codex_command_that_outlasts_its_call_is_known_to_have_failed(folder, tmp_path):
    head = "Chunk ID: 1\nWall time: 1 seconds\nProcess {}\nOutput:\n{}"
    file = rollout(
        tmp_path / "rollout.jsonl",
        "a",
        said(
            "user", "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\ntest"
        ),
        *codex_call("1", "exec_command", {"cmd": "make"}, head.format("running with session ID 7", "")),
        *codex_call("2", "write_stdin", {"session_id": 7}, head.format("running with session ID 7", "…")),
        *codex_call("3", "write_stdin", {"session_id": 7}, head.format("exited with code 2", "Error 2")),
    )
    imported("codex", folder, file)
    assert story(folder) == ["user: test", "exec_command make", "exec_command make FAILED"]


def hermes_database(file, sessions, messages):
    run_sql(
        file,
        """CREATE TABLE sessions (id, source, chat_type, parent_session_id);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp)""",
    )
    with closing(sqlite3.connect(file)) as database, database:
        database.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?)", sessions)
        rows = [(*row, START + number) for number, row in enumerate(messages)]
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)", rows)
    return file


def test_hermes_tells_scripts_guests_subagents_and_branches_apart(folder, tmp_path):
    skill = (
        '[IMPORTANT: The user has invoked the "pdf" skill.]\nSteps\n'
        "The user has provided the following instruction alongside the skill invocation: split it"
    )
    sessions = [
        ("main", "cli", None, None),
        ("branch", "cli", None, "main"),
        ("child", "subagent", None, "main"),
        ("job", "cron", None, None),
        ("group", "telegram", "group", None),
    ]
    messages = [
        *(("main", "user", text) for text in ("yes", "yes", skill, "[ASYNC DELEGATION COMPLETE]\nReport")),
        *(("branch", "user", text) for text in ("yes", "yes", '\0json:[{"type": "text", "text": "blue"}]')),
        ("child", "user", "Look at the footer"),
        ("job", "user", "Always be brief."),
        ("group", "user", "[Ola] My name is Ola."),
    ]
    assert (
        imported("hermes", folder, hermes_database(tmp_path / "state.db", sessions, messages)).problems == ()
    )
    assert [(turn.session, turn.origin, turn.text) for turn in logged(folder)] == [
        ("main", "person", "yes"),
        ("main", "person", "yes"),
        ("main", "person", "split it"),
        ("branch", "person", "blue"),
        ("job", "script", "Always be brief."),
        ("group", "guest", "[Ola] My name is Ola."),
    ]
    assert Identity(folder.home).names() == {}


@pytest.mark.parametrize(
    ("release", "damage"),
    [
        ("hermes-0.19", "UPDATE messages SET timestamp = 'soon' WHERE id = 1"),
        ("opencode-1.19", "UPDATE part SET data = '{' WHERE rowid = 1"),
        ("opencode-1.19", "UPDATE message SET data = NULL WHERE rowid = 1"),
    ],
)
def test_an_odd_row_costs_that_row_only(folder, tmp_path, release, damage):
    [file] = recorded(release, tmp_path / "source").glob("*.db")
    [problem] = imported(release.partition("-")[0], folder, run_sql(file, damage)).problems
    assert ("message" in problem, story(folder)[0]) == (True, "assistant: Let me look.")
    assert "assistant: The badge is fixed." in story(folder)


def test_a_database_is_read_while_its_host_writes_to_it(folder, tmp_path):
    file = hermes_database(tmp_path / "a b#%.db", [("s", "cli", None, None)], [])
    with closing(sqlite3.connect(file, isolation_level=None)) as host:
        host.execute("PRAGMA journal_mode = WAL")
        host.execute("INSERT INTO messages VALUES (1, 's', 'user', 'committed', ?)", [START])
        host.execute("BEGIN IMMEDIATE")
        host.execute("INSERT INTO messages VALUES (2, 's', 'user', 'not yet', ?)", [START])
        imported("hermes", folder, file)
    assert story(folder) == ["user: committed"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_missing_or_foreign_source_is_named(folder, tmp_path, host):
    with pytest.raises(RefusedError, match=r"no .* sessions at"):
        importing.plan(host, folder)
    file = write_lines(tmp_path / "prices.jsonl", {"price": 1}, {"price": 2})
    try:
        [problem] = importing.plan(host, folder, file).problems
    except RefusedError as refusal:
        problem = str(refusal)
    assert problem.startswith((f"{file} is not a", f"{file} cannot be read as a database"))


def test_claude_codes_working_notes_are_no_part_of_its_summary(folder, tmp_path):
    text = "Analysis:\nLet me go through it.\n\nSummary:\n1. The badge is fixed."
    write_lines(tmp_path / "s1.jsonl", claude("user", text, isCompactSummary=True))
    imported("claude-code", folder, tmp_path / "s1.jsonl")
    assert story(folder) == ["summary: 1. The badge is fixed."]


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_time_in_seconds_is_the_same_as_in_milliseconds(unit, folder, tmp_path):
    said = {"role": "user", "content": "Fix it", "timestamp": START * unit}
    file = write_lines(
        tmp_path / "s.jsonl", {"type": "session", "id": "s1"}, {"type": "message", "message": said}
    )
    imported("pi", folder, file)
    assert [turn.at.timestamp() for turn in logged(folder)] == [START]


def test_a_gemini_message_of_an_unknown_type_is_reported(folder, tmp_path):
    kinds = ("user", "gemnii", "info", "warning", "error")
    lines = ({"id": kind, "type": kind, "timestamp": iso(0), "content": "Fix it"} for kind in kinds)
    file = write_lines(tmp_path / "session-1.jsonl", {"sessionId": "s1"}, *lines, {"$set": {}})
    [problem] = imported("gemini", folder, file).problems
    assert 'line 3: its "type"' in problem
    assert story(folder) == ["user: Fix it"]


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_claude_codes_words_round_a_summary_are_left_out(space, folder, tmp_path):
    lead = "This session is being continued from a previous conversation that ran out of context."
    tail = "Please continue the conversation from where we left it off."
    text = f"{lead}\nSummary:\nBadge.\n{tail}".replace(" ", space)
    imported("claude-code", folder, write_lines(tmp_path / "s1.jsonl", claude("user", text)))
    assert story(folder) == ["summary: Badge."]
