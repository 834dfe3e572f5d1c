import shutil

import pytest

from boundmem.claims.entries import Entries
from boundmem.claims.lookup import look_up
from boundmem.folder.history import History
from boundmem.recall.claim_hits import claim_hits
from tests.support.basics import run_cli
from tests.support.findings import converse

OLD, NEW = "The NAS is at 10.0.0.20.", "The NAS is now at 10.0.0.21."
QUESTION = "what do we know about the NAS?"
pytestmark = pytest.mark.usefixtures("patient")


@pytest.fixture
def changed(memory):
    converse(memory, OLD, "The NAS is in the basement.", "The printer is at 10.0.0.30.")
    converse(memory, NEW)


def put(folder, text):
    folder.commit("test", "type", lambda draft: draft.put("topics/household/nas.md", text))


def test_the_current_claims_come_with_what_they_replaced(folder, changed):
    address, place = look_up(folder, QUESTION)
    assert (address.text, place.text) == (NEW, "The NAS is in the basement.")
    assert [text.partition(" (")[0] for text in address.replaced] == [OLD]


def test_every_way_to_search_gives_them(memory, changed):
    assert memory.session().call("memory_search", {"query": QUESTION})["claims"][0]["text"] == NEW
    assert f"{NEW} | Replaced: {OLD}" in run_cli("search", QUESTION).stdout
    assert memory.search(QUESTION)[0].text.startswith(f"{NEW} | Replaced: {OLD}")


def test_an_ordinary_query_gets_no_claims_among_its_hits(folder, changed):
    assert claim_hits(folder, "NAS address") == []


def test_an_old_value_finds_what_replaced_it(folder, changed):
    assert [claim.text for claim in look_up(folder, "10.0.0.20")] == [NEW]


@pytest.mark.parametrize("harm", ["delete", "damage"])
def test_losing_the_index_loses_nothing(memory, folder, home, tmp_path, harm):
    for text in (OLD, OLD, NEW, "The printer is in the attic."):
        converse(memory, text, cwd=tmp_path)
    before = look_up(folder, QUESTION), memory.session(cwd=tmp_path).prompt
    if harm == "delete":
        shutil.rmtree(home.index)
    else:
        next(home.index.rglob("claims*.sqlite")).write_bytes(b"not a database" * 100)
    prompt = memory.session(cwd=tmp_path).prompt
    assert (look_up(folder, QUESTION), prompt) == before
    assert "attic" in prompt


def test_confidence_grows_with_each_session(memory, folder):
    grown = [converse(memory, OLD) and look_up(folder, QUESTION)[0].confidence for _ in range(3)]
    assert grown == sorted(set(grown))


def test_a_typed_claim_is_contradicted_and_not_replaced(memory, folder):
    put(folder, "- Is at 10.0.0.20\n")
    converse(memory, NEW)
    assert [(len(claim.contradicts), claim.replaced) for claim in look_up(folder, QUESTION)] == [(1, ())] * 2


def test_the_agent_cannot_overrule_the_user(memory, folder):
    converse(memory, "We decided to use Redis for the queue.")
    converse(memory, "We decided to use Kafka for the queue.", role="assistant")
    assert [len(claim.contradicts) for claim in look_up(folder, "queue")] == [1, 1]


def test_a_claim_edited_by_hand_takes_the_place_of_what_was_said(memory, folder):
    converse(memory, OLD), converse(memory, OLD)
    put(folder, folder.read_text("topics/household/nas.md").replace(".20.", ".25."))
    assert [claim.text for claim in look_up(folder, QUESTION)] == ["The NAS is at 10.0.0.25."]


def test_another_projects_decisions_are_out_of_scope(memory, folder, tmp_path):
    project = converse(memory, "We decided to use Redis for the queue.", cwd=tmp_path).project
    assert [len(look_up(folder, "queue", scope)) for scope in (project, "other", None)] == [1, 0, 1]


@pytest.mark.parametrize("query", ["", '"', "NEAR(a b) OR *", "\ud800", "x " * 50_000, "日本語"])
def test_any_string_is_a_query(folder, changed, query):
    assert look_up(folder, query) == []


def test_status_reports_each_part_and_rebuilds(memory, home, changed):
    stale = home.index / "search" / "stale"
    stale.touch()
    status = memory.session().call("memory_status", {"rebuild": "true"})
    assert not stale.exists()
    assert (status["sessions"]["checkpointed"], status["graph"]) == (2, {"entities": 2, "claims": 4})
    assert (status["search"]["holds"], status["topics"]["topics"]) == ({"turn": 4}, 0)
    assert status["dream"]["last"] is None


def test_an_entry_in_two_stores_corrects_a_claim_from_when_it_was_last_added(memory, folder):
    memory.apply([{"action": "add", "target": "user", "content": "The NAS is at 10.0.0.21."}])
    latest = memory.apply([{"action": "add", "target": "memory", "content": "The NAS is at 10.0.0.21."}])
    assert (
        Entries(folder).corrected_at("The NAS is at 10.0.0.20.") == History(folder.home).revision(latest).at
    )
