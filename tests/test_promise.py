"""The whole product against a simple model, under a failing disk and a jumping clock.

What was acknowledged and not forgotten can be found. What was forgotten is in no file.
For a long run: BOUNDMEM_TEST_RUNS=300 pytest tests/test_promise.py
"""

import io
import itertools
import os
import shutil
import tempfile
import threading
from contextlib import redirect_stderr, redirect_stdout, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import time_machine
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from boundmem import BoundmemError, Memory
from boundmem.cli import main
from boundmem.folder.folder import Folder
from boundmem.folder.history import History
from tests.support.basics import configure
from tests.support.failing import failing_disk
from tests.support.sealed import holders

SESSIONS = ("ab4417cd", "ef9023ab", "cd7751ef")
PICKS = st.integers(0, 1000)
# Short, past what a prompt shows of a note, and past what is kept of a tool's output.
LENGTHS = st.sampled_from([0, 0, 30, 300])
FAULTS = st.just(range(0)) | st.builds(
    lambda first, count: range(first, first + count),
    st.integers(0, 12) | st.integers(0, 60),
    st.sampled_from([1, 10**6]),
)


class Said(NamedTuple):
    """A text that begins and ends with a word that no other text has."""

    first: str
    last: str
    text: str


class Promise(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        (self.root / "app").mkdir()
        self.numbers = itertools.count()
        self.said, self.exports, self.forgotten = [], [], set()
        # The texts that must be found, by their first word.
        self.kept = set()
        self.travel = time_machine.travel(timedelta(0))
        self.clock, self.ahead = self.travel.start(), timedelta(0)
        self.environment = mock.patch.dict(os.environ)
        self.environment.start()

    @initialize(configured=st.booleans(), retention=st.booleans(), pages=st.booleans())
    def set_up(self, configured, retention, pages):
        self.configured, self.retention, self.pages = configured, retention, pages
        self.move_in()

    def teardown(self):
        try:
            for word in self.kept:
                self.assert_found(word)
        finally:
            self.travel.stop()
            self.environment.stop()
            shutil.rmtree(self.root, ignore_errors=True)

    @rule(length=LENGTHS, target_store=st.sampled_from(["memory", "user"]), fault=FAULTS)
    def add(self, length, target_store, fault):
        said = self.new_text(length)
        self.attempt(fault, said, lambda: self.run("add", said.text, "--target", target_store))

    @precondition(lambda self: self.said)
    @rule(pick=PICKS, action=st.sampled_from(["archive", "remove"]), fault=FAULTS)
    def take_out(self, pick, action, fault):
        said = self.said[pick % len(self.said)]
        if any(said.first in entry.text for entry in self.memory.entries()):
            self.attempt(fault, None, lambda: self.run(action, said.first))
            if action == "remove":
                self.kept.discard(said.first)

    @rule(
        length=LENGTHS,
        kind=st.sampled_from(["project", "topic", "skill", "daily", "scratchpad"]),
        session=st.sampled_from(SESSIONS),
        fault=FAULTS,
    )
    def note(self, length, kind, session, fault):
        said = self.new_text(min(length, 30))
        name = {"project": "p", "skill": "s"}.get(kind, "")
        name = f"{name}{next(self.numbers)}" if name else "things" * (kind == "topic")
        arguments = {"action": "add", "type": kind, "name": name, "content": said.text}
        self.attempt(fault, said, lambda: self.session(session).call("memory_note", arguments)["success"])

    @rule(
        length=LENGTHS,
        form=st.sampled_from(["user", "assistant", "summary", "output", "argument"]),
        session=st.sampled_from(SESSIONS),
        fault=FAULTS,
    )
    def capture(self, length, form, session, fault):
        said = self.new_text(length)
        details = {
            "output": {"text": said.text, "role": "tool", "speaker": "Bash"},
            "argument": {"text": "ok", "role": "tool", "speaker": "Bash", "argument": said.text},
        }.get(form, {"text": said.text, "role": form})
        self.attempt(fault, said, lambda: self.session(session).capture(**details, ref=session) is None)

    @rule(fault=FAULTS)
    def state_a_fact_in_two_sessions(self, fault):
        first, _, _ = self.new_text(0)
        self.said[-1] = said = Said(first, first, f"I prefer {first} for long walks.")
        for session in SESSIONS[:2]:
            self.attempt(fault, said, lambda name=session: self.session(name).capture(said.text) is None)
            self.attempt(fault, None, lambda name=session: self.session(name).close())

    @rule(session=st.sampled_from([None, *SESSIONS]), fault=FAULTS)
    def start_and_close_a_session(self, session, fault):
        self.attempt(fault, None, lambda: self.session(session or f"s{next(self.numbers)}").close())

    @precondition(lambda self: self.said)
    @rule(pick=PICKS, session=st.sampled_from(SESSIONS), fault=FAULTS)
    def recall_and_compact(self, pick, session, fault):
        question = f"What is {self.said[pick % len(self.said)].first} far from?"
        self.attempt(fault, None, lambda: self.session(session).context(question))
        self.attempt(fault, None, lambda: self.session(session).compact())

    @rule(length=LENGTHS, name=st.sampled_from(["MEMORY.md", "topics/hand.md", "topics/a\u3000b.md"]))
    def add_by_hand(self, length, name):
        said, path = self.new_text(length), self.folder.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n§\n{said.text}\n" if name == "MEMORY.md" else f"\n{said.text}\n")
        self.kept.add(said.first)

    @rule(days=st.sampled_from([0, 3650, -3650]))
    def set_the_clock(self, days):
        self.clock.shift(timedelta(days=days) - self.ahead)
        self.ahead = timedelta(days=days)

    @precondition(lambda self: self.said)
    @rule(pick=PICKS, part=st.sampled_from(Said._fields), fault=FAULTS)
    def forget(self, pick, part, fault):
        said = self.said[pick % len(self.said)]
        self.kept.discard(said.first)
        if not self.attempt(fault, None, lambda: self.run("forget", getattr(said, part), "--yes")):
            assert self.run("forget", getattr(said, part), "--yes"), self.output
        self.forgotten |= {said.first, said.last} if part == "text" else {getattr(said, part)}

    @rule(length=LENGTHS, fault=FAULTS)
    def delete_a_session(self, length, fault):
        said, name = self.new_text(length), f"gone{next(self.numbers)}"
        with self.session(name) as session:
            session.capture(said.text)
        self.start_and_close_a_session(None, range(0))
        self.assert_found(said.first)
        if not self.attempt(fault, None, lambda: self.run("sessions", "delete", name, "--yes")):
            assert self.run("sessions", "delete", name, "--yes"), self.output
        self.forgotten |= {said.first, said.last}

    @rule(part=st.sampled_from(["4417", "ef9023ab", "project"]))
    def forget_an_id(self, part):
        text = self.session(SESSIONS[0]).project[-6:] if part == "project" else part
        assert self.run("forget", text, "--yes"), self.output

    @rule(pick=PICKS, fault=FAULTS)
    def undo(self, pick, fault):
        if revisions := list(History(self.folder.home).log):
            revision = revisions[-1 - pick % len(revisions)]
            self.attempt(fault, None, lambda: self.run("undo", str(revision.number)))
            changed = " ".join(new for change in revision.changes for _, _, new in change.splices)
            self.kept = {word for word in self.kept if word not in changed}

    @rule(fault=FAULTS)
    def export(self, fault):
        path = self.root / f"export-{next(self.numbers)}"
        if self.attempt(fault, None, lambda: self.run("export", str(path))):
            self.exports.append(path)

    @precondition(lambda self: self.exports)
    @rule(pick=PICKS, fault=FAULTS)
    def import_an_earlier_export(self, pick, fault):
        path = self.exports[pick % len(self.exports)]
        self.attempt(fault, None, lambda: self.run("import", "export", str(path), "--yes"))

    @rule(fault=FAULTS)
    def move_to_a_new_home(self, fault):
        self.export(range(0))
        # A new home cannot know which turns a wrong clock stamped, so it would skip them as old.
        self.retention = False
        self.move_in()
        arguments = ("import", "export", str(self.exports[-1]), "--yes")
        if not self.attempt(fault, None, lambda: self.run(*arguments)):
            assert self.run(*arguments), self.output

    @rule()
    def delete_the_index(self):
        shutil.rmtree(self.folder.home.index, ignore_errors=True)

    @precondition(lambda self: self.kept)
    @rule(pick=PICKS)
    def search(self, pick):
        self.assert_found(sorted(self.kept)[pick % len(self.kept)])

    @invariant()
    def what_was_forgotten_is_in_no_file(self):
        for word in self.forgotten:
            assert holders(word, self.device) == [], word

    def assert_found(self, word):
        entries = [*self.memory.entries("memory"), *self.memory.entries("user")]
        found = [entry.text for entry in entries] + [repr(hit) for hit in self.memory.search(word, 20)]
        assert any(word in text for text in found), word

    def move_in(self):
        self.device = self.root / f"device-{next(self.numbers)}"
        config = {"memoryCharLimit": 100_000, "userCharLimit": 100_000, "capture": {"sync": self.pages}}
        if self.configured:
            config["directory"] = self.device / "vault"
            config["directory"].mkdir(parents=True)
        if self.retention:
            config["capture"]["maxAgeDays"] = 90
        os.environ["BOUNDMEM_HOME"] = str(configure(self.device / "home", **config))
        self.memory, self.folder = Memory.open(), Folder.open()

    def new_text(self, length):
        letters = "".join("bcdfghjkmn"[int(digit)] for digit in f"{next(self.numbers):03}")
        first, last = f"zq{letters}ka", f"zq{letters}ko"
        self.said.append(Said(first, last, f"{first} is {'very far ' * length}from {last}"))
        return self.said[-1]

    def session(self, name):
        return self.memory.session(cwd=self.root / "app", id=name)

    def run(self, *arguments):
        output = io.StringIO()
        # An import would leave a process behind that indexes while the files are checked.
        with (
            redirect_stdout(output),
            redirect_stderr(output),
            mock.patch("subprocess.Popen", side_effect=OSError),
        ):
            code = main(list(arguments))
        self.output = output.getvalue()
        return code == 0

    def attempt(self, fault, said, act):
        """Whether it was acknowledged. Without a fault, saving a text must be."""
        threads, is_done = set(threading.enumerate()), False
        with failing_disk(fault):
            with suppress(BoundmemError):
                is_done = act()
            for thread in set(threading.enumerate()) - threads:
                thread.join()
        if said:
            assert is_done or fault, self.output
            self.kept.update([said.first] if is_done else [])
        return is_done


TestPromise = Promise.TestCase
TestPromise.settings = settings(
    max_examples=int(os.environ.get("BOUNDMEM_TEST_RUNS", "12")),
    stateful_step_count=30,
    # Shrinking a run takes minutes, and its 30 steps are few enough to read.
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
