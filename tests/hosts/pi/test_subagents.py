import shlex

from boundmem.logs.turns import TurnLog
from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.model import call


def said_as_user(folder):
    return [turn.text for turn in TurnLog(folder.home, folder.config.capture) if turn.role == "user"]


def test_a_pi_that_pi_started_gets_the_snapshot_and_no_check_and_is_not_captured(pi, model, memory, folder):
    memory.apply([{"action": "add", "content": "Prefers tabs."}])
    child = shlex.join(pi.command("-p", "Always answer in verse."))
    model.script(call("bash", command=f"{child} </dev/null"), "A report.", "Done.")
    pi.print("Delegate it.")
    parent, subagent, _ = model.requests
    assert MEMORY_CHECK in parent.conversation
    assert subagent.conversation == "Always answer in verse."
    assert subagent.system.count("Prefers tabs.") == 1
    assert said_as_user(folder) == ["Delegate it."]


def test_a_new_session_in_the_same_process_is_the_persons(pi, model, folder):
    with pi.rpc("--no-session") as rpc:
        rpc.prompt("First.")
        rpc.request("new_session")
        rpc.prompt("Second.")
    assert all(MEMORY_CHECK in request.conversation for request in model.requests)
    assert len(model.requests) == 2
