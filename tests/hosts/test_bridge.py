import errno
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.config import CaptureConfig
from boundmem.errors import RefusedError
from boundmem.hosts import messages
from boundmem.hosts.bridge import MAX_OPEN_SESSIONS, Bridge, serve
from boundmem.hosts.effects import Confirm, Send, Show, SlashCommand
from boundmem.hosts.messages import MAX_LINE_BYTES, parse_request
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.turns import TurnLog
from boundmem.session import Session
from tests.support.basics import configure, fake_secret, run_cli

START = {"op": "start", "v": 1, "host": "test", "session": "one"}
ADD = {"op": "call", "name": "memory", "arguments": {"action": "add", "content": "Likes tea."}}


def encoded(request):
    return request if isinstance(request, bytes) else json.dumps(request).encode()


def exchange(*requests, end=b"\n"):
    replies = io.BytesIO()
    serve(io.BytesIO(end.join(map(encoded, requests))), replies)
    return [json.loads(line) for line in replies.getvalue().splitlines()]


def captured(home):
    return list(TurnLog(home, CaptureConfig()))


@pytest.fixture
def ask():
    bridge = Bridge()
    bridge.answer(encoded(START))
    return lambda **request: json.loads(bridge.answer(encoded(request)))


def offer(monkeypatch, run):
    monkeypatch.setattr("boundmem.hosts.pi.commands.COMMANDS", (SlashCommand("try", "A trial", run),))


def test_a_process_serves_a_session_until_its_input_ends(home):
    capture = {"op": "capture", "role": "user", "text": "Hello", "at": "2026-01-02T03:04:05Z"}
    requests = [START, {"op": "turn", "prompt": "Hello"}, capture, ADD, {"op": "compact"}]
    done = run_cli("bridge", stdin="".join(json.dumps(request) + "\n" for request in requests))
    assert (done.returncode, done.stderr) == (0, "")
    started, _, _, added, _ = (json.loads(line)["result"] for line in done.stdout.splitlines())
    assert started["tools"][0]["name"] == "memory"
    assert added["success"]
    assert [(turn.session, turn.text, turn.at.year) for turn in captured(home)] == [("one", "Hello", 2026)]


def test_turns_are_kept_when_the_host_has_stopped_reading(home):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "boundmem", "bridge"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(
            encoded(START) + b"\n" + encoded({"op": "capture", "role": "user", "text": "Bye"})
        )
        process.stdin.close()
        assert process.stderr.read() == b""
    assert [turn.text for turn in captured(home)] == ["Bye"]


def test_turns_are_kept_when_a_closed_output_gives_einval_as_on_windows(home):
    class Closed(io.BytesIO):
        def flush(self):
            raise OSError(errno.EINVAL, "Invalid argument")

    said = [{"op": "capture", "role": "user", "text": text} for text in ("One", "Two")]
    serve(io.BytesIO(b"\n".join(map(encoded, [START, *said]))), Closed())
    assert [turn.text for turn in captured(home)] == ["One", "Two"]


def saying(session, text, **more):
    return {"op": "capture", "role": "user", "text": text, "in": START | {"session": session, **more}}


def test_sessions_run_side_by_side_and_one_can_be_ended(ask, home):
    ask(**saying("a", "Please migrate the billing tables."))
    ask(**saying("b", "Please rename the cart module."))
    ask(**saying("a", "And the invoices."))
    assert [turn.session for turn in captured(home)] == ["a", "b", "a"]
    assert {turn.host for turn in captured(home)} == {"test"}
    ask(op="end", session="a")
    assert "billing" in str(Checkpoints(home).latest("a"))


def test_only_so_many_sessions_stay_open(ask, monkeypatch):
    closed = []
    monkeypatch.setattr(Session, "close", lambda session: closed.append(session.id))
    for name in [*range(MAX_OPEN_SESSIONS), 0, "one more"]:
        ask(op="prompt", **{"in": START | {"session": str(name)}})
    assert closed == ["1"]


def test_a_subagent_gets_its_parents_prompt_and_no_check_and_is_not_captured(home):
    child = {"parent": "one", "subagent": True}
    parent, _, given, _ = exchange(
        START, ADD, {"op": "prompt", "in": START | {"session": "c", **child}}, saying("c", "A task", **child)
    )
    assert given["result"] == {"prompt": parent["result"]["prompt"], "check": ""}
    assert captured(home) == []


def test_a_capture_can_say_who_spoke_and_what_a_tool_did(home):
    tool = {"op": "capture", "role": "tool", "speaker": "bash", "text": "", "argument": "ls", "failed": True}
    exchange(START, saying("one", "Hello") | {"origin": "guest"}, tool)
    guest, ran = captured(home)
    assert (guest.by_person, ran.argument, ran.failed) == (False, "ls", True)


def test_starting_again_keeps_the_prompt_and_another_id_gets_a_new_one():
    first, _, again, other, fork = exchange(
        START, ADD, START, START | {"session": "two"}, START | {"session": "three", "parent": "one"}
    )
    assert first["result"]["prompt"] == again["result"]["prompt"] == fork["result"]["prompt"]
    assert "Likes tea." in other["result"]["prompt"]


