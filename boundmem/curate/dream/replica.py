"""This device's copy of RULES.md: the block in the global SYSTEM.md or APPEND_SYSTEM.md.

The home's block.json holds the marks of the rules last written to each file, and none of their text.
Set against the block and RULES.md, it tells four cases apart:

| in RULES.md | in the block | last written | the rule is                 |
| yes         | no           | no           | not copied yet              |
| yes         | no           | yes          | deleted by the person       |
| no          | yes          | yes          | withdrawn from RULES.md     |
| no          | yes          | no           | typed into the block        |
"""

import json
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from boundmem import places
from boundmem.curate.dream.block import edited, mark, rules_in_block, stated_in
from boundmem.errors import BoundmemError, RefusedError, StorageError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.places import Home, agent_dir
from boundmem.store.conflict import has_markers
from boundmem.store.encoding import Content
from boundmem.store.entry import Entry
from boundmem.store.format import unix_lines
from boundmem.store.screen import objection
from boundmem.store.snapshot import StoreState

Read = Callable[[Path], str | None]
MAX_PROMPT_FILE_BYTES = 200_000


@dataclass(frozen=True)
class PromptFile:
    path: Path
    text: str
    block: tuple[str, ...]
    written: frozenset[str]


@dataclass(frozen=True)
class Lag:
    """How the block differs from RULES.md, by the four cases above."""

    not_copied: tuple[Entry, ...]
    deleted: tuple[Entry, ...]
    withdrawn: tuple[str, ...]
    typed: tuple[str, ...]


@dataclass(frozen=True)
class Replica:
    files: tuple[PromptFile, ...]
    # The file that is to hold the block. With none, rules reach the prompt through the snapshot.
    destination: Path | None

    def lag(self, rules: Sequence[Entry]) -> Lag:
        stated = {found for file in self.files for found in stated_in(file.text)}
        written = {found for file in self.files for found in file.written}
        misplaced = {
            mark(rule) for file in self.files if file.path != self.destination for rule in file.block
        }
        absent = [rule for rule in rules if mark(rule.text) not in stated]
        deleted = [rule for rule in absent if mark(rule.text) in written]
        not_copied = [
            rule
            for rule in rules
            if mark(rule.text) in misplaced or (self.destination and rule in absent and rule not in deleted)
            if not objection(rule.text)
        ]
        known = {mark(rule.text) for rule in rules}
        others = {mark(rule): rule for file in self.files for rule in file.block if mark(rule) not in known}
        return Lag(
            tuple(not_copied),
            tuple(deleted),
            tuple(rule for found, rule in others.items() if found in written),
            tuple(rule for found, rule in others.items() if found not in written),
        )


def system_file() -> Path:
    return agent_dir() / "SYSTEM.md"


def append_file() -> Path:
    return agent_dir() / "APPEND_SYSTEM.md"


def record_file(home: Home) -> Path:
    return home.path(places.RULES_BLOCK)


def read_replica(folder: Folder, read: Read) -> Replica:
    """Raise if the destination is missing, unreadable or conflicted, or if markers are damaged."""
    destination = _destination(folder, read)
    record, files = _read_record(folder.home, read), []
    for path in (system_file(), append_file()):
        try:
            text = _prompt_text(read, path)
        except BoundmemError:
            if path == destination:
                raise
            continue
        if path == destination and has_markers(unix_lines(text or "")):
            raise RefusedError(f"{path} holds git conflict markers. Nothing was changed. Resolve them first.")
        if text is not None or path == destination:
            # Rules count as deleted if their block is gone, but not if the whole file is.
            written = frozenset(record.get(str(path), ()) if text is not None else ())
            files.append(PromptFile(path, text or "", tuple(rules_in_block(str(path), text or "")), written))
    return Replica(tuple(files), destination)


