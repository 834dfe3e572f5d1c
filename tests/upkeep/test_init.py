import shutil

import pytest

from boundmem.cli.status import status
from boundmem.errors import BoundmemError
from boundmem.folder.batches import apply_batch
from boundmem.folder.folder import Folder
from boundmem.folder.history import History
from boundmem.folder.undo import restore, undo
from boundmem.store.edits import Operation
from boundmem.upkeep.init import join
from boundmem.upkeep.notices import session_notices, stores_and_warnings
from tests.support.basics import configure, run_cli
from tests.support.devices import Device, store_text


@pytest.fixture
def used(folder):
    """A home that has worked alone."""
    texts = ["Uses zsh", "Has a cat", "Old news"]
    operations = [
        *(Operation("add", content=text) for text in texts),
        Operation("archive", old_text="Old news"),
    ]
    apply_batch(folder, "test", operations)
    folder.commit("test", "note", lambda draft: draft.put("topics/deploy.md", "Build.\nTest.\n"))
    return folder


def entries(home):
    return [entry.text for entry in Folder.open(home.root).read_stores()["memory"].entries]


def test_a_new_directory_gets_the_entries_notes_and_archive_and_no_empty_store(used, tmp_path):
    before = {name: used.read_text(name) for name in used.names()}
    done = run_cli("init", "--directory", "vault/Agént memory", cwd=tmp_path, check=True)
    moved = Folder.open()
    assert moved.directory == tmp_path / "vault/Agént memory"
    assert "Brought 2 entries and 2 other files" in done.stderr
    assert {name: moved.read_text(name) for name in moved.names()} == before
    assert session_notices(moved) == []


def test_joining_keeps_both_sides_and_respects_removals(used, tmp_path):
    other = Device(tmp_path)
    other.add("Has a cat", "Theirs")
    other.remove("Has a cat")
    other.save("topics/deploy.md", "Build.\nShip.\n")
    done = run_cli("init", "--directory", other.directory, check=True)
    assert "removed it on purpose: Has a cat" in done.stderr
    assert other.entries() == ["Theirs", "Uses zsh"]
    assert other.read("topics/deploy.md") == "Build.\nShip.\nTest.\n"
    (notice,) = session_notices(Folder.open())
    assert notice.startswith('1 entry arrived from another device or an editor: "Theirs"')


def test_what_does_not_fit_goes_to_the_archive(used, tmp_path):
    other = Device(tmp_path)
    other.add("x" * 8789)
    join(used, "test", str(other.directory))
    assert other.entries()[1:] == ["Uses zsh"]
    assert other.archived() == ["Old news", "Has a cat"]
    assert stores_and_warnings(Folder.open())[1] == []


def story(home):
    return [(revision.author, revision.summary) for revision in History(home).log]


@pytest.fixture(params=["no config", "a config", "another directory"])
def twice(request, home, tmp_path):
    """A home that has added two entries."""
    if request.param != "no config":
        more = {"directory": tmp_path / "old"} if request.param == "another directory" else {}
        configure(home.root, userCharLimit=900, **more)
    for text in ("Uses zsh", "Has a cat"):
        apply_batch(Folder.open(), "test", [Operation("add", content=text)])
    return Folder.open()


def test_it_switches_keeps_the_settings_and_the_history_stays_true(twice, home, tmp_path):
    old, limit = twice.directory / "MEMORY.md", twice.config.user_char_limit
    join(twice, "test", str(tmp_path / "new"))
    moved = Folder.open()
    assert (moved.directory, moved.config.user_char_limit) == (tmp_path / "new", limit)
    assert (entries(home), session_notices(moved)) == (["Uses zsh", "Has a cat"], [])
    assert story(home) == [*[("test", "add in memory")] * 2, ("test", "join a memory directory")]
    undo(moved, "test")
    assert entries(home) == ["Uses zsh"]
    with pytest.raises(BoundmemError, match="init --directory"):
        undo(moved, "test", 3)
    restore(moved, "test", 2)
    assert entries(home) == ["Uses zsh", "Has a cat"]
    assert old.read_text() == store_text("Uses zsh", "Has a cat")


def test_what_was_found_there_came_from_outside_and_undo_leaves_it(twice, home, tmp_path):
    other = Device(tmp_path)
    other.add("Theirs")
    join(twice, "test", str(other.directory))
    last = next(History(home).newest_first())
    assert (last.author, len(last.changes[0].added), last.changes[0].removed) == ("outside", 1, ())
    undo(Folder.open(), "test")
    assert other.entries() == ["Theirs", "Uses zsh"]


