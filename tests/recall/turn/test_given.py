import json

from boundmem.upkeep.deletion import Deletion
from tests.support.basics import run_cli
from tests.support.privacy import files_holding

FACT = "The staging database runs on port 5544."
QUESTION = "Which port does the staging database run on?"


def shown(id):
    return [
        exchange["recalled"]
        for exchange in json.loads(run_cli("sessions", "show", id, "--json").stdout)["exchanges"]
    ]


def test_a_hooks_recalled_line_is_marked_until_its_source_is_erased(memory, folder, tmp_path):
    with memory.session(tmp_path, "first") as first:
        first.capture("Look at the servers.")
        first.capture(f"I looked. {FACT}", "assistant")
    event = {"session_id": "second", "cwd": str(tmp_path), "prompt": QUESTION}
    assert FACT in run_cli("hook", "UserPromptSubmit", stdin=json.dumps(event)).stdout
    *_, request, given = run_cli("sessions", "show", "second").stdout.splitlines()
    assert request.endswith(QUESTION) and given.startswith("  Recalled for the model: ")
    assert given.endswith(f'assistant, session first: "I looked. {FACT}"')
    Deletion(folder, "cli", "first").erase()
    assert files_holding(folder.home, "port 5544") == []
    assert shown("second") == [["a line that is no longer kept"]]


def test_a_line_of_a_note_is_marked_at_its_exchange_whichever_call_comes_first(memory, tmp_path):
    session = memory.session(tmp_path, "one")
    session.call("memory_note", {"action": "add", "type": "topic", "name": "staging", "content": FACT})
    session.capture("Hello.")
    session.capture(QUESTION)
    assert FACT in session.context(QUESTION)
    session.capture("5544.", "assistant")
    session.capture("Thanks.")
    before, [line], after = shown("one")
    assert before == after == [] and line.startswith("topics/") and FACT in line
