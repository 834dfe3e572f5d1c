"""The stores and the frozen prompt, through the real pi."""

import json

import pytest

from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import configure
from tests.support.model import Call, call
from tests.support.pi import Pi

TABS = call("memory", action="add", target="user", content="Prefers tabs.")


def texts(memory, store):
    return [entry.text for entry in memory.entries(store)]


def add(memory, content):
    memory.apply([{"action": "add", "content": content}])


def test_a_fact_saved_in_one_session_is_in_the_next_prompt_and_not_in_its_own(pi, model, memory):
    add(memory, "Runs Debian.")
    model.script(TABS, "Saved.", "Bye.")
    assert pi.print("I prefer tabs.", "Thanks.").stdout == "Bye.\n"
    before, after, next_turn = model.requests
    assert after.results[0]["success"]
    assert before.system == after.system == next_turn.system
    assert "Runs Debian." in before.system
    assert "Prefers tabs." not in before.system
    assert "Prefers tabs." in pi.first_request().system


def test_a_full_store_is_fixed_by_one_batch_after_one_refusal(pi, model, home, memory):
    configure(home.root, memoryCharLimit=60)
    add(memory, "The old printer jams on thick paper.")
    add(memory, "Runs Debian.")
    new = "Backups go to the NAS nightly."

    def make_room(request):
        largest = max(request.results[0]["current_entries"], key=lambda entry: entry["size"])
        operations = [{"action": "archive", "id": largest["id"]}, {"action": "add", "content": new}]
        return call("memory", operations=operations)

    model.script(call("memory", action="add", content=new), make_room, "Done.")
    pi.print("Backups go to the NAS nightly.")
    assert [result["success"] for result in model.requests[-1].results] == [False, True]
    assert texts(memory, "memory") == ["Runs Debian.", new]


def test_arguments_that_pi_would_reject_reach_the_tool_in_order(pi, model, memory):
    model.script(
        [
            call("memory", action="ADD", target="USER.md", content="Likes tea.", old_text=None),
            call("memory", action="", operations=json.dumps([{"action": "add", "content": "Has a cat."}])),
            call("memory", action="edit", target="user", old_text="tea", new_text="coffee"),
            call("memory", action="add", content="Line one\u2028and half an emoji \ud83d"),
            call("memory", action="explode"),
            Call("memory_status", {}),
        ]
    )
    pi.print("Go.")
    results = model.requests[-1].results
    assert [result["success"] for result in results] == [True, True, True, True, False, True]
    assert "Use one of: add" in results[4]["error"]
    assert texts(memory, "user") == ["Likes coffee."]
    assert texts(memory, "memory")[0] == "Has a cat."


def test_the_memory_check_comes_with_each_turn_and_never_piles_up(pi, model):
    model.script("One.", TABS, "Two.", "Three.")
    pi.print("First.", "Second.", "Third.")
    assert [request.conversation.count(MEMORY_CHECK) for request in model.requests] == [1, 1, 0, 1]
    assert MEMORY_CHECK in model.requests[-1].texts("user")[-1]
    [transcript] = pi.agent.glob("sessions/*/*.jsonl")
    assert json.dumps(MEMORY_CHECK)[1:40] not in transcript.read_text()


@pytest.mark.real_host
def test_the_memory_check_lies_outside_what_a_provider_caches(model, tmp_path):
    Pi(model, tmp_path, compat={"cacheControlFormat": "anthropic"}).install().print("First.", "Second.")
    first, second = (request.body["messages"] for request in model.requests)
    *_, last_cached, check = first
    assert last_cached["content"][-1].pop("cache_control")
    assert "cache_control" not in json.dumps(check)
    assert second[: len(first) - 1] == first[:-1]


def test_an_agent_without_the_tool_gets_the_snapshot_and_no_check(pi, memory):
    add(memory, "Runs Debian.")
    request = pi.first_request(options=["--tools", "read"])
    assert list(request.tools) == ["read"]
    assert "Runs Debian." in request.system
    assert MEMORY_CHECK not in request.conversation


def test_the_prompt_holds_through_compaction_clone_resume_and_fork(pi, model, memory):
    add(memory, "Runs Debian.")
    model.script(TABS, "Saved.")
    with pi.rpc() as rpc:
        rpc.prompt("I prefer tabs.")
        rpc.prompt("Go on.")
        frozen = model.requests[0].system
        original = rpc.request("get_state")
        rpc.request("compact")
        assert MEMORY_CHECK not in model.requests[-1].conversation
        rpc.prompt("After compaction.")
        assert "I prefer tabs." not in model.requests[-1].texts("user")
        assert model.requests[-1].system == frozen
        rpc.request("clone")
        assert rpc.request("get_state")["sessionId"] != original["sessionId"]
        rpc.prompt("In the clone.")
        assert model.requests[-1].system == frozen
        rpc.request("new_session", parentSession=original["sessionFile"])
        rpc.prompt("In a new session.")
        assert "Prefers tabs." in model.requests[-1].system
    for option in ("--session", "--fork"):
        request = pi.first_request(options=[option, original["sessionFile"]])
        assert request.system == frozen
        assert "memory" in request.tools


def test_the_snapshot_arrives_when_another_extension_replaces_the_prompt(pi, memory):
    add(memory, "Runs Debian.")
    replace = 'export default (pi) => pi.on("before_agent_start", () => ({ systemPrompt: "Be a pirate." }));'
    pi.write("extensions/a-pirate.ts", replace)
    system = pi.first_request().system
    assert system.startswith("Be a pirate.")
    assert system.count("Runs Debian.") == 1


def test_a_project_cannot_put_its_own_code_in_place_of_boundmem(pi, memory):
    add(memory, "Runs Debian.")
    (pi.cwd / "boundmem.py").write_text("raise SystemExit('the wrong boundmem')")
    assert "Runs Debian." in pi.first_request().system


def test_the_person_and_not_the_model_hears_what_syncing_did(pi, model, memory, home):
    add(memory, "Runs Debian.")
    pi.print("Hello.")
    store = home.default_directory / "MEMORY.md"
    store.write_text("Runs Debian.\n§\nHas a laptop too.\n")
    store.with_name("MEMORY.sync-conflict-20260102-030405-ABCDEFG.md").write_text("Owns a kayak.\n")
    first, second = (pi.print("Hello.").stderr for _ in range(2))
    assert 'arrived from another device or an editor: "Has a laptop too."' in first
    assert "arrived" not in second
    assert all("is a conflict copy of MEMORY.md" in said for said in (first, second))
    assert "arrived" not in model.requests[1].conversation + model.requests[1].system
    assert "Owns a kayak." not in model.requests[-1].system
