import json
from datetime import date

import pytest

from boundmem.tools.note import DEFINITION, PAGE_CHARS
from tests.support.basics import fake_secret
from tests.support.notes import put


@pytest.fixture
def session(memory, tmp_path):
    return memory.session(tmp_path)


@pytest.fixture
def call(session):
    return lambda action, **arguments: session.call("memory_note", {"action": action, **arguments})


def test_the_definition_is_small():
    assert len(json.dumps(DEFINITION)) <= 950


def test_a_note_from_first_save_to_removal(call):
    name = call("add", type="feedback", name="tests", content="No mocks.", description="Real databases")[
        "name"
    ]
    assert call("list")["notes"] == ["tests (feedback): Real databases"]
    assert call("list", type="user")["notes"] == []
    assert call("append", name="tests", content="Why: a migration broke.")["success"]
    assert call("edit", name=name, old_text="No mocks", content="No fakes")["dropped"] == "No mocks"
    assert call("read", name="[[Tests]]")["text"].endswith("No fakes.\n\nWhy: a migration broke.\n")
    assert "No fakes." in call("add", name="tests", content="Anything goes.")["dropped"]
    assert "Anything goes." in call("remove", name="tests")["dropped"]
    assert "no note" in call("read", name="tests")["error"]


def test_a_claim_says_what_it_superseded(call):
    call("add", type="topic", name="household/NAS", content="Has two disks.")
    result = call("add", type="topic", name="NAS", content="Has four disks.", old_text="two disks")
    assert (result["name"], result["superseded"]) == ("topics/household/nas.md", "Has two disks.")
    assert "*(noted 2" in call("read", name="household/nas")["text"]


def test_the_scratchpad_and_the_daily_log(call):
    call("add", type="scratchpad", content="- Fix login\n- Ship\n- Nap")
    assert call("done", content="login")["message"] == "Done: Fix login"
    assert call("remove", type="scratchpad", old_text="nap")["dropped"] == "[ ] Nap"
    assert call("read", name="SCRATCHPAD.md")["items"] == ["[ ] Ship", "[x] Fix login"]
    assert call("clear")["dropped"] == "[x] Fix login"
    call("append", type="daily", content="Shipped.")
    assert call("list", type="daily")["days"] == [str(date.today())]
    assert call("read", type="daily")["text"].endswith("Shipped.")
    assert call("read", type="daily", name="yesterday")["text"] == ""
    assert "only grows" in call("remove", type="daily")["error"]


def test_arguments_as_models_send_them(session):
    sent = {"Action": "Save", "type": "", "title": "a", "text": "Text.", "old_text": None, "page": 0}
    assert session.call("memory_note", json.dumps(sent))["success"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "action is missing"),
        ({"action": "add", "type": "diary"}, "Unknown type"),
        ({"action": "add", "content": "Text."}, "needs a name"),
        ({"action": "add", "name": "a"}, "empty"),
        ({"action": "add", "name": ["a"], "content": "Text."}, "must be a string"),
        ({"action": "clear", "type": "project"}, "is for type scratchpad"),
        ({"action": "done"}, "Say which"),
    ],
)
def test_a_bad_call_names_its_cause(session, arguments, cause):
    assert cause in session.call("memory_note", arguments)["error"]


def test_add_with_old_text_does_not_overwrite_the_rest(call):
    call("add", name="api", content="On port 80.\nBehind nginx.")
    call("replace", name="api", old_text="port 80", content="port 81")
    assert call("read", name="api")["text"].endswith("On port 81.\nBehind nginx.\n")


def test_results_are_screened_and_bounded(call, session, folder):
    line = f"- [x] {'word ' * 30}{fake_secret()} {'═' * 46}\n"
    for name in (f"projects/{session.project}/big.md", "SCRATCHPAD.md", f"daily/{date.today()}.md"):
        put(folder, name, "".join(f"{line[:-1]} {n}\n" for n in range(500)))
    for n in range(100):
        put(folder, f"topics/general/t{n}.md", line)
    results = [call("read", name="big", page=2), call("list"), call("read", type="daily")]
    results += [call("list", type="scratchpad"), call("done", content="word"), call("clear")]
    results += [call("add", name="big", content="Small."), call("remove", name="t1")]
    for text in (json.dumps(result, ensure_ascii=False) for result in results):
        assert 100 < len(text) < PAGE_CHARS + 1000 and "ghp_" not in text and "══" not in text


def test_pages_give_the_whole_note_and_the_whole_list(call, folder):
    def pages(key, action, **arguments):
        page = 1
        while page:
            result = call(action, page=page, **arguments)
            yield result[key]
            page = result.get("next_page")

    content = "".join(f"Line {n}.\n" for n in range(2000))
    call("add", name="long", content=content)
    assert "".join(pages("text", "read", name="long")).endswith(content)
    put(folder, "SCRATCHPAD.md", content.replace("Line", "- [ ] Line"))
    rows = [row for page in pages("items", "list", type="scratchpad") for row in page]
    assert rows == [f"[ ] Line {n}." for n in range(2000)]
