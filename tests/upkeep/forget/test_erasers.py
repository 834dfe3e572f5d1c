import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from boundmem import Memory, places
from boundmem.disk.sqlite import index_folder
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.removals import Removals
from boundmem.folder.undo import undo
from boundmem.recall.index.tables import Index
from boundmem.store.entry import Entry
from tests.support.basics import configure, run_cli
from tests.support.sealed import (
    add,
    contents,
    device,
    forget,
    holders,
    put,
    seal,
    texts,
    was_killed,
)  # fmt: skip
from tests.support.used import use_everything


@pytest.mark.parametrize("sealed", [False, True])
def test_after_every_feature_a_byte_search_finds_nothing(user_home, home, tmp_path, sealed):
    memory = use_everything(home, tmp_path, "Quokka")
    folder = Folder.open(home.root)
    if sealed:
        seal(folder)
    held_in = {name.split("/")[0] for name in holders("quokka", home.root)}
    assert held_in >= {"backups", "index", "logs", "sessions", "stages"}
    assert holders("quokka", home.logs / "checkpoints")
    result = run_cli("forget", "qUOKKA", "--yes")
    assert result.returncode == 0, result.stderr
    assert holders("quokka", user_home, folder.directory) == []
    assert not any("quokka" in (folder.read_text(name) or "").lower() for name in folder.names())
    assert memory.search("quokka") == []
    assert memory.search("wombat")
    assert texts(folder) == ["Wombat stays."]
    assert run_cli("history", "--limit", 0).returncode == 0


def test_it_shows_what_will_go_and_asks(folder):
    add(folder, "A quokka\nbit me.", "One.")
    before = contents(folder.directory), folder.home.history_file.read_bytes()
    result = run_cli("forget", "-", stdin="quokka\n")
    assert result.returncode == 1
    assert "MEMORY.md: A quokka bit me." in result.stdout
    assert all(word in result.stderr for word in ("other devices", "sync provider", "--yes"))
    report = json.loads(run_cli("forget", "quokka", "--dry-run", "--json").stdout)
    assert (report["erased"], list(report["places"])) == (False, ["stores, rules and notes", "history"])
    assert (contents(folder.directory), folder.home.history_file.read_bytes()) == before


def test_other_devices_learn_of_a_removal_on_purpose(tmp_path):
    folder = device(tmp_path, "laptop")
    add(folder, "One.", "Quokka here.", "Quokka vanished.")
    (folder.directory / "MEMORY.md").write_text("One.\n§\nQuokka here.\n")
    (folder.directory / "MEMORY 2.md").write_text("Two.\n§\nQuokka copied.\n")
    forget(folder, "quokka")
    phone = device(tmp_path, "phone")
    removals = Removals(Draft(phone.files, phone.cap))
    every = ["One.", "Two.", "Quokka here.", "Quokka vanished.", "Quokka copied."]
    assert [text for text in every if ("memory", Entry(text).id) in removals] == every[2:]
    assert folder.read_text("MEMORY 2.md") == "Two.\n"


def test_a_note_goes_whole_if_its_name_holds_the_text(folder):
    (folder.directory / "skills/quokka-farm").mkdir(parents=True)
    (folder.directory / "skills/quokka-farm/SKILL.md").write_text("Feed them.\n")
    put(folder, "skills/quokka-farm/SKILL.md", "Feed them daily.\n")
    forget(folder, "Quokka Farm")
    assert holders("quokka", folder.home.root) == holders("feed them", folder.home.root) == []
    assert list((folder.directory / "skills").iterdir()) == []


def test_a_note_with_nothing_else_in_it_goes(folder):
    put(folder, "topics/pets.md", "---\nv: 1\n---\n# Pets\n\nA quokka.\n")
    forget(folder, "quokka")
    assert folder.names() == []


def test_files_that_are_not_ours_are_named_and_left_alone(tmp_path, user_home):
    folder = device(tmp_path, "laptop")
    add(folder, "A quokka.")
    theirs = [
        user_home / ".pi/agent/SYSTEM.md",
        folder.directory / "Diary.md",
        folder.directory / ".stversions/a.md",
    ]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("My quokka.\n")
    assert forget(folder, "quokka").left == list(map(str, theirs))
    assert {path.read_text() for path in theirs} == {"My quokka.\n"}


@pytest.mark.parametrize("sealed", [False, True])
def test_the_directory_that_init_left_behind_is_erased_too(folder, tmp_path, sealed):
    add(folder, "A quokka.", "One.")
    if sealed:
        seal(folder)
    assert run_cli("init", "--directory", tmp_path / "vault").returncode == 0
    forget(Folder.open(), "quokka")
    assert texts(folder) == ["One."]


