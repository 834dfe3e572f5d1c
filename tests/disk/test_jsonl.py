import subprocess
import sys
from itertools import count

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundmem.disk import jsonl
from boundmem.disk.jsonl import Cursor, Erased, JsonLines
from boundmem.disk.lock import LockedError, is_held, locked
from tests.support.basics import ROOT
from tests.support.systems import posix


class Note(msgspec.Struct, frozen=True):
    id: str


def log_in(folder):
    return JsonLines(folder / "log.jsonl", Note, folder / "log.lock", key=lambda note: note.id)


def notes(*ids):
    return [Note(id) for id in ids]


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "_APPEND_WAIT_SECONDS", 0)
    return log_in(tmp_path)


def test_records_read_the_same_from_both_ends_past_torn_and_long_lines(tmp_path):
    log = JsonLines(tmp_path / "log.jsonl", str)
    records = [f"{n}" * (n * 997 % 90_000 + 1) for n in range(40)]
    log.append(records[:20])
    with log.path.open("ab") as file:
        file.write(b'"torn')
    assert log.append(records[20:]) == log.size()
    assert list(log) == list(log.newest_first())[::-1] == records
    assert list(log.newest_first(containing=b"3939")) == [records[39]]
    assert list(log.newest_first(reach=100_000)) == records[:-2:-1]


def test_records_that_wait_for_the_lock_are_read_erased_and_moved_in(log, tmp_path, monkeypatch):
    monkeypatch.setattr("boundmem.disk.lock.TIMEOUT_SECONDS", 0)
    log.append(notes("one"))
    with locked(tmp_path / "log.lock"):
        log.append(notes("two", "secret"))
        log.append(notes("three"))
        assert list(log) == list(log.newest_first())[::-1] == notes("one", "two", "secret", "three")
        assert len(log.erase(lambda line: b"secret" in line, dry_run=True)) == 1
        with pytest.raises(LockedError):
            log.erase(lambda line: b"secret" in line)
    assert len(log.erase(lambda line: b"secret" in line)) == 1
    assert list(log) == notes("one", "two", "three")
    assert list((tmp_path / "log.waiting").iterdir()) == []


def test_long_work_does_not_hold_the_lock(log, tmp_path, monkeypatch):
    log.append(notes("one", "two"))
    held, decode = [], log.decode
    log.erase(lambda line: held.append(is_held(tmp_path / "log.lock")) or b"one" in line)
    monkeypatch.setattr(
        log, "decode", lambda line: held.append(is_held(tmp_path / "log.lock")) or decode(line)
    )
    log.compact()
    assert len(held) > 4 and not any(held)


@pytest.mark.parametrize(
    ("meanwhile", "left"),
    [
        (lambda log: log.append(notes("new")), ["one", "two", "new"]),
        (lambda log: log.erase(lambda line: b"one" in line), ["two"]),
        # Windows replaces no file that is open.
        posix(lambda log: log.rewrite(notes("a", "b", "c")), ["a", "b", "c"]),
    ],
)
def test_compacting_neither_loses_nor_brings_back_what_changed_meanwhile(
    log, tmp_path, monkeypatch, meanwhile, left
):
    log.append(notes("one", "two"))
    stage = jsonl.stage
    monkeypatch.setattr(jsonl, "stage", lambda *given: [stage(*given), meanwhile(log_in(tmp_path))][0])
    log.compact()
    assert list(log) == notes(*left)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.jsonl", "log.lock"]


@pytest.mark.posix
def test_erasing_looks_again_when_the_log_was_compacted_under_it(log, tmp_path):
    log.append(notes("old", "bad", "new"))
    log.erase(lambda line: b"old" in line)
    calls = count()
    log.erase(lambda line: (not next(calls) and log_in(tmp_path).compact()) or b"bad" in line)
    assert list(log) == notes("new")


def test_a_line_that_is_still_being_written_is_not_skipped(log):
    log.path.write_bytes(b'{"id":"one"}\n{"id":')
    with log.follow(Cursor()) as news, log.path.open("ab", buffering=0) as file:
        _, cursor = next(news.changes)
        assert list(news.changes) == []
        file.write(b'"two"}\n')
    with log.follow(cursor) as news:
        assert [note for note, _ in news.changes] == notes("two")


@pytest.mark.posix
@pytest.mark.parametrize("step", range(5))
def test_a_kill_while_waiting_records_are_moved_in_loses_and_doubles_nothing(log, tmp_path, step):
    with locked(tmp_path / "log.lock"):
        log.append(notes("one"))
        log.append(notes("two"))
    script = (
        "import pathlib, sys\n"
        "from boundmem.disk.jsonl import JsonLines\n"
        "from tests.support.dying import die_at_step\n"
        "folder = pathlib.Path(sys.argv[1])\n"
        f"die_at_step({step}, 'write', 'unlink')\n"
        "JsonLines(folder / 'log.jsonl', dict, folder / 'log.lock').append([{'id': 'lost'}])"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT).returncode
    assert list(log) == notes("one", "two")
    log.append(notes("three"))
    assert list(log) == notes("one", "two", "three")


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["add", "add", "first", "last", "tear", "compact", "follow"]), max_size=25))
def test_a_follower_keeps_a_true_copy_and_starts_again_only_after_compacting(tmp_path_factory, steps):
    log, model = log_in(tmp_path_factory.mktemp("log")), []
    log.rewrite([])
    copy, cursor, compacted = [], Cursor(), False
    for number, step in enumerate([*steps, "follow"]):
        if step == "add":
            model.append(Note(f"<{number}>"))
            log.append(model[-1:], durable=False)
        elif step in ("first", "last") and model:
            gone = model.pop(0 if step == "first" else -1).id.encode()
            assert len(log.erase(lambda line, gone=gone: gone in line)) == 1
        elif step == "tear":
            with log.path.open("ab") as file:
                file.write(b'{"id":"to')
        elif step == "compact":
            log.compact()
            compacted = True
        elif step == "follow":
            with log.follow(cursor) as news:
                if news.restarted:
                    assert compacted
                    copy, cursor = [], Cursor()
                for change, cursor in news.changes:  # noqa: B007
                    is_erased = isinstance(change, Erased)
                    copy = (
                        [note for note in copy if note.id not in change.ids] if is_erased else [*copy, change]
                    )
            assert copy == list(log) == model
            compacted = False
