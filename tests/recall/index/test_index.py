"""The index is disposable, shared, and never in a turn's way."""

import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from boundmem.disk.sqlite import index_folder, remove_index
from boundmem.errors import StorageError
from boundmem.logs.turns import TurnLog
from boundmem.recall.index.catchup import worker_is_busy
from boundmem.recall.search import search
from tests.support.recall import found, indexed, say, wait_until

FACT = "The staging database listens on port 5433"
QUESTION = "which port does the staging database listen on?"
TALKER = """
import sys
from boundmem import Memory
memory = Memory.open()
for number in range(15):
    word = f"{sys.argv[1]}x{number}"
    memory.session().capture(f"kayak {word}")
    assert memory.search(word)[0].text == f"kayak {word}"
"""


@pytest.fixture
def index_file(memory, home):
    say(memory, FACT, *(f"Filler number {number}" for number in range(200)))
    assert found(memory, QUESTION)[0] == FACT
    return index_folder(home) / "index.sqlite"


def scrambled(data):
    return data[:4096] + random.Random(1).randbytes(len(data) - 4096)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: b"not a database" * 99, lambda data: data[:9000], scrambled]
)
def test_a_damaged_index_is_built_again(memory, index_file, damage):
    index_file.write_bytes(damage(index_file.read_bytes()))
    assert found(memory, QUESTION)[0] == FACT


def test_damage_to_any_one_page_is_no_error(memory, index_file):
    data = index_file.read_bytes()
    for start in range(0, len(data), 4096):
        index_file.write_bytes(data[:start] + bytes(4096) + data[start + 4096 :])
        assert found(memory, QUESTION)[0] == FACT


def test_an_index_of_another_release_is_built_again(memory, index_file):
    with closing(sqlite3.connect(index_file)) as database:
        database.executescript("DELETE FROM words; PRAGMA user_version = 9999")
    assert found(memory, QUESTION)[0] == FACT


def test_a_live_session_outlives_the_removal_of_the_index(memory, home, index_file):
    session = memory.session()
    assert session.recall(QUESTION)
    remove_index(home)
    assert list(home.index.rglob("*sqlite*")) == []
    assert session.recall(QUESTION)


@pytest.mark.posix
def test_the_index_is_private(index_file):
    assert (index_file.stat().st_mode & 0o777, index_file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_processes_and_threads_share_the_index_and_each_turn_is_in_it_once(memory, home):
    talkers = [subprocess.Popen([sys.executable, "-c", TALKER, f"p{number}"]) for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda number: memory.search("kayak"), range(30)))
    assert [talker.wait(timeout=120) for talker in talkers] == [0, 0, 0]
    assert len(found(memory, "kayak", limit=100)) == indexed(home) == 45


def test_a_turn_is_answered_while_another_process_writes_but_never_from_erased_text(
    memory, folder, index_file
):
    say(memory, "Something new")
    (index_file.parent / "working").touch()
    with closing(sqlite3.connect(index_file, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert memory.session().recall(QUESTION)
        TurnLog(folder.home, folder.config.capture).clear()
        assert memory.session().recall(QUESTION) == []


def test_what_cannot_be_waited_for_is_indexed_in_the_background(memory, folder, home):
    say(memory, *(f"Filler number {number}" for number in range(300)), FACT)
    results = search(folder, QUESTION, patience=0.001)
    assert results.hits == [] and "catching up" in results.notices[0]
    wait_until(lambda: not worker_is_busy(home))
    assert indexed(home) == 301


def test_an_index_that_cannot_be_made_fails_a_search_and_silences_recall(memory, home):
    say(memory, FACT)
    home.index.write_text("in the way")
    with pytest.raises(StorageError, match="search index"):
        memory.search(QUESTION)
    assert memory.session().recall(QUESTION) == []
