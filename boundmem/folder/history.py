"""The append-only history of a home: who changed which file, when, and how.

A change holds the lines that differ, not the file, so a revision costs what it changed. Digests of the
content before and after chain the changes of one file. An old version is reached by walking that
chain back from the latest; where a damaged line breaks it, by walking forward from the start.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec

from boundmem.disk.jsonl import JsonLines
from boundmem.errors import RefusedError
from boundmem.places import Home
from boundmem.store.encoding import Content, Encoding, digest
from boundmem.store.entry import STORE_OF_FILE, size, without
from boundmem.store.format import parse
from boundmem.store.splices import Splice, inverted, patched, splices

OUTSIDE = "outside"
# The summary of a revision that `forget` made or emptied. There is nothing in it to undo.
FORGOTTEN = "forgotten"
# The summaries of revisions that only combine existing entries, so no removal in them is deliberate.
MERGE, JOIN = "merge", "join a memory directory"
# The summary of an outside revision that is due to another `directory` in config.json, without `init`.
SWITCHED = "switched the memory directory"


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    file: str
    # Digests; None where there is no file.
    before: str | None
    after: str | None
    splices: list[Splice]
    encodings: tuple[Encoding, Encoding] | None = None
    # For a store: its size afterwards, and the ids of the entries that were added and removed.
    size: int | None = None
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def forward(self, content: Content | None) -> Content | None:
        return _spliced(content, self.splices, self.after, self.encodings[1] if self.encodings else "utf-8")

    def backward(self, content: Content | None) -> Content | None:
        encoding = self.encodings[0] if self.encodings else "utf-8"
        return _spliced(content, inverted(self.splices), self.before, encoding)


class Revision(msgspec.Struct, frozen=True, omit_defaults=True):
    v: int
    number: int
    at: datetime
    author: str
    # Never holds the text of an entry or a note, so that `forget` need not search it.
    summary: str
    changes: tuple[Change, ...]
    undoes: int | None = None
    # The hashed id of the session whose tool call made it.
    session: str | None = None

    def change_to(self, name: str) -> Change | None:
        return next((change for change in self.changes if change.file == name), None)


@dataclass(frozen=True)
class Version:
    """One file before and after one revision."""

    revision: Revision
    file: str
    before: Content | None
    after: Content | None

    @property
    def texts(self) -> tuple[str, str]:
        return self.before.text if self.before else "", self.after.text if self.after else ""


def describe(name: str, before: Content | None, after: Content | None) -> Change:
    old, new = before or Content(""), after or Content("")
    encodings = None if old.encoding == new.encoding == "utf-8" else (old.encoding, new.encoding)
    change = Change(name, digest(before), digest(after), splices(old.text, new.text), encodings)
    if name not in STORE_OF_FILE or "bytes" in (old.encoding, new.encoding):
        return change
    had, has = parse(old.text).entries, parse(new.text).entries
    added, removed = (tuple(entry.id for entry in gone) for gone in (without(has, had), without(had, has)))
    return msgspec.structs.replace(change, size=size(has), added=added, removed=removed)


class History:
    def __init__(self, home: Home) -> None:
        self.log = JsonLines(home.history_file, Revision)

    def newest_first(self, file: str | None = None) -> Iterator[Revision]:
        if file is None:
            return self.log.newest_first()
        mentions = self.log.newest_first(containing=b'"file":' + msgspec.json.encode(file))
        return (revision for revision in mentions if revision.change_to(file))

    def revision(self, number: int) -> Revision:
        for revision in self.log.newest_first(containing=f'"number":{number},'.encode()):
            if revision.number == number:
                return revision
        raise RefusedError(f"There is no revision {number!r}. `boundmem history` lists them.")

    def latest_content(self, file: str, *guesses: Content | None) -> Content | None:
        """Return the file as its last revision left it. A right guess saves replaying the history."""
        last = next(self.newest_first(file), None)
        change = last and last.change_to(file)
        if not change or change.after is None:
            return None
        for guess in guesses:
            if digest(guess) == change.after:
                return guess
        content = None
        for version in self.oldest_versions(file):
            content = version.after
        return content if digest(content) == change.after else None

    def version(self, file: str, number: int, *guesses: Content | None) -> Version | None:
        """Return the file's last version up to revision `number`, or None if it had none yet."""
        content = self.latest_content(file, *guesses)
        expected = digest(content)
        for revision in self.newest_first(file):
            change = revision.change_to(file)
            if not change or change.after != expected:
                return self._replayed(file, number)
            before = change.backward(content)
            if revision.number <= number:
                whole = (digest(before), digest(content)) == (change.before, change.after)
                return Version(revision, file, before, content) if whole else self._replayed(file, number)
            content, expected = before, change.before
        return None

    def oldest_versions(self, file: str) -> Iterator[Version]:
        """Yield every version that can be reached from the start, oldest first."""
        content: Content | None = None
        expected = None
        for revision in self.log:
            change = revision.change_to(file)
            if change and change.before in (expected, None):
                before = content if change.before else None
                content, expected = change.forward(before), change.after
                yield Version(revision, file, before, content)

    def _replayed(self, file: str, number: int) -> Version | None:
        wanted = next((revision for revision in self.newest_first(file) if revision.number <= number), None)
        if wanted is None:
            return None
        for version in self.oldest_versions(file):
            change = version.revision.change_to(file)
            if version.revision == wanted and change and digest(version.after) == change.after:
                return version
        raise RefusedError(
            f"{self.log.path} is damaged round revision {wanted.number}, so {file} cannot be rebuilt as it "
            "was then. Nothing was changed. Try another revision."
        )


def _spliced(
    content: Content | None, changes: list[Splice], result: str | None, encoding: Encoding
) -> Content | None:
    return None if result is None else Content(patched(content.text if content else "", changes), encoding)
