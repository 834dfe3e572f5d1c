import errno
import os
import re

import pytest

from boundmem.disk import atomic
from boundmem.disk.jsonl import JsonLines
from boundmem.disk.lock import locked
from boundmem.errors import StorageError, storage_errors


def block_renames(monkeypatch, times, pauses=(0, 0)):
    real_replace, blocks = os.replace, [PermissionError(errno.EACCES, "Access is denied")] * times

    def replace(source, target):
        if blocks:
            raise blocks.pop()
        real_replace(source, target)

    monkeypatch.setattr(atomic, "_RENAME_PAUSES", pauses)
    monkeypatch.setattr(os, "replace", replace)


def test_a_rename_that_a_scanner_blocks_is_retried(tmp_path, monkeypatch):
    block_renames(monkeypatch, 2)
    atomic.write_atomic(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.parametrize(
    ("pauses", "said"),
    [((0, 0), r"another program.* holds the file open \(.*file\).*Close it"), ((), "denied.*permissions")],
    ids=["windows", "posix"],
)
def test_a_rename_that_stays_blocked_names_the_likely_cause(tmp_path, monkeypatch, pauses, said):
    (tmp_path / "file").write_bytes(b"old")
    block_renames(monkeypatch, 3, pauses)
    with pytest.raises(StorageError, match=said), storage_errors("write"):
        atomic.write_atomic(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("command", "supported", "calls"),
    [(51, True, ["full"]), (51, False, ["full", "fsync"]), (None, True, ["fsync"])],
    ids=["macos", "macos on a network drive", "linux"],
)
def test_a_durable_write_reaches_the_drive(tmp_path, monkeypatch, command, supported, calls):
    made = []

    def full_sync(descriptor, given):
        made.append("full" if given == command else given)
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(atomic, "_FULL_SYNC", command)
    monkeypatch.setattr("fcntl.fcntl", full_sync)
    monkeypatch.setattr(os, "fsync", lambda descriptor: made.append("fsync"))
    atomic.write_atomic(tmp_path / "file", b"new")
    JsonLines(tmp_path / "log.jsonl", str).append(["new"])
    # Each of the two files, and its folder.
    assert made == calls * 4


def test_only_the_disk_layer_renames_and_syncs():
    package = os.path.dirname(os.path.dirname(atomic.__file__))
    for folder, _, names in os.walk(package):
        for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
            with open(path, encoding="utf-8") as file:
                source = file.read()
            uses = re.findall(r"os\.replace\(|os\.fsync\(|(?<!atomic)\.rename\(", source)
            assert not uses or path == atomic.__file__, path


def test_a_waiting_file_that_a_reader_holds_for_a_moment_costs_no_record(tmp_path, monkeypatch):
    log = JsonLines(tmp_path / "log.jsonl", str, tmp_path / "log.lock")
    with locked(tmp_path / "log.lock"):
        log.append(["waited"])
    real_unlink, blocks = os.unlink, [PermissionError(errno.EACCES, "Access is denied")]

    def unlink(path):
        if blocks:
            raise blocks.pop()
        real_unlink(path)

    monkeypatch.setattr(atomic, "_RENAME_PAUSES", (0,))
    monkeypatch.setattr(os, "unlink", unlink)
    log.append(["next"])
    assert (list(log), blocks) == (["waited", "next"], [])


def test_an_empty_mark_that_is_written_again_gets_a_new_time(tmp_path):
    mark = tmp_path / "mark"
    atomic.overwrite(mark, b"")
    os.utime(mark, (1_000_000, 1_000_000))
    atomic.overwrite(mark, b"")
    assert mark.stat().st_mtime > 1_000_000
