"""Nothing is dropped, and nothing waits without end, behind a process that holds a lock and never goes on."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from boundmem import Memory, places
from boundmem.config import CaptureConfig
from boundmem.disk.lock import is_held, locked
from boundmem.errors import StorageError
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.identity import Identity
from boundmem.logs.turns import TurnLog
from boundmem.recall.search import search
from tests.support.basics import run_cli
from tests.support.model import ScriptedModel


def prompt(cwd, text):
    return json.dumps({"session_id": "one", "cwd": str(cwd), "prompt": text})


def test_a_turn_is_kept_while_every_lock_is_held(home, tmp_path):
    home.root.mkdir(parents=True)
    home.config_file.write_text(json.dumps({"capture": {"maxTurns": 10}}))
    memory = Memory.open(home.root)
    with ExitStack() as held:
        for lock in {place.lock for place in places.PLACES if (place.lock or "").startswith("logs/")}:
            held.enter_context(locked(home.root / lock))
        run_cli("hook", "UserPromptSubmit", stdin=prompt(tmp_path, "My name is Ana. I drink oolong."))
        memory.session(cwd=tmp_path, id="two").capture("The oolong is in the red tin.")
        assert [turn.session for turn in TurnLog(home, CaptureConfig())] == ["one", "two"]
        assert Identity(home).names() == {"user": "Ana"}
        assert len(Due(home).turns("two")) == 1
    assert len(memory.search("oolong")) == 2


@pytest.mark.posix
def test_a_turn_that_a_full_disk_refuses_is_said_to_be_unsaved(home, tmp_path):
    import resource

    done = subprocess.run(
        [sys.executable, "-m", "boundmem", "hook", "UserPromptSubmit"],
        input=prompt(tmp_path, "I drink oolong."),
        text=True,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert "The turn was not saved" in done.stdout
    assert "was lost" not in done.stdout


def test_a_search_does_not_wait_again_for_a_writer_that_makes_no_progress(folder, memory, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, timeout, **more: connect(path, timeout=0.05, **more))
    monkeypatch.setattr("boundmem.recall.search.catch_up_later", lambda *_: None)
    session = memory.session()
    session.capture("I drink green tea.")
    assert len(memory.search("tea")) == 1
    session.capture("And black tea.")
    with closing(connect(folder.home.path(places.SEARCH_INDEX) / "index.sqlite")) as stopped:
        stopped.execute("BEGIN IMMEDIATE")
        results = search(folder, "tea")
        assert len(results.hits) == 1 and results.notices
        TurnLog(folder.home, folder.config.capture).erase(lambda text: "green" in text)
        with pytest.raises(StorageError, match="may be stopped"):
            memory.search("tea")
    assert [hit.text for hit in memory.search("tea")] == ["And black tea."]


def test_two_workers_at_most_wait_for_a_model_and_no_turn_is_passed_over(home, monkeypatch):
    answering, workers, popen = threading.Event(), [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: workers.append(popen(*a, **k)) or workers[-1])
    steps = [lambda _: answering.wait(60) and json.dumps({"summary": ["Talked."]})] * 20
    with ScriptedModel(*steps) as model:
        home.root.mkdir(parents=True)
        home.config_file.write_text(json.dumps({"model": {"baseUrl": model.url, "name": "m"}}))
        for number in range(12):
            with Memory.open(home.root).session() as session:
                session.capture(f"Message {number}")
            # Let each worker get as far as it can.
            while home.path(places.NEXT_WORKER).exists() or not model.requests:
                answering.wait(0.01)
        try:
            assert len(workers) == 2 and is_held(home.lock(places.NEXT_WORKER))
            assert Due(home).count() == 12
        finally:
            answering.set()
            assert [worker.wait(60) for worker in workers] == [0] * len(workers)
    assert Due(home).count() == 0
    assert len(model.requests) == 12
