"""Real processes that compete, die and run out of room."""

import errno
import os
import random
import signal
import subprocess
import sys

import portalocker
import pytest

from boundmem import Memory, StorageError
from boundmem.disk import atomic, lock
from boundmem.folder.history import History
from tests.support.basics import ROOT, configure
from tests.support.systems import posix

ADDER = """
import sys
from boundmem import Memory
memory = Memory.open(sys.argv[1])
for n in range(50):
    memory.apply([{"action": "add", "content": f"w{sys.argv[2]}-{n}"}])
"""
# Forks a writer for each line that it is sent, so that 200 of them cost one start-up.
KILLER = """
import os, signal, sys, time
from boundmem import Memory
import boundmem.folder.batches, boundmem.folder.commit, boundmem.tools.memory
for line in sys.stdin:
    home, name, delay = line.rstrip().split("\\t")
    reader, writer = os.pipe()
    if not (child := os.fork()):
        memory = Memory.open(home)
        for n in range(10_000):
            text = f"{name}-{n}"
            memory.apply([{"action": "add", "target": t, "content": text} for t in ("memory", "user")])
            os.write(writer, f"{text} ".encode())
    os.close(writer)
    done = os.read(reader, 1)
    time.sleep(float(delay))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    with open(reader, "rb") as rest:
        print((done + rest.read()).decode(), flush=True)
"""
DIES_AT_STEP = """
import sys
from boundmem import Memory
from tests.support.dying import die_at_step
die_at_step(int(sys.argv[2]), "write", "replace", "fsync")
Memory.open(sys.argv[1]).apply([{"action": "add", "target": t, "content": "new"} for t in ("memory", "user")])
"""
# The kernel refuses each write past the limit, as it does on a full disk.
OUT_OF_ROOM = """
import resource, signal, sys
from boundmem import Memory, StorageError
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
batch = [{"action": "add", "target": t, "content": "x" * 900} for t in ("memory", "user")]
try:
    Memory.open(sys.argv[1]).apply(batch)
    print("saved")
except StorageError as error:
    print(error)
"""


def both(text):
    return [{"action": "add", "target": target, "content": text} for target in ("memory", "user")]


def stores(home):
    memory = Memory.open(home)
    return [[entry.text for entry in memory.entries(target)] for target in ("memory", "user")]


def temp_files(root):
    return list(root.rglob("*tmp"))


def two_homes(root, sharing):
    shared = root / "shared"
    shared.mkdir()
    other = shared
    if sharing == "a linked directory":
        other = root / "link"
        other.symlink_to(shared)
    elif sharing == "linked files":
        other = root / "links"
        other.mkdir()
        (other / "MEMORY.md").symlink_to(shared / "MEMORY.md")
    caps = {"memoryCharLimit": 100_000, "userCharLimit": 100_000}
    first = configure(root / "a", directory=shared, **caps)
    return first, first if sharing == "one home" else configure(root / "b", directory=other, **caps)


@pytest.mark.parametrize(
    "sharing", ["one home", "one directory", posix("a linked directory"), posix("linked files")]
)
def test_8_processes_keep_400_of_400_adds(sharing, tmp_path):
    homes = two_homes(tmp_path, sharing)
    writers = [subprocess.Popen([sys.executable, "-c", ADDER, homes[n % 2], str(n)]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert sorted(stores(homes[0])[0]) == sorted(f"w{writer}-{n}" for writer in range(8) for n in range(50))


@pytest.mark.posix
def test_200_killed_writers_leave_whole_batches_and_every_acknowledged_one(tmp_path):
    homes, rng, acknowledged = two_homes(tmp_path, "one directory"), random.Random(7), set()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER], **pipes) as killer:
        for number in range(200):
            print(
                rng.choice(homes), f"k{number}", rng.random() * 0.01, sep="\t", file=killer.stdin, flush=True
            )
            acknowledged |= set(killer.stdout.readline().split())
            # Half of the time the next writer, not a reader, meets what was left.
            if number % 2:
                memory, user = stores(rng.choice(homes))
                assert memory == user
                assert acknowledged <= set(memory)
    assert len(acknowledged) >= 200
    assert stores(homes[0]) == stores(homes[1])
    assert temp_files(tmp_path) == []


@pytest.mark.posix
@pytest.mark.parametrize("next_writer", [0, 1], ids=["the same home", "another home"])
def test_a_kill_at_every_step_leaves_all_or_nothing(next_writer, tmp_path):
    outcomes = set()
    for step in range(100):
        (root := tmp_path / str(step)).mkdir()
        homes = two_homes(root, "one directory")
        Memory.open(homes[0]).apply(both("old"))
        code = subprocess.run([sys.executable, "-c", DIES_AT_STEP, homes[0], str(step)], cwd=ROOT).returncode
        Memory.open(homes[next_writer]).apply(both("later"))
        memory, user = stores(homes[0])
        assert memory == user
        assert temp_files(root) == []
        outcomes.add((code, *memory))
        if code == 0:
            break
    killed = -signal.SIGKILL
    assert outcomes == {(killed, "old", "later"), (killed, "old", "new", "later"), (0, "old", "new", "later")}