def test_a_running_process_follows_the_move(twice, home, tmp_path):
    run_cli("init", "--directory", tmp_path / "new", check=True)
    apply_batch(twice, "test", [Operation("add", content="Later")])
    assert entries(home) == ["Uses zsh", "Has a cat", "Later"]
    assert "outside" not in dict(story(home))


@pytest.mark.parametrize("looks_first", [True, False])
def test_after_config_set_a_bare_init_brings_the_entries(twice, home, tmp_path, looks_first):
    assert "boundmem init" in run_cli("config", "set", "directory", tmp_path / "new", check=True).stderr
    if looks_first:
        assert "boundmem init" in Folder.open().read_stores()["memory"].notices[0]
        assert story(home)[-1] == ("outside", "switched the memory directory")
    join(Folder.open(), "test")
    assert (entries(home), stores_and_warnings(Folder.open())[1]) == (["Uses zsh", "Has a cat"], [])
    undo(Folder.open(), "test")
    assert entries(home) == ["Uses zsh"]


def test_a_note_can_be_undone_after_the_move(used, tmp_path):
    join(used, "test", str(tmp_path / "new"))
    undo(Folder.open(), "test")
    assert not (tmp_path / "new/topics/deploy.md").exists()
    assert "outside" not in dict(story(used.home))


def test_running_it_again_does_not_bring_back_what_was_deleted_since(used, tmp_path):
    join(used, "test", str(tmp_path))
    (tmp_path / "topics/deploy.md").unlink()
    assert join(Folder.open(), "test", str(tmp_path)).files == ()


def test_after_the_config_was_edited_by_hand_it_brings_what_was_left_behind(used, home, tmp_path):
    configure(home.root, directory=tmp_path)
    run_cli("init", check=True)
    assert entries(home) == ["Uses zsh", "Has a cat"]


def test_a_sealed_folder_gets_no_plain_text_and_is_joined_once_the_key_is_there(used, home, tmp_path):
    other = Device(tmp_path)
    other.add("Theirs")
    code = other.cli("seal", "--yes", check=True).stdout.strip()
    before = other.files()
    refused = run_cli("init", "--directory", other.directory)
    assert (refused.returncode, other.files()) == (1, before)
    assert "seal --join" in refused.stderr
    run_cli("seal", "--join", code, "--yes", check=True)
    run_cli("init", check=True)
    assert other.entries() == entries(home) == ["Theirs", "Uses zsh", "Has a cat"]
    assert not any(b"zsh" in data or b"Build" in data for data in other.files().values())


def test_a_new_home_is_not_told_that_a_sealed_folder_is_empty(tmp_path):
    other = Device(tmp_path)
    other.add("Theirs")
    other.cli("seal", "--yes", check=True)
    told = run_cli("init", "--directory", other.directory, check=True).stderr
    assert "seal --join" in told
    assert "0 entries" not in told


def test_a_sealed_directory_stays_sealed_in_its_new_place(used, home, tmp_path):
    run_cli("seal", "--yes", check=True)
    run_cli("init", "--directory", tmp_path, check=True)
    assert entries(home) == ["Uses zsh", "Has a cat"]
    assert not any(
        b"zsh" in path.read_bytes() or b"Build" in path.read_bytes() for path in tmp_path.rglob("*.md")
    )


def test_a_directory_that_is_gone_is_not_created_again(used, tmp_path):
    join(used, "test", str(tmp_path / "drive"))
    shutil.rmtree(tmp_path / "drive")
    with pytest.raises(BoundmemError, match="not mounted"):
        join(Folder.open(), "test", str(tmp_path / "drive"))
    assert not (tmp_path / "drive").exists()


@pytest.mark.parametrize("path", ["", "a\nb", "\udcff", "file", "file/below", "~/.pi/agent/config/pi-memory"])
def test_a_path_that_cannot_serve_changes_nothing(used, home, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("")
    with pytest.raises(BoundmemError):
        join(used, "test", path)
    assert not home.config_file.exists()


def test_a_store_that_cannot_be_read_is_not_left_behind_in_silence(used, home, tmp_path):
    (used.directory / "USER.md").write_bytes(store_text("Café", "Tea").encode("cp1252"))
    with pytest.raises(BoundmemError, match="cp1252"):
        join(used, "test", str(tmp_path))
    assert not home.config_file.exists()


def test_status_shows_the_stores_and_their_warnings_from_one_reading(memory, monkeypatch, capsys):
    memory.apply([{"action": "add", "content": "Uses zsh"}])
    readings, read = [], Folder.read_stores
    monkeypatch.setattr(Folder, "read_stores", lambda folder: readings.append(folder) or read(folder))
    status([])
    assert (len(readings), "1 entry" in capsys.readouterr().out) == (1, True)
