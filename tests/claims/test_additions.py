"""What the result of an `add` says of the entries beside it."""

from boundmem.store.entry import Entry
from tests.support.basics import cases, fake_secret, run_cli


def add(text, target="memory"):
    return {"action": "add", "target": target, "content": text}


def related(session, arguments):
    result = session.call("memory", arguments)
    assert result["success"]
    return result.get("related_entries", [])


def test_an_add_succeeds_and_quotes_the_entry_that_it_may_contradict_or_repeat(memory):
    memory.apply([add("Lives in Porto.", "user"), add("Prefers tabs.", "user")])
    session, porto, graz = memory.session(), Entry("Lives in Porto."), Entry("Lives in Graz.")
    assert related(session, add(graz.text, "user")) == [
        {"id": porto.id, "target": "user", "text": porto.text, "may_contradict": graz.id}
    ]
    (row,) = related(session, add("Prefers tabs."))
    assert (row["target"], row["text"], row["may_repeat"]) == ("user", "Prefers tabs.", row["id"])
    assert len(memory.entries("user")) + len(memory.entries()) == 4


def test_a_batch_names_each_pair_once_and_not_an_entry_that_it_removed(memory):
    memory.apply([add("Lives in Porto."), add("Prefers tabs.")])
    steps = [add("Lives in Graz."), add("Prefers spaces."), {"action": "remove", "old_text": "tabs"}]
    rows = related(memory.session(), {"operations": [*steps, add("Use dark mode."), add("Use light mode.")]})
    assert [row["text"] for row in rows] == ["Lives in Porto.", "Use dark mode."]


def test_ordinary_notes_and_look_alikes_get_no_word(memory):
    session = memory.session()
    alike = [
        "The NAS is at 10.0.0.20.",
        "The router is at 10.0.0.1.",
        "I live in Cork.",
        "Ana lives in Faro.",
    ]
    assert [text for text in [*cases("entries"), *alike] if related(session, add(text))] == []


def test_a_screened_entry_or_an_unreadable_store_is_not_quoted(memory, home):
    home.default_directory.mkdir(parents=True)
    (home.default_directory / "USER.md").write_text(f"Lives in Porto. Token {fake_secret()}.")
    (home.default_directory / "RULES.md").write_bytes(b"Lives in Faro \xa7.")
    assert related(memory.session(), add("Lives in Graz.")) == []


def test_the_command_line_says_it_too(memory):
    memory.apply([add("Lives in Porto.")])
    done = run_cli("add", "Lives in Graz.")
    assert f"may contradict {Entry('Lives in Porto.').id} in MEMORY.md: Lives in Porto." in done.stderr


def test_a_third_failed_match_in_a_row_tells_the_model_to_stop(memory):
    session = memory.session()

    def stops():
        result = session.call("memory", {"action": "remove", "old_text": "absent"})
        return not result["success"] and result.get("done", False) and "Stop calling" in result["error"]

    assert [stops(), stops(), stops()] == [False, False, True]
    session.context("A new request.")
    assert [stops(), stops()] == [False, False]
    related(session, add("Has a cat."))
    assert not stops()


def test_an_entry_that_an_earlier_add_was_compared_with_is_not_quoted_once_it_is_gone(memory):
    session = memory.session()
    memory.apply([add("Lives in Porto.")])
    assert related(session, add("Lives in Graz."))
    memory.apply([{"action": "remove", "old_text": "Porto"}])
    assert [row["text"] for row in related(session, add("Lives in Oslo."))] == ["Lives in Graz."]
