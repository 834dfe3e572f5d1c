"""What the index covers, and that it follows every change."""

import os
import time

import pytest

from boundmem import Memory
from boundmem.folder.folder import Folder
from boundmem.logs.turns import TurnLog
from boundmem.recall.maintenance import index_status
from boundmem.recall.search import search
from tests.support.basics import configure, fake_secret
from tests.support.recall import found, say, write_note


def test_a_store_hit_carries_the_id_that_the_tool_takes(memory):
    memory.apply(
        [{"action": "add", "target": "user", "content": text} for text in ("Likes kayaks.", "Likes tea.")]
    )
    [hit] = memory.search("kayak")
    memory.apply([{"action": "remove", "target": hit.kind, "id": hit.id}])
    assert found(memory, "kayak") == []


def test_an_archived_entry_is_still_found(memory):
    text = "The old printer needs a parallel cable. " * 30 + "Really."
    memory.apply([{"action": "add", "content": text}])
    assert memory.search("printer")[0].kind == "memory"
    memory.apply([{"action": "archive", "old_text": "printer"}])
    [hit] = memory.search("printer")
    assert (hit.kind, hit.id, hit.text) == ("archive", None, text)


def test_a_note_is_followed_as_it_is_written_edited_and_deleted(memory, folder):
    assert found(memory, "kayak") == []
    path = write_note(folder, "topics/boats.md", "The kayak is red.")
    assert memory.search("kayak")[0].ref == "topics/boats.md"
    path.write_text("The canoe is red.")
    assert (found(memory, "kayak"), found(memory, "canoe")) == ([], ["The canoe is red."])
    path.unlink()
    assert found(memory, "canoe") == []


def test_a_note_is_found_by_its_name_description_and_headings_but_not_its_markup(memory, folder):
    text = "---\ntype: project\ntags:\n  - boats\ndescription: Harbour rules\n---\n"
    text += "# Fees\n\nTen euros. <!-- provenance -->\n"
    write_note(folder, "topics/mooring.md", text)
    for query in ("mooring", "harbour", "fees", "#boats"):
        assert found(memory, query) == ["Harbour rules\n# Fees\n\nTen euros."]
    assert found(memory, "description type provenance") == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_note_as_windows_saves_it_reads_the_same(memory, folder, encoding):
    write_note(folder, "boats.md", "").write_bytes("# Boats\r\n\r\nThe kayak is grün.\r\n".encode(encoding))
    assert found(memory, "kayak") == ["# Boats\n\nThe kayak is grün."]


def test_a_superseded_claim_ranks_last_and_is_never_given_unasked(memory, folder):
    text = "## Stable facts\n- Ana lives in Porto.\n## Superseded\n- Ana lives in Lisbon.\n"
    session = memory.session().start()
    write_note(folder, "topics/ana.md", text)
    assert ["Porto" in text for text in found(memory, "Ana lives")] == [True, False]
    assert "Lisbon" not in session.context("Does Ana live in Lisbon?")


@pytest.mark.parametrize(
    "name",
    [
        "devices/laptop.md",
        "MEMORY.sync-conflict-20260301-101500-ABCDEF1.md",
        "topics/a (conflicted copy 2026-03-01 101500).md",
        "MEMORY 2.md",
        "USER (1).md",
        "SEALED-BY-BOUNDMEM.md",
        ".obsidian/x.md",
        "picture.txt",
    ],
)
def test_what_is_no_note_is_not_searched(memory, folder, name):
    write_note(folder, name, "A kayak.")
    assert found(memory, "kayak") == []


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:Not searched")
def test_files_that_cannot_be_read_are_passed_over_and_reported(memory, folder):
    write_note(folder, "good.md", "A kayak.")
    write_note(folder, "bad.md", "").write_bytes(b"A kayak \xff\xa7\xfe.")
    os.mkfifo(folder.directory / "pipe.md")
    (folder.directory / "loop").symlink_to(folder.directory)
    assert found(memory, "kayak") == ["A kayak."]
    bad, pipe = index_status(folder).notices
    assert "bad.md is not UTF-8" in bad and "pipe.md is a FIFO" in pipe


def test_in_a_configured_directory_the_persons_other_files_are_not_read(home, tmp_path):
    memory = Memory.open(configure(home.root, directory=tmp_path))
    for name in ("Diary.md", "journal/today.md", "topics/boats.md", "SCRATCHPAD.md"):
        write_note(Folder.open(), name, "A kayak.")
    assert {hit.ref for hit in memory.search("kayak")} == {"topics/boats.md", "SCRATCHPAD.md"}


def test_screened_text_is_in_no_hit_and_not_in_the_index(memory, folder, home):
    secret = fake_secret()
    write_note(folder, "MEMORY.md", f"The kayak key is {secret}")
    write_note(folder, "boats.md", f"The kayak key is {secret} \u202e\n{'═' * 46}")
    assert found(memory, "kayak") == ["The kayak key is [redacted] \n[frame]"]
    assert not any(secret[4:].encode() in path.read_bytes() for path in home.index.rglob("*.sqlite*"))


def test_a_project_sees_its_own_turns_and_notes_and_the_global_ones(memory, folder, tmp_path):
    for name in ("shop", "blog"):
        (tmp_path / name).mkdir()
        project = say(memory, f"kayak said in {name}", cwd=tmp_path / name).project
        write_note(folder, f"projects/{project}/note.md", f"kayak noted in {name}")
    write_note(folder, "topics/boats.md", "kayak for all")
    inside = {hit.text for hit in search(folder, "kayak", project=project).hits}
    assert inside == {"kayak said in blog", "kayak noted in blog", "kayak for all"}
    assert len(found(memory, "kayak")) == 5


def test_cleared_turns_leave_the_results(memory, folder):
    write_note(folder, "boats.md", "A kayak note.")
    say(memory, "The kayak is red")
    assert len(found(memory, "kayak")) == 2
    TurnLog(folder.home, folder.config.capture).clear()
    say(memory, "The kayak is blue")
    assert set(found(memory, "kayak")) == {"The kayak is blue", "A kayak note."}


def test_turns_that_retention_drops_leave_the_results(home):
    memory = Memory.open(configure(home.root, capture={"maxTurns": 3}))
    for number in range(12):
        say(memory, f"kayak {number}")
        kept = {f"kayak {n}" for n in range(max(number - 2, 0), number + 1)}
        assert set(found(memory, "kayak", limit=20)) == kept


def test_an_observation_is_found_until_it_expires(memory, monkeypatch):
    memory.observe("regime", "BTC", "Funding is volatile")
    assert [hit.kind for hit in memory.search("volatile funding")] == ["observation"]
    later = time.time() + 4 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert found(memory, "volatile funding") == []
