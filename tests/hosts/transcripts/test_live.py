import json
import threading

import pytest

from boundmem.folder.folder import Folder
from boundmem.hosts.hooks.events import EVENTS, Hook, HookCall
from boundmem.hosts.transcripts.live import capture_work
from boundmem.session import Session
from tests.support.basics import configure
from tests.support.transcripts import claude, claude_call, imported, recorded, run_sql, story, write_lines


@pytest.fixture
def file(tmp_path):
    return tmp_path / "s1.jsonl"


def exchange(request, command, second):
    return [
        claude("user", request, second),
        claude("assistant", f"Running {command}.", second + 1),
        *claude_call("Bash", {"command": command}, "ok", second + 2),
        claude("assistant", f"Ran {command}.", second + 3),
    ]


def told(request, command):
    return [
        f"user: {request}",
        f"assistant: Running {command}.",
        f"Bash {command}",
        f"assistant: Ran {command}.",
    ]


def run_turn(folder, file, request, command, second, meanwhile=lambda: None):
    session = Session(folder, "/srv/shop", "s1", "claude-code")
    session.capture(request)
    write_lines(file, *exchange(request, command, second), mode="a")
    meanwhile()
    session.capture(capture_work(session, "claude-code", str(file), f"Ran {command}."), "assistant")


def test_each_turn_is_read_from_where_the_last_ended_and_an_import_adds_nothing(folder, file):
    run_turn(folder, file, "build", "make", 0)
    run_turn(folder, file, "build", "make", 10)
    assert story(folder) == told("build", "make") * 2
    assert imported("claude-code", folder, file).new == 0


@pytest.mark.parametrize("has_stopped", [False, True])
def test_the_last_answer_is_captured_once_whether_or_not_quitting_cancels_its_hook(has_stopped, folder, file):
    def fire(event, **fields):
        payload = json.dumps({"session_id": "s1", "transcript_path": str(file), **fields}).encode()
        hook = Hook(HookCall(event, "claude-code", None, None), lambda most: payload)
        # Without the steps' time limits, which a busy machine overruns.
        for action in (Hook._open, *(step.action for step in EVENTS[event].steps)):
            action(hook)

    fire("UserPromptSubmit", prompt="build")
    write_lines(file, *exchange("build", "make", 0))
    if has_stopped:
        fire("Stop", last_assistant_message="Ran make.")
    fire("SessionEnd")
    fire("SessionEnd")
    assert story(folder) == told("build", "make")
    assert imported("claude-code", folder, file).new == 0


def test_a_first_read_leaves_earlier_exchanges_to_an_import(folder, file):
    write_lines(file, *exchange("long ago", "ls", -99))
    run_turn(folder, file, "build", "make", 0)
    assert story(folder) == told("build", "make")
    assert imported("claude-code", folder, file).new == 4


def test_an_import_in_the_middle_of_a_turn_is_not_repeated(folder, file):
    run_turn(folder, file, "import", "boundmem", 0, lambda: imported("claude-code", folder, file))
    assert story(folder)[:4] == told("import", "boundmem")
    assert story(folder).count("Bash boundmem") == story(folder).count("assistant: Running boundmem.") == 1


def test_what_ran_while_capture_was_off_is_not_caught_up_with(home, file):
    for second, command in enumerate(("make", "secretly", "test")):
        folder = Folder.open(configure(home.root, capture={"enabled": command != "secretly"}))
        run_turn(folder, file, "go", command, second * 10)
    assert story(folder) == told("go", "make") + told("go", "test")


def test_it_waits_for_a_last_line_that_the_host_is_still_writing(folder, file):
    whole = write_lines(file, *exchange("build", "make", 0)).read_bytes()
    file.write_bytes(whole[: whole.index(b"tool_result")])
    writer = threading.Timer(0.05, file.write_bytes, [whole])
    writer.start()
    capture_work(Session(folder, id="s1"), "claude-code", str(file), "Ran make.")
    writer.join()
    assert story(folder) == ["assistant: Running make.", "Bash make"]


def test_a_transcript_that_is_missing_or_was_replaced_by_a_shorter_one_does_no_harm(folder, file):
    assert capture_work(Session(folder, id="s1"), "claude-code", str(file), "Hi.") == "Hi."
    run_turn(folder, file, "a long request " * 9, "make", 0)
    file.unlink()
    run_turn(folder, file, "test", "pytest", 10)
    assert story(folder)[4:] == told("test", "pytest")


def test_an_exchange_that_no_event_told_of_is_not_caught_up_with(folder, file):
    run_turn(folder, file, "build", "make", 0)
    write_lines(
        file,
        *exchange("with no hooks", "ls", 5),
        claude("user", "So far", 9, isCompactSummary=True),
        mode="a",
    )
    run_turn(folder, file, "test", "pytest", 10)
    request, *rest = told("test", "pytest")
    assert story(folder)[4:] == [request, "summary: So far", *rest]


def test_an_opencode_message_is_read_once_it_is_finished(folder, tmp_path):
    [file] = recorded("opencode-1.19", tmp_path).glob("*.db")
    session = Session(folder, id="ses_d401800e2ffex86v0xaLEEeQom")
    session.capture("Fix the cart badge")
    first_reply = "time_created = 1798515988244"
    run_sql(file, "DELETE FROM message WHERE time_created > 1798515988244")
    for change in ("json_remove(data, '$.time.completed')", "json_set(data, '$.time.completed', 1)"):
        assert story(folder) == ["user: Fix the cart badge"]
        run_sql(file, f"UPDATE message SET data = {change} WHERE {first_reply}")
        capture_work(session, "opencode", str(file))
    assert story(folder)[1:] == ["assistant: Let me look.", "bash echo attic"]


def test_a_compaction_does_not_bring_in_the_exchanges_before_it(folder, file):
    write_lines(file, *exchange("long ago", "ls", 0), claude("user", "So far", 9, isCompactSummary=True))
    capture_work(Session(folder, id="s1"), "claude-code", str(file))
    assert story(folder) == ["summary: So far"]