BAD_LINES = {
    "not JSON": b"hello",
    "cut short": b'{"op": "turn", "prompt": "',
    "no object": b"[]",
    "no op": b"{}",
    "unknown op": b'{"op": "explode"}',
    "missing field": b'{"op": "turn"}',
    "wrong type": b'{"op": "turn", "prompt": 5}',
    "not UTF-8": b'{"op": "turn", "prompt": "\xff"}',
    "UTF-16": '{"op": "compact"}'.encode("utf-16"),
    "too deep": b'{"op": "call", "name": "memory", "arguments": ' + b"[" * 100_000,
    "time with no zone": b'{"op": "capture", "role": "user", "text": "x", "at": "2026-01-02T03:04:05"}',
    "NUL in cwd": encoded(START | {"cwd": "/a\0b"}),
    "too long": b'{"op": "turn", "prompt": "' + b"x" * MAX_LINE_BYTES + b'"}',
    "too long, and blank at first": b" " * (MAX_LINE_BYTES + 5) + b'{"op": "compact"}',
    "unknown command": b'{"op": "command", "name": "explode"}',
    "unknown run": b'{"op": "resume", "run": "x", "answer": true}',
    "in, with no session": b'{"op": "prompt", "in": {"v": 1, "host": "test"}}',
    "later protocol": encoded(START | {"v": 2}),
}


@pytest.mark.parametrize("kind", BAD_LINES)
def test_a_bad_line_gets_one_short_error_and_the_next_line_is_served(kind):
    _, refused, added = exchange(START, BAD_LINES[kind], ADD)
    assert "A fault in boundmem" not in refused["error"]
    assert len(refused["error"]) < 300
    assert added["result"]["success"]


def test_a_bom_crlf_blank_lines_and_unknown_fields_change_nothing():
    assert exchange(b"\xef\xbb\xbf" + encoded(START | {"later": 1}), b"", b" ", end=b"\r\n") == exchange(
        START
    )


@given(st.text(st.sampled_from("\\ud83\ud83d\ude00😀")))
def test_half_an_emoji_becomes_a_replacement_mark_and_the_rest_is_kept(text):
    expected = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    assert parse_request(encoded({"op": "turn", "prompt": text})).prompt == expected


def test_a_request_before_start_says_what_to_do():
    assert 'Send "start" first' in exchange(ADD)[0]["error"]


def test_a_bad_config_fails_start_and_still_lists_commands_and_tools(home):
    configure(home.root, userCharLimit=0)
    refused, commands, tools = exchange(START, {"op": "commands"}, {"op": "tools"})
    assert tools["result"]["tools"][0]["name"] == "memory"
    assert "userCharLimit" in refused["error"]
    assert "commands" in commands["result"]


def test_a_fault_of_ours_is_a_reply_that_repeats_no_secret(ask, monkeypatch):
    def fail(*_):
        raise KeyError(fake_secret())

    monkeypatch.setattr(Session, "compact", fail)
    error = ask(op="compact")["error"]
    assert "KeyError" in error
    assert fake_secret() not in error
    assert ask(**ADD)["result"]["success"]


def test_a_notice_that_comes_up_later_is_given_once_as_plain_text(ask, monkeypatch):
    monkeypatch.setattr(Session, "compact", lambda session: session.notices.append("Look\x1b[2J"))
    assert ask(op="compact")["notices"] == ["Look\\x1b[2J"]
    assert ask(**ADD)["notices"] == []


def test_a_command_runs_effect_by_effect_and_each_is_made_safe(ask, monkeypatch):
    def run(typed):
        if (yield Confirm("Sure?", typed.text)):
            yield Send(typed.text)
        yield Show("Done")

    offer(monkeypatch, run)
    first = ask(op="command", name="try", text=f" \x07{fake_secret()} ")["result"]
    assert first["effect"] == {"do": "confirm", "title": "Sure?", "text": f"\\x07{fake_secret()}"}
    sent, shown, end, over = (ask(op="resume", run=first["run"], answer=True) for _ in range(4))
    assert sent["result"]["effect"]["do"] == "send"
    assert fake_secret() not in sent["result"]["effect"]["text"]
    assert shown["result"]["effect"] == {"do": "show", "text": "Done"}
    assert end["result"]["effect"] is None
    assert "no longer running" in over["error"]


def test_a_refusal_inside_a_command_is_its_last_warning(ask, monkeypatch):
    def run(_):
        yield Show("Trying")
        raise RefusedError("No.")

    offer(monkeypatch, run)
    run_id = ask(op="command", name="try")["result"]["run"]
    effects = [ask(op="resume", run=run_id, answer=True)["result"]["effect"] for _ in range(2)]
    assert effects == [{"do": "warn", "text": "No."}, None]


def test_an_answer_is_checked_when_its_final_message_comes(home):
    configure(home.root, recall={"answerChecks": True})
    said = {"op": "capture", "role": "assistant"}
    replies = exchange(
        START,
        {"op": "turn", "prompt": "Do src/auth.py and src/cart.py log in?"},
        said | {"text": "Two files, auth.py first.", "final": False},
        said | {"text": "Yes.", "final": True},
    )
    assert [reply["notices"] for reply in replies[2:]] == [
        [],
        ["The answer does not mention src/cart.py from the question."],
    ]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (b'{"op": "start", "v": 1, "host": "h"}', messages.Start),
        (b'{"op": "turn", "prompt": "p"}', messages.Turn),
        (b'{"op": "call", "name": "memory"}', messages.Call),
        (b'{"op": "capture", "text": "t", "role": "user"}', messages.Capture),
        (b'{"op": "compact"}', messages.Compact),
        (b'{"op": "prompt"}', messages.GetPrompt),
        (b'{"op": "brief", "name": "dream"}', messages.Brief),
        (b'{"op": "end", "session": "s"}', messages.End),
        (b'{"op": "tools"}', messages.Tools),
        (b'{"op": "commands"}', messages.Commands),
        (b'{"op": "command", "name": "dream"}', messages.Command),
        (b'{"op": "resume", "run": "r", "answer": true}', messages.Resume),
    ],
)
def test_each_op_keeps_its_name_on_the_wire(line, kind):
    assert type(parse_request(line)) is kind
