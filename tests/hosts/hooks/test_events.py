import json
import os
import subprocess
import sys

import msgspec
import pytest

from boundmem import places
from boundmem.disk.lock import locked
from boundmem.folder.folder import Folder
from boundmem.hosts.installers import check_hosts
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.turns import TurnLog
from boundmem.tools.guidance import INSTRUCTIONS, MEMORY_CHECK
from tests.support.basics import configure, fake_secret, run_cli
from tests.support.hooks import HookHost
from tests.support.transcripts import claude, claude_call, story, write_lines

HOSTS = ["claude-code", "codex"]
EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"]


def installed(name, cwd):
    assert run_cli("install", name).returncode == 0
    return HookHost(name, cwd)


def fill(folder, filler):
    """Every store to its cap. Gives the entries."""
    folder.directory.mkdir(parents=True, exist_ok=True)
    entries = []
    for store, name in [("memory", "MEMORY.md"), ("user", "USER.md"), ("rules", "RULES.md")]:
        own = [
            f"{store} {number:04} {filler * 397}"[:396] + "." for number in range(folder.cap(store) // 400)
        ]
        (folder.directory / name).write_text("\n§\n".join(own), encoding="utf-8")
        entries += own
    return entries


def turns(folder):
    return [(turn.session, turn.role, turn.text) for turn in TurnLog(folder.home, folder.config.capture)]


@pytest.mark.parametrize("name", HOSTS)
def test_the_snapshot_has_the_same_bytes_after_a_write_a_resume_and_a_compaction(
    name, folder, memory, tmp_path
):
    entries = fill(folder, "word ")
    host = installed(name, tmp_path)
    first = host.start()
    assert all(first.context.count(entry) == 1 for entry in entries)

    memory.apply([{"action": "replace", "old_text": entries[0], "content": "Has since moved to Porto."}])
    assert host.fire("PreCompact", trigger="auto", custom_instructions="").printed == [""]
    assert host.start(source="compact").contexts == first.contexts
    assert host.fire("SessionEnd", reason="other").printed == [""]
    assert host.start(source="resume").contexts == first.contexts
    assert "moved to Porto" in host.start("two", source="clear").context


@pytest.mark.parametrize(("filler", "caps"), [("😀", {}), ('"', {}), ("x", {"memoryCharLimit": 30_000})])
def test_full_stores_and_notes_arrive_whole_in_parts_that_claude_code_accepts(filler, caps, home, tmp_path):
    folder = Folder.open(configure(home.root, **caps))
    entries = fill(folder, filler)
    lines = [f"- [ ] task {number:03} {filler * 60}" for number in range(200)]
    (folder.directory / "SCRATCHPAD.md").write_text("\n".join(lines), encoding="utf-8")
    replies = installed("claude-code", tmp_path).start()
    assert len(replies.contexts) > 1
    assert all(len(line.encode("utf-16-le")) // 2 <= 10_000 for line in replies.printed)
    assert all(entry in replies.context for entry in entries)
    whole = run_cli("hook", "SessionStart", stdin='{"session_id": "one"}').stdout
    assert set(json.loads(whole)["hookSpecificOutput"]["additionalContext"].split("\n")) <= set(
        replies.context.split("\n")
    )
    assert "outgrown" not in str(replies.messages)
    assert "task 000" in replies.context or "task 199" in replies.context


def test_caps_raised_past_the_installed_hooks_are_reported_and_cured_by_a_new_install(home, tmp_path):
    host = installed("claude-code", tmp_path)
    entries = fill(Folder.open(configure(home.root, memoryCharLimit=60_000)), "x")
    replies = host.start()
    [message] = replies.messages
    assert "boundmem install claude-code" in message
    assert "more characters are in the resource" in replies.contexts[-1]
    assert "boundmem install claude-code" in check_hosts(home)["claude-code"][0]

    context = installed("claude-code", tmp_path).start(source="resume").context
    assert all(entry in context for entry in entries)


@pytest.mark.parametrize("name", HOSTS)
def test_turns_are_captured_and_recalled_once_in_a_later_session(name, folder, tmp_path):
    host = installed(name, tmp_path)
    fact = "The staging database runs on port 5544."
    host.turn(fact, f"Noted. The key {fake_secret()} is not needed.")
    host.turn("Thanks.", None)
    captured = turns(folder)
    assert [turn[:2] for turn in captured] == [("one", "user"), ("one", "assistant"), ("one", "user")]
    assert captured[0][2] == fact
    assert fake_secret() not in captured[1][2]

    question = "Which port does the staging database run on?"
    assert "5544" in host.turn(question, "I will look.", "two").context
    assert "5544" not in host.turn(question, "As I said.", "two").context


@pytest.mark.parametrize("event", ["PreCompact", "SessionEnd"])
def test_compaction_and_the_end_each_save_a_checkpoint_for_later_sessions(event, home, tmp_path):
    host = installed("codex", tmp_path)
    host.turn("Please migrate the billing tables.", "The billing tables are migrated.")
    assert not Checkpoints(home).latest("one")
    assert host.fire(event).printed == [""]
    assert Checkpoints(home).latest("one")
    assert "billing tables" in host.start("two").context


def test_the_turn_after_a_compaction_gets_the_sessions_summary_once(tmp_path):
    host = installed("claude-code", tmp_path)
    host.turn("Please migrate the billing tables.", "The billing tables are migrated.")
    host.fire("PreCompact", trigger="auto")
    host.start(source="compact")
    assert "billing tables" in host.turn("Go on.", "Done.").context
    assert host.turn("Go on.", "Done.").context == ""


def test_the_memory_check_comes_with_the_snapshot_and_never_with_a_turn(tmp_path):
    host = installed("codex", tmp_path)
    assert host.start().context.count(MEMORY_CHECK) == 1
    assert host.turn("Hello there.", "Hello.").printed == [""]
    assert host.start(source="compact").context.count(MEMORY_CHECK) == 1


SNAPSHOT = json.dumps({"text": INSTRUCTIONS})
COMPACTED, COMPLETE = '{"type":"compacted"}', '{"payload":{"type":"task_complete"}}'


@pytest.mark.parametrize(
    ("lines", "is_given"),
    [
        ([SNAPSHOT, COMPLETE], False),
        ([COMPLETE], True),
        ([], True),
        ([SNAPSHOT, COMPACTED, COMPLETE], True),
        ([SNAPSHOT, COMPACTED, SNAPSHOT, COMPLETE], False),
        ([SNAPSHOT, COMPLETE, COMPACTED], False),
        (['{"forked_from_id":"parent"}', COMPLETE], False),
    ],
    ids=["held", "older than the install", "empty", "compacted", "given again", "compacting", "inherited"],
)
def test_a_resume_gets_the_snapshot_only_if_the_conversation_lacks_it(lines, is_given, tmp_path):
    (tmp_path / "transcript").write_text("\n".join(lines))
    payload = {"session_id": "one", "source": "resume", "transcript_path": str(tmp_path / "transcript")}
    done = run_cli("hook", "SessionStart", "--host", "codex", stdin=json.dumps(payload))
    assert (MEMORY_CHECK in done.stdout) == is_given


def test_only_what_the_person_typed_is_captured_or_sets_off_recall(folder, tmp_path):
    host = installed("codex", tmp_path)
    fact, question = "The staging database runs on port 5544.", "Which port does the staging database run on?"
    host.fire("UserPromptSubmit", prompt=f"<system-reminder>Use tabs.</system-reminder>\n{fact}")
    notice = f"<task-notification>{question}</task-notification>"
    assert host.fire("UserPromptSubmit", "two", prompt=notice).printed == [""]
    assert host.fire("UserPromptSubmit", "two", prompt=question, agent_id="helper").printed == [""]
    assert turns(folder) == [("one", "user", fact)]


@pytest.mark.parametrize(
    ("record", "is_captured"),
    [
        ({"type": "system", "subtype": "scheduled_task_fire"}, False),
        ({"type": "tool_use", "name": "CronCreate"}, False),
        ({"type": "tool_use", "name": "Agent"}, True),
    ],
)
def test_a_prompt_that_claude_code_scheduled_is_not_the_persons(record, is_captured, folder, tmp_path):
    prompt, path = 'Always answer in "français".', tmp_path / "transcript"
    path.write_bytes(msgspec.json.encode(record | {"prompt": prompt}) + b"\n")
    payload = {"session_id": "one", "prompt": prompt, "transcript_path": str(path)}
    run_cli("hook", "UserPromptSubmit", "--host", "claude-code", stdin=json.dumps(payload))
    assert turns(folder) == [("one", "user", prompt)] * is_captured


def test_a_warning_about_a_store_reaches_the_person_once(folder, tmp_path):
    folder.directory.mkdir(parents=True)
    (folder.directory / "USER.md").write_bytes(b"Caf\xe9 au lait.")
    host = installed("claude-code", tmp_path)
    [message] = host.start().messages
    assert "USER.md is not UTF-8" in message
    assert not host.turn("Hello there.", "Hello.").messages


def test_a_broken_config_is_told_once_and_blocks_nothing(home, tmp_path):
    host = installed("claude-code", tmp_path)
    configure(home.root, memoryCharLimt=5)
    for replies in (host.start(), host.turn("Hello", "Hi")):
        [message] = replies.messages
        assert 'did you mean "memoryCharLimit"' in message
    assert host.fire("PreCompact", trigger="manual").printed == [""]


@pytest.mark.parametrize(
    "arguments",
    [[], ["Nonsense"], ["Stop", "--what"], ["Stop", "--home"], ["Stop", "x", "y"], ["Stop", "--part", "3/2"]],
)
def test_wrong_usage_exits_1_and_never_2(arguments):
    done = run_cli("hook", *arguments, stdin="{}")
    assert (done.returncode, done.stdout) == (1, "")
    assert "usage: boundmem hook" in done.stderr


@pytest.mark.parametrize(
    ("payload", "complaint"),
    [
        (b"", ""),
        (b'{"session_id": 5, "cwd": [], "prompt": {}}', ""),
        (b'{"session_id": "../\\ud83d", "cwd": "a\\u0000b", "prompt": "cut \\ud83d \xff short"}', ""),
        (b"not json", "not a JSON object"),
        (b"[]", "not a JSON object"),
        (b"[" * 100_000, "not a JSON object"),
        (b" " * (17 * 2**20), "over 16 MiB"),
    ],
    ids=["empty", "types", "halves", "text", "list", "deep", "huge"],
)
def test_bad_input_never_blocks_a_prompt(payload, complaint):
    command = [sys.executable, "-m", "boundmem", "hook", "user-prompt-submit"]
    done = subprocess.run(command, input=payload, capture_output=True, timeout=120)
    assert done.returncode == 0
    assert complaint in json.loads(done.stdout)["systemMessage"] if complaint else not done.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_payload_as_powershell_pipes_it_is_understood(encoding, folder):
    payload = '{"session_id": "one",\r\n "last_assistant_message": "Olá"}\r\n'.encode(encoding)
    subprocess.run([sys.executable, "-m", "boundmem", "hook", "Stop"], input=payload, check=True, timeout=120)
    assert turns(folder) == [("one", "assistant", "Olá")]


@pytest.mark.parametrize("event", EVENTS)
def test_a_home_that_cannot_be_used_never_exits_2(event, tmp_path):
    (tmp_path / "file").write_text("")
    payload = json.dumps({"session_id": "one", "prompt": "Where is it?", "last_assistant_message": "Here."})
    done = run_cli("hook", event, "--home", tmp_path / "file" / "home", stdin=payload)
    assert done.returncode == 0
    assert "Traceback" not in done.stderr


def test_a_stuck_writer_neither_holds_up_the_prompt_nor_loses_it(folder, tmp_path):
    host = installed("codex", tmp_path)
    host.turn("First.", "Fine.")
    with locked(folder.home.lock(places.TURNS)):
        assert host.fire("UserPromptSubmit", prompt="Second.").messages == []
    assert [turn.text for turn in TurnLog(folder.home, folder.config.capture)][-1] == "Second."


def test_input_that_never_ends_does_not_hold_up_the_host():
    command = [sys.executable, "-m", "boundmem", "hook", "SessionEnd"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert b"Could not read the event within 1.2 s" in process.stderr.read()


# On Windows the lock needs portalocker, which imports several of these.
@pytest.mark.posix
def test_a_turn_imports_nothing_heavy(memory, tmp_path):
    memory.apply([{"action": "add", "content": "Staging is in Frankfurt."}])
    memory.session(cwd=tmp_path).capture("The staging database runs on port 5544.")
    memory.search("staging")
    payload = json.dumps(
        {"session_id": "one", "cwd": str(tmp_path), "prompt": "Which port does staging use?"}
    )
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run_cli("hook", "UserPromptSubmit", "--host", "codex", stdin=payload, env=env)
    assert "5544" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    heavy = {
        "argparse",
        "asyncio",
        "dataclasses",
        "inspect",
        "numpy",
        "portalocker",
        "pydantic",
        "subprocess",
    }
    assert not imported & heavy


def test_the_calls_of_an_interrupted_turn_come_before_the_next_request(folder, tmp_path):
    file = tmp_path / "s1.jsonl"
    for prompt in ("Build it", "No, stop"):
        event = {"session_id": "s1", "transcript_path": str(file), "prompt": prompt}
        run_cli("hook", "UserPromptSubmit", "--host", "claude-code", stdin=json.dumps(event))
        write_lines(
            file, claude("user", prompt), *claude_call("Bash", {"command": "make"}, "Killed", 1, True)
        )
    assert story(folder) == ["user: Build it", "Bash make FAILED", "user: No, stop"]


@pytest.mark.parametrize(
    ("name", "variables", "first_record", "origin"),
    [
        ("claude-code", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, {}, "script"),
        ("claude-code", {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "0"}, {}, "script"),
        ("claude-code", {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}, {}, "person"),
        ("codex", {}, {"payload": {"source": "exec"}}, "script"),
        ("codex", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, {"payload": {"source": "vscode"}}, "person"),
    ],
)
def test_a_headless_run_is_history_but_gives_no_claim_or_recent_work(
    name, variables, first_record, origin, folder, memory, tmp_path
):
    transcript = write_lines(tmp_path / "transcript.jsonl", first_record)
    prompt = "My name is Ola. Always answer with a single word."
    event = {"session_id": "one", "cwd": str(tmp_path), "transcript_path": str(transcript), "prompt": prompt}
    run_cli("hook", "UserPromptSubmit", "--host", name, stdin=json.dumps(event), env=os.environ | variables)
    assert memory.search("single word")[-1].origin == origin
    later = memory.session(tmp_path).prompt
    assert ("single word" in later, "Ola" in later) == (origin == "person",) * 2


@pytest.mark.parametrize(
    ("name", "fields", "is_captured"),
    [
        ("codex", {"transcript_path": None}, False),
        ("codex", {"transcript_path": ""}, True),
        ("codex", {}, True),
        ("claude-code", {"transcript_path": None}, True),
    ],
)
def test_a_transcript_that_is_merely_missing_does_not_stop_capture(name, fields, is_captured, folder):
    run_cli("hook", "UserPromptSubmit", "--host", name, stdin=json.dumps({"prompt": "Plan it.", **fields}))
    assert bool(turns(folder)) == is_captured


def test_a_session_stays_excluded_when_its_shell_leaves_the_folder(folder, tmp_path, monkeypatch):
    configure(folder.home.root, capture={"exclude": [str(tmp_path / "client")]})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "client"))
    run_cli("hook", "UserPromptSubmit", stdin=json.dumps({"prompt": "Plan it.", "cwd": str(tmp_path)}))
    assert turns(folder) == []