def test_recovery_leaves_a_file_that_was_edited_after_the_crash(memory, folder, monkeypatch):
    memory.apply(both("old"))
    real_replace = os.replace

    def replace_all_but_user(source, target):
        if str(target).endswith("USER.md"):
            raise PermissionError(errno.EACCES, "Permission denied")
        real_replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_all_but_user)
        with pytest.raises(StorageError, match="is finished when"):
            memory.apply(both("new"))
    (folder.directory / "USER.md").write_text("by hand")
    assert stores(folder.home.root) == [["old", "new"], ["by hand"]]


@pytest.mark.posix
@pytest.mark.parametrize("room", [0, 500, 1500, 2200])
def test_a_full_disk_changes_nothing(room, memory, home):
    memory.apply(both("old"))
    said = subprocess.check_output([sys.executable, "-c", OUT_OF_ROOM, home.root, str(room)], text=True)
    assert "free space" in said
    assert temp_files(home.root) == []
    assert stores(home.root) == [["old"], ["old"]]
    assert memory.apply(both("later")) == 2


@pytest.mark.posix
def test_a_read_only_folder_changes_nothing(memory, folder):
    memory.apply(both("old"))
    folder.directory.chmod(0o500)
    # Root ignores permissions unless it gives up the right to.
    humble = (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    )
    result = subprocess.run(
        [*humble, sys.executable, "-m", "boundmem", "add", "new"], capture_output=True, text=True
    )
    folder.directory.chmod(0o700)
    assert (result.returncode, "Permission denied" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )
    assert stores(folder.home.root) == [["old"], ["old"]]
    assert len(list(History(folder.home).newest_first())) == 1


def test_a_held_lock_times_out_with_a_clear_message_and_lets_readers_pass(memory, home, monkeypatch):
    memory.apply(both("old"))
    monkeypatch.setattr(lock, "TIMEOUT_SECONDS", 0.05)
    with portalocker.Lock(home.backups / "lock"):
        with pytest.raises(StorageError, match=r"Another boundmem process.*changed nothing"):
            memory.apply(both("new"))
        assert stores(home.root) == [["old"], ["old"]]


def test_an_outside_save_between_our_read_and_our_rename_is_kept(memory, folder, monkeypatch):
    memory.apply(both("old"))
    real_fsync, saves = os.fsync, ["old\n§\nby hand\n"]

    def fsync_while_someone_saves(descriptor):
        if saves:
            (folder.directory / "MEMORY.md").write_text(saves.pop())
        real_fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fsync_while_someone_saves)
    memory.apply(both("new"))
    assert stores(folder.home.root) == [["old", "by hand", "new"], ["old", "new"]]
    assert [revision.author for revision in History(folder.home).log] == ["python", "outside", "python"]


def test_a_power_cut_that_loses_an_adds_revision_keeps_its_entry(memory, home):
    memory.apply(both("old"))
    flushed = home.history_file.read_bytes()
    memory.apply([{"action": "add", "content": "new"}])
    home.history_file.write_bytes(flushed)
    assert stores(home.root) == [["old", "new"], ["old"]]
    last = next(History(home).newest_first())
    assert (last.author, last.number) == ("outside", 3)
    memory.undo(3)
    assert stores(home.root) == [["old"], ["old"]]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("batch", "is_flushed"),
    [
        ([{"action": "add", "content": "new"}], False),
        (both("new"), True),
        ([{"action": "replace", "old_text": "old", "content": "new"}], True),
        ([{"action": "remove", "old_text": "old"}], True),
    ],
)
def test_the_history_is_flushed_unless_one_store_only_gains(memory, home, monkeypatch, batch, is_flushed):
    memory.apply(both("old"))
    flushed = set()
    monkeypatch.setattr(atomic, "_FULL_SYNC", None)
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    memory.apply(batch)
    assert {
        path.stat().st_ino for path in (home.default_directory, home.default_directory / "MEMORY.md")
    } <= flushed
    assert (home.history_file.stat().st_ino in flushed) == is_flushed


@pytest.mark.posix
def test_after_a_kill_at_any_step_the_backup_is_the_store_before_its_latest_change(tmp_path):
    for step in range(1, 100):
        memory = Memory.open(home := tmp_path / str(step))
        for text in ("one", "two"):
            memory.apply(both(text))
        code = subprocess.run([sys.executable, "-c", DIES_AT_STEP, home, str(step)], cwd=ROOT).returncode
        *before, _ = stores(home)[0]
        assert (home / "backups/MEMORY.md.bak").read_text() == "\n§\n".join(before) + "\n"
        if code == 0:
            break
    assert step > 10


def test_a_store_that_cannot_be_flushed_takes_its_revision_back(memory, home, monkeypatch):
    memory.apply(both("old"))
    history = home.history_file.read_bytes()

    def refuse(descriptor):
        assert home.history_file.read_bytes() != history
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(atomic, "sync", refuse)
        with pytest.raises(StorageError, match="No space"):
            memory.apply([{"action": "add", "content": "new"}])
    assert stores(home.root) == [["old"], ["old"]]
    assert home.history_file.read_bytes() == history
    assert temp_files(home.root) == []
