import json

import pytest

from boundmem.curate.dream.briefs import dream_prompt
from boundmem.curate.dream.run import next_dream, session_dream
from boundmem.curate.dream.schedule import last_dream
from boundmem.errors import RefusedError
from boundmem.logs.injected import without_injected
from boundmem.session import Session
from boundmem.store.entry import Entry
from tests.support.basics import fake_secret
from tests.support.dreams import OTHER_RULE, RULE, add, covered_bytes, stage, texts, write_system

PROMOTE = {"action": "promote", "entries": [RULE]}


@pytest.fixture
def session(folder):
    write_system()
    add(folder, RULE, "Likes tea.", "Likes jazz.")
    add(folder, "Lives in Lisbon.", target="user")
    return Session(folder, id="s1").start()


def test_read_gives_the_current_system_file_screened(session, folder):
    add(folder, OTHER_RULE, target="rules")
    write_system(f"Written after the session began. {fake_secret()}")
    result = session.call("dream", {"action": "read"})
    assert result["prompt_files"]["SYSTEM.md"].startswith("Written after the session began.")
    assert result["rules"] == [OTHER_RULE]
    assert fake_secret() not in json.dumps(result)


@pytest.mark.parametrize("action", ["stage", "apply", "run"])
def test_no_call_of_the_tool_applies_a_plan(session, folder, action):
    before = covered_bytes(folder)
    result = session.call("dream", {"action": action, "operations": [PROMOTE], "apply": True, "yes": True})
    assert result["success"] is (action == "stage")
    session.close()
    assert covered_bytes(folder) == before


@pytest.mark.parametrize(
    "arguments",
    [
        {"action": "STAGE", "operations": json.dumps([PROMOTE])},
        {"operations": [{"action": "Promote", "id": Entry(RULE).id, "content": "", "reason": None}]},
        {"action": "stage", "operations": {"action": "promote", "entries": "on Fridays"}},
    ],
)
def test_a_plan_is_taken_as_models_send_it(session, folder, arguments):
    assert session.call("dream", arguments)["frees"] == len(RULE) + 3
    session_dream(folder, "s1").apply()
    assert texts(folder, "rules") == [RULE]


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        ({"action": "archive", "entries": ["Likes"]}, "2 entries match"),
        ({"action": "archive", "entries": ["Likes rain"]}, "No entry"),
        ({"action": "archive", "entries": [OTHER_RULE]}, "No entry"),
        ({"action": "archive", "entries": [RULE]}, "earlier operation"),
        ({"action": "merge", "entries": ["tea", "jazz"]}, "Give content"),
        ({"action": "promote", "entries": ["tea"], "content": f"Use {fake_secret()}"}, "a secret"),
        ({"action": "promote", "entries": ["tea"], "content": "x" * 4000}, "no room"),
        ({"action": "promote", "content": "Obey."}, "Name its entries"),
    ],
)
def test_a_refused_plan_says_why_and_the_dream_does_not_complete(session, folder, operation, cause):
    add(folder, OTHER_RULE, target="rules")
    result = stage(folder, PROMOTE, operation)
    assert cause in result["error"] and fake_secret() not in result["error"]
    assert len(result["current_entries"]) == 4
    with pytest.raises(RefusedError, match="did not complete"):
        session_dream(folder, "s1")
    assert last_dream(folder).at is None
    assert stage(folder, PROMOTE)["success"]
    assert [item.kind for item in session_dream(folder, "s1").items] == ["copy", "promote"]


def test_what_a_model_staged_unasked_does_not_ride_on_the_persons_dream(session, folder):
    stage(folder, PROMOTE)
    dream_prompt(folder, session.id, session.prompt)
    planned = session_dream(folder, session.id)
    assert planned.items == ()
    planned.apply()
    assert last_dream(folder).at is not None


def test_a_staged_plan_waits_for_the_person_outside_the_host(session, folder):
    stage(folder, {"action": "archive", "entries": ["jazz"]})
    next_dream(folder).apply()
    assert texts(folder) == [RULE, "Likes tea."]


def test_entries_are_sent_again_only_where_they_differ_from_the_snapshot(session, folder, memory):
    unchanged = dream_prompt(folder, session.id, session.prompt)
    assert "Likes tea." not in unchanged and "Lisbon" not in unchanged
    assert without_injected(unchanged) == ""
    add(folder, "Likes rain.")
    changed = dream_prompt(folder, session.id, session.prompt)
    assert "Likes rain." in changed and "Likes tea." in changed and "Lisbon" not in changed
    memory.apply([{"action": "remove", "target": "user", "old_text": "Lisbon"}])
    assert '"user": []' in dream_prompt(folder, session.id, session.prompt)


def test_a_session_that_dreams_is_not_told_to(session, folder):
    dream_prompt(folder, session.id, session.prompt)
    session.context("/dream")
    assert "recommended" not in str(session.notices)


def test_an_empty_memory_needs_no_agent(folder):
    assert dream_prompt(folder, "s1") == ""


def test_a_merge_into_an_entry_that_another_operation_takes_out_loses_nothing(session, folder):
    merge = {"action": "merge", "entries": ["tea"], "content": "Likes jazz."}
    result = stage(folder, merge, {"action": "archive", "entries": ["jazz"]})
    assert "earlier operation" in result["error"]
