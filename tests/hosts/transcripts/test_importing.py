import json
from datetime import UTC, datetime
from functools import partial

import pytest

from boundmem import places
from boundmem.config import CaptureConfig
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.hosts.transcripts import importing
from boundmem.logs.identity import Identity
from boundmem.logs.injected import injected
from boundmem.logs.project import project_id
from boundmem.logs.turns import TurnLog
from boundmem.upkeep.forgotten import Forgotten
from tests.support.basics import configure, fake_secret
from tests.support.pi_sessions import START, message, write_session
from tests.support.transcripts import write_lines

plan = partial(importing.plan, "pi")


def imported(folder, path=None):
    planned = plan(folder, path)
    planned.apply()
    return planned


def kept(folder):
    return [turn.text for turn in TurnLog(folder.home, CaptureConfig())]


def test_it_takes_what_was_said_and_nothing_else(folder, tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "hmm"},
        {"type": "text", "text": "Looking."},
        {"type": "toolCall", "name": "bash", "arguments": {}},
    ]
    write_session(
        "s1",
        message("system", "You are a coding agent."),
        message("user", f"I'm Ana. Use {fake_secret()} \ud83d", 1),
        message("assistant", blocks, 2),
        message("toolResult", [{"type": "text", "text": "3 files"}], 3, toolName="bash"),
        message("toolResult", "saved", 4, toolName="memory"),
        message("assistant", "Overloaded", 5, stopReason="error"),
        message("user", '<skill name="pdf" location="x">\nSteps\n</skill>\n\nsplit it', 6),
        message("user", injected("the /dream prompt"), 7),
        {"type": "custom_message", "content": "recalled"},
        {"type": "compaction", "summary": "Earlier", "timestamp": (START + 8) * 1000},
        cwd=tmp_path,
    )
    assert imported(folder).problems == ()
    assert kept(folder) == ["I'm Ana. Use [redacted]", "Looking.", "3 files", "split it", "Earlier"]
    tool = list(TurnLog(folder.home, CaptureConfig()))[2]
    assert (tool.session, tool.role, tool.speaker, tool.at.timestamp()) == ("s1", "tool", "bash", START + 3)
    assert tool.project == project_id(folder.home, folder.directory, tmp_path)
    assert Identity(folder.home).names() == {"user": "Ana"}


def test_a_repeat_adds_only_what_the_session_gained(folder):
    said = [message("user", "yes", second) for second in range(3)]
    write_session("s1", *said[:2])
    imported(folder)
    assert plan(folder, None).preview == ()
    write_session("s1", *said)
    again = imported(folder)
    assert (again.new, again.already_here, kept(folder)) == (1, 2, ["yes"] * 3)


@pytest.mark.parametrize("at", [None, datetime.fromtimestamp(START + 1, UTC)])
def test_turns_captured_live_are_not_added_again(folder, at):
    TurnLog(folder.home, CaptureConfig()).capture("continue", session="s1", at=at)
    write_session("s1", message("user", "continue"), message("user", "continue", 1))
    write_session("s2", message("user", "continue", 9))
    assert (imported(folder).new, len(kept(folder))) == (2, 3)


def test_a_plan_applied_twice_adds_once(folder):
    write_session("s1", message("user", "hello"))
    imported(folder).apply()
    assert kept(folder) == ["hello"]


def test_a_forks_copies_of_its_parents_messages_are_kept_once(folder):
    fork = write_session("s2", message("user", "shared"), message("user", "forked", 1))
    write_session("s1", message("user", "shared"))
    imported(folder, fork)
    imported(folder)
    assert kept(folder) == ["shared", "forked"]


def test_forgotten_text_does_not_come_back(folder):
    Forgotten(folder.home).add("zelda")
    write_session("s1", message("user", "My name is Zelda."), message("user", "hello", 1))
    assert (imported(folder).forgotten, kept(folder), Identity(folder.home).names()) == (1, ["hello"], {})


