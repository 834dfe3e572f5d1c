"""Rewriting the history as it would be had the text never been written.

Each file that ever held the text is replayed, the text is erased from each version, and the changes between
versions are described anew. The chain of digests stays valid, so `history`, `undo` and `restore` still work.
Every revision keeps its number; one with nothing left to undo is marked as forgotten.

If damage breaks a file's chain, the replay resumes at the earliest version that can be reached backwards.
A change that neither direction reaches is blanked if it holds the text; so is a damaged line.

The replay needs no lock. Under the lock it only catches up with the lines that were added meanwhile.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from boundmem.disk.atomic import read_if_present, sweep_temps, write_atomic
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.history import FORGOTTEN, OUTSIDE, Change, History, Revision, describe
from boundmem.folder.ledger import Ledger
from boundmem.folder.removals import DEVICES, Key
from boundmem.store.encoding import Content, decode, digest
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.splices import splices
from boundmem.upkeep.forget.needle import Needle


class _State(NamedTuple):
    """One version of a file, as it was and without the text."""

    digest: str | None = None
    was: Content | None = None
    clean: Content | None = None
    gone: Sequence[str] = ()
    # The rewritten change that leads to this version, if any, and the characters that the store lost.
    change: Change | None = None
    shrinkage: int = 0


class HistoryRewrite:
    def __init__(self, folder: Folder, needle: Needle) -> None:
        self._folder, self._needle = folder, needle
        self._log, self._ledger = History(folder.home).log, Ledger(folder.home)
        self._start_over()

    def _start_over(self) -> None:
        self._read = b""
        self._lines: list[bytes] = []
        self._states: dict[str, _State] = {}
        self._lacks_latest = False
        # How many revisions and damaged lines show the text, and the entries that held it.
        self.count = 0
        self.entries: set[Key] = set()

    def catch_up(self) -> None:
        """Replay the new lines. No lock is held, so a half-written last line is left out."""
        data = read_if_present(self._log.path) or b""
        self._replay_log(data[: data.rfind(b"\n") + 1])

    def _replay_log(self, data: bytes) -> None:
        if not data.startswith(self._read):
            self._start_over()
        lines = data[len(self._read) :].splitlines(keepends=True)
        self._read = data
        revisions = [self._log.decode(line) for line in lines]
        by_file = defaultdict(list)
        for change in (change for each in revisions if each for change in each.changes):
            by_file[change.file].append(change)
        rewritten = {name: self._rewritten(name, changes) for name, changes in by_file.items()}
        for line, revision in zip(lines, revisions, strict=True):
            if revision:
                self._keep(line, revision, [next(rewritten[change.file]) for change in revision.changes])
            elif self._needle.is_in(decode(line)):
                self.count += 1
            else:
                self._lines.append(line)

    def publish(self) -> None:
        """Write the new history, under the caller's lock. After a kill, recovery rebuilds the ledger."""
        if self._lacks_latest:
            # A file did not match its last change. Without the lock, a writer may have been the cause.
            self._start_over()
        self._replay_log(read_if_present(self._log.path) or b"")
        sweep_temps(self._log.path)
        data, mark = b"".join(self._lines), self._ledger.mark()
        if data != self._read:
            write_atomic(self._log.path, data)
            for name, state in self._states.items():
                self._ledger.set_known(name, state.clean)
            if mark:
                self._ledger.set_mark(mark._replace(size=len(data)))

    def _keep(self, line: bytes, revision: Revision, results: list[Change | None]) -> None:
        changes = tuple(filter(None, results))
        if changes == revision.changes:
            self._lines.append(line)
            return
        self.count += any(_shows_less(old, new) for old, new in zip(revision.changes, results, strict=True))
        summary = revision.summary
        if not any(map(_matters, changes)):
            summary = FORGOTTEN
        elif revision.author == OUTSIDE and len(changes) < len(results):
            # This summary names the files, and one of those names was erased.
            summary = "edited " + ", ".join(os.path.basename(change.file) for change in changes)
        rewritten = msgspec.structs.replace(revision, summary=summary, changes=changes)
        self._lines.append(msgspec.json.encode(rewritten) + b"\n")

    def _rewritten(self, name: str, changes: Sequence[Change]) -> Iterator[Change | None]:
        if self._needle.is_in_name(name) or self._needle.renamed(name) != name:
            self._states[name] = _State()
            return (None for _ in changes)
        if name.startswith(DEVICES) or name.endswith(".json"):
            return iter(changes)
        if name in self._states or self._may_have_held(name, changes):
            return self._replayed(name, changes)
        return iter(changes)

    def _may_have_held(self, name: str, changes: Sequence[Change]) -> bool:
        for change in changes:
            text = _spliced_text(change)
            if change.encodings or "\0" in text or self._needle.may_be_part_of(text):
                return True
        # The change that added the text may be the damaged one.
        return any(self._needle.is_in(latest) for latest in self._latest(name))

    def _replayed(self, name: str, changes: Sequence[Change]) -> Iterator[Change | None]:
        state, anchor, follows_damage = self._states.get(name, _State()), None, False
        for position, change in enumerate(changes):
            before = state if change.before else _State()
            if before.digest != change.before:
                follows_damage = True
                anchor = anchor or self._earliest_from_the_end(name, changes, position)
                if anchor[0] == position:
                    before = self._state(name, change.before, anchor[1])
            was = change.forward(before.was)
            if before.digest != change.before or digest(was) != change.after:
                follows_damage = True
                yield self._blanked(change)
                continue
            state = self._described(change, before, self._state(name, change.after, was))
            self._states[name] = state
            # After damage even an empty change stays: no earlier one leads to its version.
            is_empty = state.change and state.clean == before.clean and not follows_damage
            yield None if is_empty else state.change or change
            follows_damage = False

    def _blanked(self, change: Change) -> Change:
        """Drop the change's text if that matches. Its digests stay, so restoring it is still refused."""
        text = _spliced_text(change)
        is_bytes = "bytes" in (change.encodings or ()) and max(text) <= "\xff"
        holds = self._needle.is_in(Content(text, "bytes" if is_bytes else "utf-8"))
        return msgspec.structs.replace(change, splices=[]) if holds else change

    def _state(self, name: str, its_digest: str | None, content: Content | None) -> _State:
        return _State(its_digest, content, *self._needle.erased(name, content))

    def _described(self, change: Change, before: _State, after: _State) -> _State:
        if not before.gone and not after.gone:
            return after
        new = _shifted(change, before, after) or describe(change.file, before.clean, after.clean)
        if store := STORE_OF_FILE.get(change.file):
            gone = {*change.added, *change.removed} - {*new.added, *new.removed}
            self.entries.update((store, entry_id) for entry_id in gone)
        return after._replace(change=new, shrinkage=(change.size or 0) - (new.size or 0))

    def _earliest_from_the_end(
        self, name: str, changes: Sequence[Change], lowest: int
    ) -> tuple[int, Content | None]:
        """Return the position of the earliest change reachable backwards, and the content before it."""
        content = next((each for each in self._latest(name) if digest(each) == changes[-1].after), None)
        self._lacks_latest |= digest(content) != changes[-1].after
        position = len(changes)
        while position > lowest and digest(content) == (change := changes[position - 1]).after:
            before = change.backward(content)
            if digest(before) != change.before:
                break
            position, content = position - 1, before
        return position, content

    def _latest(self, name: str) -> Iterator[Content]:
        yield from filter(None, [self._ledger.known(name)])
        with suppress(StorageError):
            yield from filter(None, [self._folder.files.read(name).content])


def _shifted(change: Change, before: _State, after: _State) -> Change | None:
    """Describe a change without parsing the store, if it left the erased entries alone. Else None."""
    last, size = before.change, (change.size or 0) - before.shrinkage
    if not (last and last.size and size > 0 and before.gone == after.gone and before.clean and after.clean):
        return None
    lines = splices(before.clean.text, after.clean.text)
    return msgspec.structs.replace(
        change, before=last.after, after=digest(after.clean), splices=lines, size=size
    )


def _spliced_text(change: Change) -> str:
    return "".join([*(old for _, old, _ in change.splices), "\n", *(new for _, _, new in change.splices)])


def _shows_less(old: Change, new: Change | None) -> bool:
    return new is None or _lines_shown(old) != _lines_shown(new)


def _lines_shown(change: Change) -> set[str]:
    return set(_spliced_text(change).splitlines()) - {"", "§"}


def _matters(change: Change) -> bool:
    """True if the change is more than white space and delimiters."""
    went = "".join(old for _, old, _ in change.splices).replace("§", "")
    came = "".join(new for _, _, new in change.splices).replace("§", "")
    return not change.file.startswith(DEVICES) and went.split() != came.split()
