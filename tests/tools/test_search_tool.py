import json
from functools import partial

import pytest

from boundmem import places
from boundmem.logs.sessions.paging import PAGE_CHARS
from tests.support.recall import say, write_note


def test_eight_hits_by_default_each_bounded_and_cut_round_the_match(memory):
    for number in range(12):
        say(memory, f"{'Hay. ' * 2000}The kayak is number {number}. {'Hay. ' * 2000}")
    result = memory.session().call("memory_search", {"query": "kayak"})
    assert ["The kayak is" in hit["text"] for hit in result["hits"]] == [True] * 8
    assert len(json.dumps(result)) < 7000


def test_a_store_hit_can_be_handed_to_the_memory_tool(memory):
    memory.apply([{"action": "add", "target": "user", "content": "Owns a kayak."}])
    session = memory.session()
    [hit] = session.call("memory_search", {"query": "kayak"})["hits"]
    assert session.call("memory", {"action": "remove", "target": hit["target"], "id": hit["id"]})["success"]
    assert memory.entries("user") == []


def test_other_projects_are_searched_only_with_scope_all_or_from_no_project(memory, tmp_path):
    for name in ("shop", "blog"):
        (tmp_path / name).mkdir()
    project = say(memory, "The kayak is red", cwd=tmp_path / "shop").project
    session = memory.session(cwd=tmp_path / "blog")
    assert 'scope "all"' in session.call("memory_search", {"query": "kayak"})["message"]
    assert session.call("memory_search", {"query": "kayak", "scope": "ALL"})["hits"][0]["project"] == project
    assert memory.session().call("memory_search", {"query": "kayak", "limit": "3", "mode": None})["hits"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [({}, "query"), ({"query": "x", "mode": "fuzzy"}, "keyword"), ({"query": "x", "limit": -1}, "limit")],
)
def test_bad_arguments_are_refused_by_name(memory, arguments, named):
    result = memory.session().call("memory_search", arguments)
    assert not result["success"] and named in result["error"]


def hits(memory, query, session=None):
    return (session or memory.session()).call("memory_search", {"query": query})["hits"]


def pages(memory, id):
    while id:
        page = memory.session().call("memory_search", {"open": id})
        assert len(page["text"]) <= PAGE_CHARS
        yield page["text"]
        id = page.get("next")


@pytest.fixture
def worked(memory):
    session = say(memory, "The nightly export is broken, have a look")
    session.capture("Let me check the export tests.", role="assistant")
    run = partial(session.capture, role="tool", speaker="Bash")
    run("OperationalError: database is locked", argument="pytest tests/export", failed=True)
    session.capture("", role="tool", speaker="Edit", argument="/work/shop/src/export/writer.py")
    run("12 passed", argument="pytest tests/export -x")
    session.capture("Two writers shared one connection. Each has its own now.", role="assistant")
    say(memory, "Is the writer of src/import/reader.py still around?").capture("No.", role="assistant")
    return memory


def test_a_hit_comes_with_its_request_and_narration_is_no_answer(worked):
    [hit] = hits(worked, "nightly export")
    assert "nightly export is broken" in json.dumps(hit) and "Two writers" in json.dumps(hit)
    assert "Let me check" not in json.dumps(hit)
    assert "Ran: pytest tests/export -x" in next(pages(worked, hit["id"]))


@pytest.mark.parametrize("path", ["src/export/writer.py", "writer.py", "who changed ./src/export/writer.py?"])
def test_a_path_finds_the_exchange_that_changed_the_file(worked, path):
    hit = hits(worked, path)[0]
    assert "/work/shop/src/export/writer.py" in [hit["text"], *hit.get("changed", ())]
    assert "Two writers" in json.dumps(hit)


def test_an_error_finds_what_was_done_about_it(worked):
    hit = hits(worked, "sqlite3.OperationalError: database is locked")[0]
    assert hit["failed"] and hit["changed"] == ["/work/shop/src/export/writer.py"]
    assert (hit["commands"], hit["answer"][:11]) == (["pytest tests/export -x"], "Two writers")


@pytest.mark.parametrize("asked", ["Why was the nightly export broken?", "why was the nightly export broken"])
@pytest.mark.parametrize("in_one_process", [True, False])
def test_the_question_that_was_just_asked_is_no_hit(worked, asked, in_one_process):
    asking = say(worked, asked)
    asking.capture("Let me search for the nightly export.", role="assistant")
    found = json.dumps(hits(worked, "nightly export broken", asking if in_one_process else None))
    assert "Two writers" in found and asked not in found and "Let me search" not in found


@pytest.mark.parametrize("origin", ["script", "guest"])
def test_what_a_script_or_a_guest_asked_is_marked(memory, origin):
    say(memory, "Count the kayaks", origin=origin).capture("Seven, all in the north shed.", role="assistant")
    assert [hits(memory, query)[0]["asked_by"] for query in ("kayaks", "north shed")] == [origin] * 2


def test_a_hit_in_a_note_opens_at_its_section_and_reads_on_to_the_end(memory, folder):
    sections = [f"## Part {number}\n\n{'Some hay. ' * 60}Word{number}." for number in range(30)]
    write_note(folder, "topics/long.md", "\n\n".join(sections))
    read = list(pages(memory, hits(memory, "word7")[0]["id"]))
    assert len(read) > 2 and "".join(read).replace("\n", "") == "".join(sections[7:]).replace("\n", "")


def test_a_hit_in_the_archive_opens_whole(memory):
    text = f"The kayak is red. {'More about it. ' * 400}The end."
    memory.apply([{"action": "add", "content": text}, {"action": "archive", "old_text": "The kayak is red"}])
    assert text in "".join(pages(memory, hits(memory, "kayak")[0]["id"]))


@pytest.mark.parametrize(
    "id", ["../config.json", "topics/gone.md#0", "/turns", "topics/a.md#999999999", "\ud800"]
)
def test_an_id_that_no_hit_has_is_refused(memory, folder, id):
    say(memory, "The kayak is red")
    write_note(folder, "topics/a.md", "A note")
    assert "There is no" in memory.session().call("memory_search", {"open": id})["error"]


def test_turns_of_the_first_release_are_grouped_into_exchanges(memory, home):
    said = {
        "user": "Why is the kayak slow?",
        "tool": "hull: 3 holes",
        "assistant": "It leaks, so I patched it.",
    }
    rest = {
        "v": 1,
        "session": "old",
        "project": None,
        "speaker": None,
        "at": "2026-01-05T09:00:00Z",
        "ref": None,
    }
    lines = [
        json.dumps({"id": f"{number:016}", "role": role, "text": text, **rest})
        for number, (role, text) in enumerate(said.items())
    ]
    home.path(places.TURNS).parent.mkdir(parents=True, exist_ok=True)
    home.path(places.TURNS).write_text("\n".join([*lines, ""]))
    [hit] = hits(memory, "hull holes")
    assert all(text in json.dumps(hit) for text in said.values())
