"""Per-turn recall and the /memory commands, in the real pi."""

import threading

import pytest

from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import configure
from tests.support.model import call

SAID = "The spare key to the boathouse is under the blue heron statue."
ASKED = "Where is the spare key to the boathouse?"
# In the middle of a conversation, so that no checkpoint quotes it and only recall can bring it back.
CONVERSATION = ("Please tidy the garden shed inventory.", SAID, "Now sort the inventory by its first column.")


@pytest.fixture
def said_earlier(pi, memory):
    with memory.session(cwd=pi.cwd) as session:
        for message in CONVERSATION:
            session.capture(message)


def test_what_was_said_in_one_session_and_never_saved_reaches_the_model_once_in_the_next(pi, model, memory):
    pi.print(*CONVERSATION)
    assert memory.entries("memory") == memory.entries("user") == []
    model.script()
    pi.print(ASKED, ASKED)
    assert [request.conversation.count("blue heron") for request in model.requests] == [1, 1]
    assert "blue heron" not in model.requests[0].system
    assert pi.first_request(ASKED, options=["-c"]).conversation.count("blue heron") == 1


def test_a_queued_message_gets_recall_and_the_check_too(pi, model, said_earlier):
    free = threading.Event()
    model.script(lambda _: free.wait(60) and "Done.")
    with pi.rpc() as rpc:
        rpc.request("prompt", message="A long job.")
        rpc.request("follow_up", message=ASKED)
        free.set()
        rpc.until(lambda event: event["type"] == "agent_settled")
        rpc.prompt("Thanks.")
    _, queued, later = (request.conversation for request in model.requests)
    assert queued.count("blue heron") == later.count("blue heron") == 1
    assert queued.count(MEMORY_CHECK) == 1


def test_what_compaction_took_away_is_recalled(pi, model):
    with pi.rpc() as rpc:
        for message in CONVERSATION:
            rpc.prompt(message)
        rpc.request("compact")
        rpc.prompt(ASKED)
    assert SAID not in model.requests[-1].texts("user")
    assert "blue heron" in model.requests[-1].conversation


def test_search_stays_in_the_project_unless_told_otherwise(pi, model, said_earlier, tmp_path_factory):
    assert "blue heron" in pi.print("/memory boathouse").stderr
    assert model.requests == []
    model.script(call("memory_search", query="boathouse", scope="ALL", limit="3"))
    with pi.rpc(cwd=tmp_path_factory.mktemp("elsewhere")) as rpc:
        for message in ("/memory", "/memory boathouse", "/memory --all boathouse", ASKED):
            rpc.prompt(message)
    usage, here, everywhere = rpc.notices
    assert "Usage: /memory" in usage
    assert "Nothing matches" in here
    assert "blue heron" in everywhere
    assert "blue heron" not in model.requests[0].conversation
    assert "blue heron" in model.requests[1].texts("tool")[0]


def test_clear_asks_first_and_erases_only_the_turns(pi, memory, home, said_earlier):
    memory.apply([{"action": "add", "content": "Runs Debian."}])
    assert "Add --yes" in pi.print("/memory-clear").stderr
    with pi.rpc() as rpc:
        rpc.answers = [False, True]
        rpc.prompt("/memory-clear")
        rpc.prompt("/memory-stats")
        assert "on; 3 turns from 1 session" in rpc.notices[-1]
        rpc.prompt("/memory-clear")
        rpc.prompt("/memory-stats")
        assert "0 turns" in rpc.notices[-1]
        assert "12/8,800 chars, 1 entry" in rpc.notices[-1]
        rpc.prompt("/memory boathouse")
        assert "Nothing matches" in rpc.notices[-1]
    assert "Erase 3 captured turns" in rpc.questions[0]
    assert not [path for path in home.root.rglob("*") if path.is_file() and b"heron" in path.read_bytes()]


@pytest.mark.parametrize("on", [True, False])
def test_answer_checks_are_opt_in_and_only_warn(pi, model, home, on):
    configure(home.root, recall={"answerChecks": on})
    model.script("```python\nprint(1)")
    done = pi.print("Show me.")
    assert done.stdout == "```python\nprint(1)\n"
    assert ("never closed" in done.stderr) == on


@pytest.mark.parametrize(("answer", "warnings"), [("src/auth.py logs in.", 0), ("I'll say it logs in.", 1)])
def test_only_the_whole_answer_of_a_turn_is_checked(pi, model, home, answer, warnings):
    configure(home.root, recall={"answerChecks": True})
    model.script(["One file to read.", call("bash", command="echo login")], answer)
    done = pi.print("What does src/auth.py do?")
    assert "One file to read." in model.requests[1].conversation
    assert done.stderr.count("does not mention src/auth.py") == warnings