def write_replica(
    draft: Draft, home: Home, replica: Replica, take_out: Collection[str], put_in: Sequence[str]
) -> None:
    """Update the block and record its rules as written. The draft must have its final RULES.md."""
    rules = {mark(rule.text) for rule in draft.entries("rules")}
    wanted = {mark(rule): rule for rule in put_in}
    record = _read_record(home, draft.text)
    for path in (system_file(), append_file()):
        record.pop(str(path), None)
    for file in replica.files:
        remove, add = {mark(rule) for rule in take_out} | set(wanted), []
        if file.path == replica.destination:
            stated = stated_in(file.text)
            remove, add = remove - set(wanted), [rule for key, rule in wanted.items() if key not in stated]
        text = edited(str(file.path), file.text, remove, add)
        if text != file.text:
            draft.put(file.path, text)
        block = {mark(rule) for rule in rules_in_block(str(file.path), text)}
        if marks := (block & rules) | ((file.written - remove) & (block | rules)):
            record[str(file.path)] = sorted(marks)
    if record or draft.content(record_file(home)):
        saved = json.dumps({"v": 1, "files": record}, indent=2, sort_keys=True)
        draft.put_verbatim(record_file(home), Content(saved + "\n"))


def rules_to_carry(folder: Folder, rules: StoreState, host_prompt: str) -> StoreState:
    """Return the rules for a snapshot, without those in the host's prompt or deleted from the block."""
    if not rules.entries:
        return rules
    left_out = stated_in(host_prompt)
    with suppress(BoundmemError):
        deleted = read_replica(folder, folder.read_text).lag(rules.entries).deleted
        left_out |= {mark(rule.text) for rule in deleted}
    return rules._replace(entries=tuple(rule for rule in rules.entries if mark(rule.text) not in left_out))


def _destination(folder: Folder, read: Read) -> Path | None:
    setting = folder.config.dream.promote_to
    if setting in ("append", "snapshot"):
        return append_file() if setting == "append" else None
    # pi takes an empty file for none, so a block in it would become the whole prompt.
    if (_prompt_text(read, system_file()) or "").strip():
        return system_file()
    if setting == "system":
        raise RefusedError(
            f"{system_file()} is missing or empty, and boundmem never creates it: a partial one would "
            'replace pi\'s default prompt. Nothing was changed. Write it yourself, or set "dream.promoteTo" '
            'to "append" or "auto".'
        )
    return None


def _prompt_text(read: Read, path: Path) -> str | None:
    if os.path.islink(path) and not os.path.exists(path):
        raise StorageError(
            f"{path} is a link to {os.readlink(path)}, which is missing. Nothing was changed. "
            "Restore that file, or remove the link."
        )
    if os.path.isfile(path) and (size := os.path.getsize(path)) > MAX_PROMPT_FILE_BYTES:
        raise StorageError(
            f"{path} has {size:,} bytes, and a dream takes a prompt file of up to {MAX_PROMPT_FILE_BYTES:,}. "
            'Nothing was changed. Shorten it, or set "dream.promoteTo" to "snapshot".'
        )
    try:
        return read(path)
    except StorageError as error:
        # A second line says how `doctor` converts a store, but this file is the person's own.
        cause, _, conversion = str(error).partition("\n")
        raise StorageError(f"{cause} Save it as UTF-8 text." if conversion else cause) from None


def _read_record(home: Home, read: Read) -> dict[str, list[str]]:
    """A lost record is safe: every rule then counts as not copied, or as typed, and none as deleted."""
    with suppress(BoundmemError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        files = json.loads(read(record_file(home)) or "")["files"]
        return {path: [str(found) for found in marks] for path, marks in files.items()}
    return {}


def erase_from_block(draft: Draft, holds: Callable[[str], bool]) -> list[str]:
    """For `forget`: delete the matching rules from the block and return them. Text outside it stays."""
    gone = []
    for path in (system_file(), append_file()):
        text = draft.text(path) or ""
        if rules := [rule for rule in rules_in_block(str(path), text) if holds(rule)]:
            draft.put(path, edited(str(path), text, {mark(rule) for rule in rules}, []))
            gone += rules
    return gone
