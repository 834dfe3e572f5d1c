import os
import shutil
import time
from datetime import date

import pytest

from boundmem.notes.daily import read_log
from boundmem.notes.files import read_page
from boundmem.notes.index import erase_listings, overview, project_index
from boundmem.notes.scratchpad import read_items
from boundmem.notes.topics import parse_topic
from boundmem.notes.views import checklist
from tests.support.basics import ROOT
from tests.support.notes import PROJECT, own, put, tree


def lines(folder):
    return [note.line for note in project_index(folder, PROJECT, 8000).summaries]


def settle(folder):
    """Until the files are old enough for their stamps to be trusted, and the index is kept."""
    for _ in range(50):
        time.sleep(0.05)
        lines(folder)
        if tree(folder.home.index):
            return
    raise AssertionError("the index was never kept")


def test_the_index_has_a_line_for_each_note_newest_first(folder):
    put(folder, own("feedback_tests"), "# Tests\n\nNo mocks.\n", modified=1)
    put(folder, own("sub/Board"), "---\ntype: reference\ndescription: >-\n  In\n  Linear\n---\nX", modified=2)
    put(folder, own("Empty"), "", modified=3)
    for ignored in ("Empty (conflicted copy 2026-03-01 101500)", ".hidden", ".trash/old"):
        put(folder, own(ignored), "No note.")
    assert lines(folder) == [
        "Empty (project)",
        "sub/Board (reference): In Linear",
        "feedback_tests (feedback): No mocks.",
    ]


@pytest.mark.posix
@pytest.mark.parametrize("count", [3, 600])
def test_a_note_just_edited_synced_in_or_deleted_is_current(folder, count):
    paths = [put(folder, own(f"n{n}"), "Port 80.", modified=1000 + n) for n in range(count)]
    settle(folder)
    put(folder, own(paths[-1].stem), "Port 81.", modified=paths[-1].stat().st_mtime)
    assert lines(folder)[0] == f"n{count - 1} (project): Port 81."
    os.replace(put(folder, own(".incoming"), "Synced."), paths[0])
    assert lines(folder)[0] == "n0 (project): Synced."
    paths[0].unlink()
    assert project_index(folder, PROJECT, 8000).total == count - 1


def test_an_old_note_edited_in_place_moves_to_the_top(folder):
    for n in range(300):
        put(folder, own(f"n{n}"), "Old.", modified=1000 + n)
    settle(folder)
    put(folder, own("n0"), "New.")
    assert lines(folder)[0] == "n0 (project): New."


def test_what_is_derived_lies_in_the_home_and_can_be_erased_or_damaged(folder):
    put(folder, own("a"), "The gate code.")
    settle(folder)
    assert list(tree(folder.directory)) == [own("a")]
    (kept,) = folder.home.index.rglob("*.json")
    for damage in ("", "[]", '{"v": 1, "notes": [[1]]}', '{"v": 2}'):
        kept.write_text(damage)
        assert lines(folder) == ["a (project): The gate code."]
    erase_listings(folder.home)
    assert tree(folder.home.index) == {}


def test_the_overview_has_current_claims_and_skills(book, folder):
    book.save("people/Ana", "Lives in Porto.", "topic")
    book.save("people/Ana", "Lives in Lisbon.", "topic")
    book.save("release", "Tag, then push.", "skill", "When shipping")
    put(folder, "skills/release/references/flags.md", "Belongs to the skill.")
    book.save("places/Attic", "Is damp.", "topic")
    book.remove("attic", part="damp")
    assert sorted(note.line for note in overview(folder, 3000).summaries) == [
        "people/ana: Lives in Lisbon.",
        "places/attic",
        "skills/release: When shipping",
    ]


def test_notes_of_version_1_open(folder):
    shutil.copytree(ROOT / "tests" / "fixtures" / "notes-v1", folder.directory)
    assert lines(folder) == ["deploy (reference): How to ship: staging first"]
    assert checklist(read_items(folder)) == ["[x] Fix login", "[ ] Write the changelog"]
    assert read_log(folder, date(2026, 3, 1)).timeline() == [("09:30", "Shipped 1.2.")]
    assert "skills/release: When shipping" in [note.line for note in overview(folder, 3000).summaries]
    new, old = parse_topic("topics/people/ana.md", read_page(folder, "topics/people/ana.md")).claims
    assert (new.text, new.source.sessions, new.source.confidence) == ("Lives in Lisbon.", ("a1", "b2"), 0.9)
    assert (old.superseded, old.source.until, old.source.replaced_by) == (True, date(2026, 3, 1), new.id)
