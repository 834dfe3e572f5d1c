"""Text and names come back as they were given."""

import os
from datetime import date

import pytest

from boundmem.folder.history import History
from boundmem.notes.daily import read_log
from boundmem.notes.files import read_page
from boundmem.notes.notebook import Notebook
from boundmem.notes.scratchpad import read_items
from boundmem.notes.topics import parse_topic

TEXTS = [
    "15. March is the deadline",
    "3) is the right answer",
    "* is a wildcard",
    "- 5 degrees at night",
    "Keep the <!-- more --> tag",
    "End it with <!-- more -->",
    "<!-- more --> starts the fold",
    "An open <!-- comment",
]


@pytest.fixture
def notes(folder):
    return Notebook(folder, "test", "project-1")


@pytest.mark.parametrize("text", TEXTS)
def test_in_the_scratchpad_a_topic_and_the_daily_log(notes, folder, text):
    assert (notes.add_items(text), notes.add_items(text)) == ([text], [])
    assert [item.text for item in read_items(folder)] == [notes.mark_item(text, done=True).text] == [text]
    name = notes.save("general/plans", text).name
    assert [claim.text for claim in parse_topic(name, read_page(folder, name)).claims] == [text]
    notes.log(text)
    assert read_log(folder, date.today()).timeline()[0][1].endswith(text)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("- [ ] Tea", ["Tea"]),
        ("* Tea\n* Milk", ["Tea", "Milk"]),
        ("1. Tea\n2. Milk", ["Tea", "Milk"]),
        ("1) Tea\n1) Milk", ["Tea", "Milk"]),
        ("- 15. March\n- 20. May", ["15. March", "20. May"]),
        ("15. March: tax\n20. May: party", ["15. March: tax", "20. May: party"]),
        ("15. March is\nthe deadline", ["15. March is the deadline"]),
    ],
)
def test_a_real_list_is_split(notes, text, items):
    assert notes.add_items(text) == items


def test_where_case_is_ignored_a_note_has_its_name_on_disk(notes, folder, monkeypatch):
    name = notes.save("deploy", "Build.").name
    (folder.directory / "topics/People").mkdir(parents=True)
    there = {str(path).lower() for path in folder.directory.rglob("*")}
    monkeypatch.setattr(os.path, "lexists", lambda path: str(path).lower() in there)
    assert notes.find("DEPLOY") == notes.append("Deploy", "Test.").name == name
    assert notes.save("people/Ana", "Likes tea.").name == "topics/People/ana.md"
    assert {revision.author for revision in History(folder.home).newest_first()} == {"test"}