def test_what_a_sealed_folder_does_not_trust_is_erased_too(tmp_path):
    folder = device(tmp_path, "laptop")
    add(folder, "A quokka.", "One.")
    seal(folder)
    store = folder.directory / "MEMORY.md"
    store.write_text(store.read_text() + "Quokka set aside.\n")
    seal(folder, "discard")
    store.write_text(store.read_text() + "Quokka by hand.\nKept by hand.\n")
    (folder.directory / "USER.md").write_text("Plain quokka.\n§\nPlain rest.\n")
    forget(folder, "quokka")
    assert holders("quokka", tmp_path) == []
    assert (texts(folder), "Kept by hand." in store.read_text()) == (["One."], True)
    assert (folder.directory / "USER.md").read_text() == "Plain rest.\n"


@pytest.mark.parametrize("fault", ["no key", "placeholder", "unmounted"])
def test_a_place_out_of_reach_is_reported_and_the_others_are_erased(tmp_path, home, fault):
    folder = Folder.open(configure(home.root, directory=tmp_path / "vault"))
    add(folder, "A quokka.")
    if fault == "no key":
        seal(device(tmp_path, "phone"))
    elif fault == "placeholder":
        (folder.directory / "MEMORY.md").rename(folder.directory / ".MEMORY.md.icloud")
    else:
        shutil.rmtree(folder.directory)
    result = run_cli("forget", "quokka", "--yes")
    assert (result.returncode, "Not reached" in result.stderr) == (1, True)
    assert holders("quokka", home.root) == []


@pytest.mark.posix
def test_a_kill_at_any_step_loses_nothing_else_and_a_second_run_finishes(tmp_path, monkeypatch):
    for step in range(100):
        folder = device(tmp_path, f"home{step}", f"vault{step}")
        monkeypatch.setenv("BOUNDMEM_HOME", str(folder.home.root))
        add(folder, "A quokka.", "One.")
        put(folder, "topics/a.md", "Quokka.\nRest.\n")
        add(folder, "Two.")
        with Memory.open().session() as session:
            session.capture("My quokka.")
        if not was_killed(step, "forget", "quokka", "--yes"):
            break
        assert texts(folder)[-2:] == ["One.", "Two."]
        forget(folder, "quokka")
        assert holders("quokka", folder.home.root, folder.directory) == []
        undo(folder, "test")
        assert (texts(folder), folder.read_text("topics/a.md")) == (["One."], "Rest.\n")
    assert 5 < step < 99


def test_the_index_loses_the_text_and_is_not_built_again(memory, folder, monkeypatch):
    session = memory.session()
    for number in range(300):
        session.capture(f"The {'quokkas' if number == 150 else 'wombat'} dug hole {number}.")
    put(folder, "topics/a.md", "The quokkas sleep.\n\nThe numbat wakes.\n")
    assert sum("quokka" in hit.text for hit in memory.search("quokka")) == 2
    added, add_passages = [], Index.add
    monkeypatch.setattr(Index, "add", lambda *given: (added.extend(given[1]), add_passages(*given)))
    forget(folder, "quokkas")
    assert (holders("quokka", folder.home.root), added) == ([], [])
    assert [len(memory.search(word, 1000)) for word in ("quokka", "numbat")] == [0, 1]
    assert memory.search("hole 151")[0].text == "The wombat dug hole 151."
    assert [passage.text for passage in added] == ["The numbat wakes."]


@pytest.mark.posix
@pytest.mark.parametrize("statement", ["BEGIN IMMEDIATE", "BEGIN"], ids=["a writer", "a reader"])
def test_an_index_that_a_stopped_process_holds_is_deleted(memory, folder, monkeypatch, statement):
    monkeypatch.setattr("boundmem.disk.sqlite._PURGE_WAIT_SECONDS", 0.01)
    memory.session().capture("My quokka.")
    assert memory.search("quokka")
    with closing(sqlite3.connect(index_folder(folder.home) / "index.sqlite")) as stopped:
        stopped.execute(statement).execute("SELECT * FROM passages").fetchall()
        assert forget(folder, "quokka").problems == []
        assert holders("quokka", folder.home.root) == []


def test_an_index_that_a_killed_process_moved_aside_goes(folder):
    (aside := folder.home.path(places.REMOVED_INDEXES, "0")).mkdir(parents=True)
    (aside / "index.sqlite").write_text("quokka")
    forget(folder, "quokka")
    assert not aside.exists()
