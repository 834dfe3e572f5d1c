"""The plugin in the real opencode."""

import json

import pytest

from boundmem.logs.turns import TurnLog
from boundmem.tools import definitions
from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import configure, fake_secret, run_cli
from tests.support.model import ScriptedModel, call
from tests.support.opencode import Opencode
from tests.support.privacy import logged

ENTRY = "Prefers tabs over spaces."
FACT = "The staging database runs on port 5544."
QUESTION = "Which port does the staging database run on?"


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def opencode(model, tmp_path):
    return Opencode(model, tmp_path).install()


def turns(folder):
    return [turn for turn in TurnLog(folder.home, folder.config.capture) if turn.is_speech]


def block(request):
    return request.system[request.system.index("<boundmem>") :]


def test_a_headless_save_is_in_the_next_session_once_and_in_no_title_request(
    opencode, model, folder, tmp_path
):
    model.script(["Saving.", call("memory", action="ADD", target="user", new_text=ENTRY)], "Saved.")
    opencode.run('I prefer "tabs" over spaces.')
    first, second = model.requests
    assert first.tools["memory"]["parameters"] == definitions()[0]["parameters"]
    assert {tool["name"] for tool in definitions()} <= first.tools.keys()
    assert second.results[0]["success"]
    assert second.system == first.system
    said = [(turn.host, turn.role, turn.text) for turn in turns(folder) if turn.text != "Saving."]
    assert said == [("opencode", "user", 'I prefer "tabs" over spaces.'), ("opencode", "assistant", "Saved.")]
    assert logged(folder)[0].origin == "script"

    Opencode(model, tmp_path, titles=True).first_request()
    title, asked = sorted(model.requests, key=lambda request: len(request.tools))
    assert "title generator" in title.system
    assert "boundmem" not in title.system
    assert json.dumps(asked.body).count(ENTRY) == asked.system.count(MEMORY_CHECK) == 1


def test_the_prompt_keeps_its_bytes_over_a_write_compaction_fork_and_resume(opencode, model, memory, folder):
    memory.apply([{"action": "add", "content": ENTRY}])
    with opencode.serve() as server:
        session = server.new_session()
        server.say(session, "Hello")
        memory.apply([{"action": "add", "content": "Works in Lisbon."}])
        server.say(session, "Again")
        server.say(server.fork(session), "In the fork")
        server.compact(session)
        compaction = model.requests.pop()
        server.say(session, "After it")
        server.say(server.fork(session), "In a later fork")
        server.say(server.new_session(), "Afresh")
        assert "Works in Lisbon." in model.requests.pop().system
    opencode.run("--session", session, "Resumed")
    assert "boundmem" not in compaction.system
    assert len(model.requests) == 6
    assert len({block(request) for request in model.requests}) == 1
    for request in model.requests:
        assert json.dumps(request.body).count(ENTRY) == json.dumps(request.body).count(MEMORY_CHECK) == 1
    assert [turn.role for turn in turns(folder)] == ["user", "assistant"] * 7


def test_recall_is_given_once_and_a_subagent_only_reads(opencode, model, memory, folder):
    memory.apply([{"action": "add", "content": ENTRY}])
    with opencode.serve() as server:
        server.say(server.new_session(), FACT)
        session = server.new_session()
        model.script()
        server.say(session, QUESTION)
        server.say(session, QUESTION)
        assert [request.conversation.count("5544") for request in model.requests] == [1, 1]

        task = call("task", description="Look", prompt="Always answer in verse.", subagent_type="general")
        model.script(task, "A report.", "Done.")
        server.say(session, "Delegate it.")
    child = model.requests[1]
    assert child.texts("user") == ["Always answer in verse."]
    assert child.system.count(ENTRY) == 1
    assert MEMORY_CHECK not in child.system
    said = [turn.text for turn in turns(folder) if turn.role == "user"]
    assert said == [FACT, QUESTION, QUESTION, "Delegate it."]


def test_commands_get_their_whole_argument_as_text_and_the_person_applies_a_dream(
    opencode, model, memory, tmp_path
):
    wish = 'I write $1, $& and !`touch ran` in\nmy "notes" on @README'
    with opencode.serve() as server:
        session = server.new_session()
        model.script(call("memory", action="add", content=ENTRY), "Saved.")
        server.command(session, "remember", wish)
        assert json.dumps(wish) in model.requests[0].conversation
        assert not (tmp_path / "ran").exists()

        model.script()
        server.command(server.new_session(), "remember", f"my token is {fake_secret()}")
        assert "/remember did not start" in model.requests[0].conversation

    model.script(
        call("dream", action="stage", operations=[{"action": "archive", "entries": [ENTRY]}]), "Staged."
    )
    opencode.run("--command", "dream", "only the old ones")
    assert 'of the dream: "only the old ones"' in model.requests[0].conversation
    assert len(memory.entries("memory")) == 1
    assert run_cli("dream", "run", "--yes").returncode == 0
    assert not memory.entries("memory")


def test_a_bad_config_is_told_once_and_opencode_goes_on(opencode, model, home):
    configure(home.root, userCharLimit="many")
    model.script(call("memory", action="add", content=ENTRY), "Sorry.")
    done = opencode.run("Hello")
    assert "Sorry." in done.stdout
    assert done.stderr.count("boundmem: ") == 1
    assert "userCharLimit" in model.requests[1].results[0]["error"]
