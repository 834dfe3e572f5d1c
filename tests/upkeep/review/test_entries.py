import shutil
from datetime import datetime

import pytest

from boundmem import Memory
from boundmem.errors import RefusedError
from boundmem.folder.seal.key import current_key
from boundmem.store.entry import Entry
from tests.support import sealed
from tests.support.basics import ROOT, cases, fake_secret
from tests.support.devices import SYNCTHING_COPY, store_text
from tests.support.reviews import NEW, OLD, archived, items, listed, prompt, say, settle, take_back

pytestmark = pytest.mark.usefixtures("patient")
PORTO, GRAZ = "Lives in Porto.", "Lives in Graz."
ANSWERS = [("1", ""), ("2", ""), ("both", ""), ("edit", "The NAS is at 10.0.0.22.")]


def test_clashes_are_found_in_one_store_and_across_stores_and_rules(laptop):
    laptop.add(PORTO, "Prefers tabs.", GRAZ, target="user")
    laptop.add("Prefers tabs.", "Use dark mode.")
    laptop.add("Do not use dark mode.", target="rules")
    assert listed(laptop) == [
        ("contradicts", PORTO, GRAZ),
        ("contradicts", "Use dark mode.", "Do not use dark mode."),
        ("repeats", "Prefers tabs.", "Prefers tabs."),
    ]
    for quote in items(laptop)[0].quotes:
        assert quote.date and quote.source == "USER.md, saved by test" and quote.id == Entry(quote.text).id


def test_look_alikes_and_ordinary_notes_are_not_listed(laptop):
    laptop.add(*cases("entries"), OLD, "The printer is at 10.0.0.30.", "The NAS runs on port 5001.")
    laptop.add("I live in Lisbon.", "Ana lives in Porto.", "Likes tea.", "Likes coffee.", target="user")
    assert listed(laptop) == []


def test_a_screened_entry_is_never_quoted(laptop):
    laptop.save("USER.md", store_text(PORTO, f"{GRAZ} The token is {fake_secret()}."))
    assert listed(laptop) == []


@pytest.mark.parametrize(
    ("choice", "text", "stay", "go"),
    [
        ("1", "", [PORTO], [GRAZ]),
        ("2", "", [GRAZ], [PORTO]),
        ("both", "", [PORTO, GRAZ], []),
        (
            "edit",
            "Lives in Graz, and in Porto in summer.",
            ["Lives in Graz, and in Porto in summer."],
            [GRAZ, PORTO],
        ),
    ],
)
def test_settling_a_pair_archives_the_loser_syncs_and_can_be_undone(laptop, desktop, choice, text, stay, go):
    laptop.add(PORTO, GRAZ)
    laptop.send(desktop)
    assert listed(desktop) == listed(laptop) != []
    assert "boundmem undo 3" in settle(laptop, choice, text)
    laptop.send(desktop)
    assert (laptop.entries(), archived(laptop)) == (stay, go)
    assert (listed(laptop), listed(desktop), desktop.warnings()) == ([], [], "")
    take_back(laptop)
    assert (listed(laptop), archived(laptop)) == ([("contradicts", PORTO, GRAZ)], [])


def test_a_stale_store_from_another_device_does_not_bring_the_item_back(laptop, desktop):
    laptop.add(PORTO, GRAZ)
    laptop.send(desktop)
    settle(laptop, "2")
    desktop.send(laptop)
    assert listed(laptop) == []
    laptop.merge()
    assert laptop.entries() == [GRAZ]


def test_two_devices_settle_at_once_without_writing_one_file(laptop, desktop):
    laptop.add(PORTO, GRAZ, "Prefers tabs.", "Prefers spaces.")
    laptop.send(desktop)
    items(laptop)[0].settle("test", "both")
    items(desktop)[1].settle("test", "both")
    assert all(desktop.files().get(name, data) == data for name, data in laptop.files().items())
    desktop.send(laptop)
    assert listed(laptop) == []


@pytest.mark.parametrize(
    ("loser", "rest"),
    [
        (f"{PORTO} Has a cat.", "Has a cat."),
        (f"Has a cat. {PORTO}", "Has a cat."),
        ("Profile:\n- Has a cat\n- Lives in Porto\n- Speaks Czech", "Profile:\n- Has a cat\n- Speaks Czech"),
        ("Lives in Porto; has a cat.", "Has a cat."),
        ("Has a cat; lives in Porto.", "Has a cat."),
    ],
)
def test_the_losers_other_facts_stay_in_the_store(laptop, loser, rest):
    laptop.add(loser, GRAZ)
    settle(laptop, "2")
    assert (laptop.entries(), archived(laptop)) == ([rest, GRAZ], [loser])


