import json

import pytest

from boundmem.errors import RefusedError
from boundmem.upkeep.importers.hermes import plan
from tests.support.basics import configure, fake_secret, run_cli
from tests.support.denied import denied, run_unprivileged
from tests.support.hermes import in_hermes


@pytest.fixture
def theirs(user_home):
    (user_home / ".hermes" / "memories").mkdir(parents=True)
    return user_home / ".hermes" / "memories"


def texts(memory, store="memory"):
    return [entry.text for entry in memory.entries(store)]


def imported(*arguments):
    done = run_cli("import", "hermes", "--yes", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.posix
def test_what_hermes_itself_saved_joins_our_entries_once_and_can_be_undone(memory):
    notes = ["# Servers\n\nStaging is in Frankfurt.", "Prefers tabs.", "住在里斯本 § 4"]
    in_hermes(
        f"""
        from tools.memory_tool import MemoryStore
        store = MemoryStore()
        store.load_from_disk()
        assert all(store.add("memory", note)["success"] for note in {notes!r})
        assert store.add("user", "Likes tea.")["success"]
        """
    )
    memory.apply([{"action": "add", "content": "Prefers tabs."}])
    assert (imported()["new"], imported()["already_here"]) == (3, 4)
    assert (texts(memory), texts(memory, "user")) == ([notes[1], notes[0], notes[2]], ["Likes tea."])
    memory.undo()
    assert (texts(memory), texts(memory, "user")) == (["Prefers tabs."], [])


def test_an_entry_with_no_room_is_archived_searchable_and_not_brought_twice(theirs, home, memory):
    configure(home.root, memoryCharLimit=24)
    (theirs / "MEMORY.md").write_text("Likes tea.\n§\nThe staging database is in Frankfurt.\n§\nLikes figs.")
    assert "for the archive" in str(imported(theirs.parent)["preview"])
    assert texts(memory) == ["Likes tea.", "Likes figs."]
    assert "Frankfurt" in run_cli("search", "staging database").stdout
    assert imported()["new"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding, theirs, folder, memory):
    (theirs / "USER.md").write_bytes("Likes chá.\r\n\r\n§\r\n\r\nTwo\r\nlines.\r\n".encode(encoding))
    plan(folder, None).apply()
    assert texts(memory, "user") == ["Likes chá.", "Two\nlines."]


def test_secrets_and_forgotten_text_stay_out_and_an_unreadable_file_is_named(theirs, memory):
    memory.apply([{"action": "add", "content": "Lives at 5 Elm Street."}])
    assert run_cli("forget", "5 Elm Street", "--yes").returncode == 0
    (theirs / "MEMORY.md").write_text(f"Lives at 5 Elm Street.\n§\nThe deploy key is {fake_secret()}")
    (theirs / "USER.md").write_bytes(b"Caf\xe9")
    report = imported()
    assert (report["new"], report["forgotten"]) == (1, 1)
    assert "USER.md is not UTF-8" in report["problems"][0]
    assert "deploy key" in texts(memory)[-1]
    assert not any(word in str(texts(memory)) for word in ("Elm", fake_secret()))


def test_a_folder_without_stores_is_refused(theirs, folder):
    with pytest.raises(RefusedError, match=r"has no MEMORY\.md or USER\.md"):
        plan(folder, None)


@pytest.mark.posix
@pytest.mark.parametrize(
    ("source", "root", "below"),
    [
        ("hermes", ".hermes", "memories"),
        ("claude-code", ".claude", "projects"),
        ("zero-mem", ".pi/agent/zero-mem", "old"),
    ],
)
def test_a_root_that_cannot_be_entered_is_named_and_not_a_path_below_it(user_home, source, root, below):
    (user_home / root / below).mkdir(parents=True)
    with denied(user_home / root):
        for path in ([], [user_home / root]):
            done = run_unprivileged("import", source, *path, "--yes")
            assert done.returncode == 1
            assert f"The folder {user_home / root} cannot be read" in done.stderr


def test_an_archive_file_that_is_not_text_does_not_stop_the_import(theirs, memory, folder):
    (folder.directory / "archive").mkdir(parents=True)
    (folder.directory / "archive" / "2024-old.md").write_bytes(b"Caf\xe9")
    (theirs / "MEMORY.md").write_text("Prefers tabs.")
    assert (imported()["new"], texts(memory)) == (1, ["Prefers tabs."])
