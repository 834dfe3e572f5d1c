"""A real host's turn leaves its request, tool calls and answer in order, and an import then adds nothing."""

import pytest

from tests.support.hermes import Hermes
from tests.support.model import ScriptedModel, call
from tests.support.opencode import Opencode
from tests.support.pi import Pi
from tests.support.transcripts import imported, logged, story

pytestmark = pytest.mark.real_host
REQUEST, ANSWER = "Fix the cart badge", "The badge is fixed."


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def cwd(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def script(model, shell, write, *more):
    model.script(["Let me look.", shell("echo attic")], shell("ls /no/such/dir"), write, ANSWER, *more)


def check(folder, host, shell, write, *more):
    assert story(folder) == [
        f"user: {REQUEST}",
        "assistant: Let me look.",
        f"{shell} echo attic",
        f"{shell} ls /no/such/dir FAILED",
        write,
        f"assistant: {ANSWER}",
        *more,
    ]
    turns = logged(folder)
    assert ({turn.host for turn in turns}, turns[2].text) == ({host}, "attic")
    assert sorted(turns, key=lambda turn: turn.at) == turns
    again = imported(host, folder)
    assert (again.new, again.already_here, again.problems) == (0, len(turns), ())


def test_pi(model, cwd, folder):
    script(model, lambda line: call("bash", command=line), call("write", path="cart.py", content="x"), "Yes.")
    with Pi(model, cwd).install().rpc() as rpc:
        rpc.prompt(REQUEST)
        rpc.prompt("Is it?")
        rpc.request("compact")
    summary = story(folder)[-1]
    assert summary.startswith("summary: ok")
    check(folder, "pi", "bash", "write cart.py", "user: Is it?", "assistant: Yes.", summary)


def test_hermes(model, cwd, folder):
    script(
        model, lambda line: call("terminal", command=line), call("write_file", path="cart.py", content="x")
    )
    Hermes(model, cwd).install().chat(REQUEST)
    check(folder, "hermes", "terminal", "write_file cart.py")


def test_opencode(model, cwd, folder):
    write, other = call("write", filePath="cart.py", content="x"), call("bash", command="true")
    script(model, lambda line: call("bash", command=line), write, "So far: the badge.", other, "Blue.")
    with Opencode(model, cwd, permission="allow").install().serve() as server:
        server.say(session := server.new_session(), REQUEST)
        server.compact(session)
        server.say(server.fork(session), "In blue")
    fork = ["user: In blue", "bash true", "assistant: Blue."]
    check(folder, "opencode", "bash", "write cart.py", "summary: So far: the badge.", *fork)