def test_an_item_whose_texts_have_changed_is_refused(laptop):
    laptop.add(PORTO, GRAZ)
    (item,) = items(laptop)
    laptop.remove(GRAZ)
    with pytest.raises(RefusedError, match="has changed"):
        item.settle("test", "2")
    assert laptop.entries() == [PORTO]


def test_later_words_are_listed_against_the_entry_which_is_left_alone(laptop):
    laptop.save("MEMORY.md", store_text(OLD))
    say(laptop, NEW)
    assert listed(laptop) == [("said", OLD, NEW)]
    assert items(laptop)[0].quotes[1].source == f"said by you in the project {laptop.home.parent.name}"
    assert laptop.entries() == [OLD]


def test_words_of_a_session_that_is_still_open_count(laptop):
    laptop.add(OLD)
    Memory.open(laptop.home).session().capture(NEW)
    assert listed(laptop) == [("said", OLD, NEW)]


@pytest.mark.parametrize("turn", [{"role": "assistant"}, {"origin": "script"}, {"origin": "guest"}])
def test_only_the_persons_words_question_an_entry(laptop, turn):
    laptop.add(OLD)
    say(laptop, NEW, **turn)
    assert listed(laptop) == []


def test_words_that_were_taken_back_or_came_before_the_entry_are_not_listed(laptop):
    say(laptop, "My editor is Kate.")
    laptop.add(OLD, "My editor is Zed.")
    say(laptop, NEW)
    say(laptop, OLD)
    assert listed(laptop) == []


@pytest.mark.parametrize("sessions", [1, 2], ids=["said once", "in a topic"])
@pytest.mark.parametrize(("choice", "text"), ANSWERS)
def test_settling_later_words_fixes_the_prompt_on_every_device(laptop, desktop, sessions, choice, text):
    laptop.add(f"{OLD} It has 4 bays.")
    for _ in range(sessions):
        say(laptop, NEW)
    settle(laptop, choice, text)
    laptop.send(desktop)
    stay = {"1": [".20"], "2": [".21"], "both": [".20", ".21"], "edit": [".22"]}[choice]
    claims = prompt(laptop).split("\n## ")
    known = "".join(part for part in claims if not part.startswith(("Recent", "Earlier")))
    assert [end for end in (".20", ".21", ".22") if f"10.0.0{end}" in known] == stay
    assert ("4 bays" in known) == (choice != "edit")
    assert listed(laptop) == listed(desktop) == []
    take_back(laptop)
    assert listed(laptop) == [("said", f"{OLD} It has 4 bays.", NEW)]


def test_new_words_after_a_settlement_are_a_new_item(laptop):
    laptop.add(OLD)
    say(laptop, NEW)
    settle(laptop, "1")
    say(laptop, "We moved the NAS to 10.0.0.23.")
    assert listed(laptop) == [("said", OLD, "We moved the NAS to 10.0.0.23.")]


def test_forget_takes_an_entrys_id_out_of_every_devices_records(laptop, desktop):
    laptop.add(PORTO, GRAZ, "Prefers tabs.", "Prefers spaces.")
    for item in items(laptop):
        item.settle("test", "both")
    laptop.send(desktop)
    (record,) = (desktop.directory / "archive/settled").iterdir()
    shutil.copy(record, record.with_name(SYNCTHING_COPY.replace("MEMORY", record.stem)))
    sealed.forget(desktop.folder, "Graz")
    assert sealed.holders(Entry(GRAZ).id, desktop.directory / "archive") == []
    assert [kind for kind, *_ in listed(desktop)] == ["copy"]


def test_records_are_sealed_with_the_folder(tmp_path, laptop):
    laptop.add(PORTO, GRAZ)
    sealed.seal(laptop.folder)
    settle(laptop, "both")
    assert sealed.holders(Entry(GRAZ).id, laptop.directory) == []
    other = sealed.device(tmp_path, "other", "laptop/vault")
    sealed.join(other, current_key(laptop.folder.home).code)
    laptop.home = other.home.root
    assert laptop.entries() == [PORTO, GRAZ] and listed(laptop) == []


def test_records_of_version_1_are_read(laptop):
    shutil.copytree(ROOT / "tests/fixtures/settled-v1", laptop.directory / "archive/settled")
    laptop.save("MEMORY.md", store_text(PORTO, GRAZ, OLD))
    say(laptop, NEW, at=datetime.fromisoformat("2026-03-01T09:00:00+00:00"))
    assert listed(laptop) == []
    shutil.rmtree(laptop.directory / "archive")
    assert len(listed(laptop)) == 2
