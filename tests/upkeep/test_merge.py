import json

import pytest

from boundmem.errors import RefusedError
from boundmem.folder.batches import apply_batch
from boundmem.folder.undo import undo
from boundmem.store.edits import Operation
from boundmem.upkeep.merge import Choices, apply_merge, plan_merge
from tests.support.basics import fake_secret
from tests.support.devices import SYNCTHING_COPY, Device, ids, store_text


@pytest.fixture
def device(tmp_path):
    device = Device(tmp_path, memoryCharLimit=60)
    device.add("Uses zsh", "Has a cat", "Likes tea")
    return device


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_copy_is_merged_into_the_file_as_that_is_saved(device, encoding, line_end):
    device.save("MEMORY.md", "# Mine\r\n\r\n" + device.read("MEMORY.md").replace("\n", "\r\n"), "utf-8-sig")
    device.save(SYNCTHING_COPY, store_text("Uses zsh", "Café").replace("\n", line_end), encoding)
    device.merge()
    merged = "\ufeff# Mine\n\n" + store_text("Uses zsh", "Has a cat", "Likes tea", "Café")
    assert device.files() == {"MEMORY.md": merged.replace("\n", "\r\n").encode()}


def test_a_vanished_entry_returns_to_its_place_and_later_changes_stay(device):
    device.save("MEMORY.md", store_text("Uses zsh", "Likes tea"))
    device.add("Later")
    device.merge()
    assert device.entries() == ["Uses zsh", "Has a cat", "Likes tea", "Later"]
    assert device.warnings() == ""


def test_a_deleted_store_is_offered_back(device):
    (device.directory / "MEMORY.md").unlink()
    device.merge()
    assert device.entries() == ["Uses zsh", "Has a cat", "Likes tea"]


def test_a_deletion_by_hand_can_be_confirmed_entry_by_entry_and_for_all_devices(device, tmp_path):
    other = Device(tmp_path / "other")
    device.send(other)
    other.notices()
    device.save("MEMORY.md", store_text("Uses zsh"))
    device.merge(drop=ids("Has a cat"))
    device.send(other)
    for each in (device, other):
        assert each.merge() is None
        assert each.entries() == ["Uses zsh", "Likes tea"]


def test_a_deletion_can_be_confirmed_in_the_default_directory_too(folder):
    apply_batch(folder, "test", [Operation("add", content="Has a cat")])
    (folder.directory / "MEMORY.md").write_text("")
    apply_merge(folder, "test", plan_merge(folder, Choices(drop=frozenset({"vanished"}))))
    assert plan_merge(folder).files == ()
    apply_batch(folder, "test", [Operation("add", content="Has a cat")])
    assert plan_merge(folder).files == ()


@pytest.mark.parametrize(
    ("keep", "left"), [(ids(), ["Uses zsh"]), (ids("Has a cat"), ["Uses zsh", "Has a cat"])]
)
def test_a_removed_entry_that_an_older_copy_brought_back_goes_again_unless_kept(device, keep, left):
    stale = device.read("MEMORY.md")
    device.remove("Has a cat")
    device.remove("Likes tea")
    device.save("MEMORY.md", stale)
    assert "2 entries that a device removed on purpose" in device.notices()
    device.merge(keep=keep)
    assert (device.entries(), device.warnings()) == (left, "")


def test_what_passes_the_cap_goes_to_the_archive_and_the_person_is_told(device):
    device.save(SYNCTHING_COPY, store_text("Far too long to fit beside the others", "Short"))
    done = device.cli("merge", "--yes")
    assert "1 entry did not fit the cap and went to the archive" in done.stderr
    assert device.entries() == ["Uses zsh", "Has a cat", "Likes tea", "Short"]
    assert device.archived() == ["Far too long to fit beside the others"]


def test_undoing_a_merge_returns_all_so_that_it_can_be_made_again(device):
    device.save("MEMORY.md", store_text("Uses zsh"))
    device.save(
        SYNCTHING_COPY, store_text("Far too long to fit beside the others, even one of them", "Short")
    )
    before, plan = device.files(), device.plan()
    device.merge(drop=ids("Has a cat"))
    undone = undo(device.folder, "test")
    undo(device.folder, "test", undo(device.folder, "test", undone.number).number)
    assert {name: data for name, data in device.files().items() if "devices/" not in name} == before
    assert device.plan() == plan


def test_a_secret_in_a_copy_is_merged_but_stays_out_of_the_prompt(device):
    device.save("USER (conflicted copy 2026-03-01 101500).md", f"Key {fake_secret()}")
    device.merge()
    assert device.entries("user") == [f"Key {fake_secret()}"]
    assert fake_secret() not in device.cli("snapshot").stdout