def test_under_retention_old_sessions_do_not_push_out_new_turns(home):
    folder = Folder.open(configure(home.root, capture={"maxTurns": 2}))
    TurnLog(home, folder.config.capture).capture("today", session="live")
    write_session("s1", *(message("user", f"old {n}", n) for n in range(3)))
    imported(folder)
    assert kept(folder) == ["today", "old 2"]
    again = plan(folder, None)
    assert (again.new, again.already_here, again.expired) == (0, 1, 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_again_reads_the_same(folder, encoding):
    file = write_session("s1", message("user", "café"))
    lines = [json.dumps(json.loads(line), ensure_ascii=False) for line in file.read_text().splitlines()]
    file.write_bytes("\r\n\r\n".join(lines).encode(encoding))
    assert (imported(folder).problems, kept(folder)) == ((), ["café"])


def test_bad_lines_and_foreign_files_are_named_and_the_rest_is_kept(folder):
    timeless = {"type": "message", "message": {"role": "user", "content": "when?"}}
    file = write_session("s1", message("user", 7), timeless, message("user", "good"))
    file.write_text(file.read_text() + '{"type":"mess')
    file.with_name("z.jsonl").write_text('{"price": 1}\n{"price": 2}\n')
    *lines, foreign = imported(folder).problems
    assert [problem.split(", ")[1].split(":")[0] for problem in lines] == ["line 2", "line 3", "line 5"]
    assert "z.jsonl is not a pi session" in foreign
    assert kept(folder) == ["good"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_at_any_byte_is_said_to_be_cut_short(folder, encoding):
    file = write_session("s1", message("user", "good"))
    start = file.read_text()
    last = json.dumps(message("user", 'é€😀 "\x01"', 1.5, done=True), ensure_ascii=False)
    data = (start + last).encode(encoding)
    for end in range(len(start.encode(encoding)) + 1, len(data)):
        file.write_bytes(data[:end])
        planned = plan(folder, None)
        [problem] = planned.problems
        assert (planned.new, "line 3: it is cut short" in problem, "UTF-8" in problem) == (1, True, False)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "caf\xc3\n', "cut short"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "caf\xe9 au', "not UTF-8"),
        (b"{\n", "not JSON"),
        (b'{"a": 1} b', "not JSON"),
    ],
)
def test_a_cut_is_told_from_other_damage(folder, line, cause):
    file = write_session("s1")
    file.write_bytes(file.read_bytes() + line)
    [problem] = plan(folder, None).problems
    assert cause in problem


def test_no_sessions_is_a_refusal_that_names_the_place(folder):
    with pytest.raises(RefusedError, match=r"no pi sessions at .*sessions"):
        plan(folder, None)


def test_what_the_first_release_captured_is_not_added_again(folder):
    """It kept a prompt with the host's blocks, and a tool's output cut its own way and with no command."""
    output = "".join(f"line {n}\n" for n in range(900))
    earlier = [
        ("user", "<system-reminder>Hi</system-reminder>\nlist"),
        ("tool", output[:1_333]),
        ("assistant", "Done."),
    ]
    at = datetime.now(UTC).isoformat()
    lines = (
        {"v": 1, "id": role, "session": "s1", "role": role, "at": at, "text": text} for role, text in earlier
    )
    write_lines(folder.home.path(places.TURNS), *lines)
    ls = {"type": "toolCall", "id": "1", "name": "bash", "arguments": {"command": "ls"}}
    result = message("toolResult", output, 2, toolCallId="1", toolName="bash")
    write_session(
        "s1", message("user", "list"), message("assistant", [ls], 1), result, message("assistant", "Done.", 3)
    )
    again = imported(folder)
    assert (again.new, again.already_here) == (0, 3)


def test_of_equal_requests_the_one_nearest_in_time_is_the_one_that_was_captured(folder):
    log = TurnLog(folder.home, CaptureConfig())
    log.capture("yes", session="s1", at=datetime.fromtimestamp(START + 601, UTC))
    log.capture("likes tea", session="s1", at=datetime.fromtimestamp(START + 901, UTC))
    write_session(
        "s1", message("user", "yes"), message("user", "yes", 600), message("user", "/remember tea", 900)
    )
    imported(folder)
    assert [turn.at.timestamp() - START for turn in log] == [601, 901, 0]


def test_tool_calls_are_filled_in_between_a_request_and_an_answer_that_were_captured_late(folder):
    log = TurnLog(folder.home, CaptureConfig())
    for second, (role, text) in enumerate([("user", "list"), ("assistant", "Done.")], 60):
        log.capture(text, session="s1", role=role, at=datetime.fromtimestamp(START + second, UTC))
    write_session(
        "s1", message("user", "list"), message("toolResult", "a.py", 1), message("assistant", "Done.", 2)
    )
    assert (imported(folder).new, imported(folder).new) == (1, 0)
    assert [turn.text for turn in sorted(log, key=lambda turn: turn.at)] == ["list", "a.py", "Done."]