def test_a_doubtful_copy_is_merged_only_when_named(device):
    device.save("MEMORY 2.md", "Second")
    device.save("MEMORY-LAPTOP.md", "Third")
    assert device.merge() is None
    with pytest.raises(RefusedError, match="not a conflict copy"):
        device.merge(files=("MEMORY.md",))
    device.merge(files=("MEMORY 2.md",))
    assert device.entries()[3:] == ["Second"]
    device.merge(files=(str(device.directory / "MEMORY-LAPTOP.md"),))
    assert device.entries()[3:] == ["Second", "Third"]


@pytest.mark.posix
def test_a_copy_that_cannot_be_read_stays_and_the_others_are_merged(device):
    device.save(SYNCTHING_COPY, store_text("Café", "Tea"), "cp1252")
    device.save("MEMORY_conflict-20260301-101500.md", "Readable")
    (device.directory / "MEMORY_conflict-20260302-101500.md").symlink_to("MEMORY.md")
    done = device.cli("merge", "--yes")
    assert done.returncode == 1
    assert "doctor --fix --encoding cp1252" in done.stderr
    assert "is a link" in done.stderr
    assert device.entries()[3:] == ["Readable"]
    device.cli("doctor", "--fix", "--encoding", "cp1252")
    device.merge()
    assert device.entries()[4:] == ["Café", "Tea"]


def test_the_copy_of_a_store_that_cannot_be_read_stays(device):
    device.save("MEMORY.md", "Café", "cp1252")
    device.save(SYNCTHING_COPY, "Other")
    before = device.files()
    assert device.merge() is None
    assert "not UTF-8" in device.plan().problems[0]
    assert device.files() == before


def test_notes_and_the_archive_are_merged_and_the_rest_of_the_vault_is_left(device):
    mark = ".sync-conflict-20260301-101500-ABCDEF1.md"
    device.save("SCRATCHPAD.md", "- [ ] Call\n")
    device.save(f"SCRATCHPAD{mark}", "- [ ] Call\n- [ ] Write\n")
    device.save(f"topics/orphan{mark}", "Only the copy is left.\n")
    device.save("archive/2026-pc.md", store_text("One", "Two"))
    device.save(f"archive/2026-pc{mark}", store_text("One", "Three"))
    device.save(f"Diary{mark}", "Private")
    device.merge()
    assert device.read("SCRATCHPAD.md") == "- [ ] Call\n- [ ] Write\n"
    assert device.read("topics/orphan.md") == "Only the copy is left.\n"
    assert device.archived() == ["One", "Two", "Three"]
    assert [name for name in device.files() if mark in name] == [f"Diary{mark}"]


def test_a_merge_is_refused_if_it_is_no_longer_what_was_previewed(device):
    device.save(SYNCTHING_COPY, "Seen")
    plan = device.plan()
    device.save(SYNCTHING_COPY, "Never seen")
    with pytest.raises(RefusedError, match="changed since the preview"):
        apply_merge(device.folder, "test", plan)
    assert device.read(SYNCTHING_COPY) == "Never seen"


@pytest.mark.parametrize("choices", [{"drop": ids("Uses zsh")}, {"keep": ids("New"), "drop": ids("New")}])
def test_only_an_entry_in_question_can_be_decided_and_only_one_way(device, choices):
    device.save(SYNCTHING_COPY, "New")
    with pytest.raises(RefusedError, match="Nothing was changed"):
        device.plan(**choices)


def test_the_command_previews_and_changes_nothing_without_a_yes(device):
    device.save(SYNCTHING_COPY, "New \x1b[2J")
    before = device.files()
    refused, previewed = device.cli("merge"), device.cli("merge", "--dry-run", "--json")
    assert (refused.returncode, previewed.returncode) == (1, 0)
    assert "New \\x1b[2J" in refused.stdout
    (file,) = json.loads(previewed.stdout)["files"]
    assert (file["copies"], file["entries"][0]["outcome"]) == ([SYNCTHING_COPY], "keep")
    assert device.files() == before


def test_dropping_all_that_vanished_spares_what_a_conflict_copy_explains(device):
    device.save(SYNCTHING_COPY, store_text("Uses zsh", "Likes tea"))
    device.save("MEMORY.md", store_text("Uses zsh"))
    device.merge(drop=frozenset({"vanished"}))
    assert device.entries() == ["Uses zsh", "Likes tea"]


def test_a_change_of_spacing_that_an_older_copy_overwrote_is_not_taken_for_reformatting(device):
    stale = device.read("MEMORY.md")
    device.do("edit", old_text="a cat", content="a_cat")
    device.save("MEMORY.md", stale)
    device.merge()
    assert device.entries() == ["Uses zsh", "Has a_cat", "Likes tea"]
