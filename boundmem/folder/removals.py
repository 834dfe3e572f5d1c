"""Which entries were removed on purpose. From a store alone, a deletion and a stale copy look the same.

Each device appends to its own `devices/<device>.md`: ids, never text. A line holds a count that goes
up each time the entry is removed or added again, so the highest count on any device is the latest
act, and no clock is trusted. Odd means removed. Lines may be read in any order and any number of times.

A record that is late, lost or unreadable errs towards keeping the entry.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from boundmem.errors import BoundmemError
from boundmem.folder.draft import Draft
from boundmem.folder.files import Files
from boundmem.folder.history import JOIN, MERGE, History, Revision
from boundmem.folder.journal import Heading
from boundmem.store.admission import admit
from boundmem.store.edits import Step
from boundmem.store.encoding import Content, encoding_problem
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, Store, without

# An entry's id in one store.
Key = tuple[Store, str]
DEVICES = "devices/"

_HEAD = (
    "---\nv: 1\n---\n\n"
    "The ids of the entries that one device removed on purpose, for `boundmem merge`. Do not edit.\n\n"
)
_LINE = re.compile(r"\b(memory|user|rules) ([0-9a-f]{8}) (?:removed|added) ([0-9]{1,9})\b")
# At this many lines the older half is dropped, so that a write costs the same after years.
_MAX_LINES = 4000
# A few hundred revisions.
_RECENT_BYTES = 128 * 1024


class Removals:
    """The records of all devices, read through a draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._texts: dict[str, str] = {}
        with suppress(BoundmemError):
            for name in draft.files.names(DEVICES):
                with suppress(BoundmemError):
                    self._texts[name] = (draft.content(name) or Content("")).text

    def __contains__(self, key: Key) -> bool:
        return bool(self.among([key]))

    def among(self, keys: Iterable[Key]) -> set[Key]:
        """Return the keys whose latest record is a removal."""
        return {key for key, count in self._counts(keys).items() if count % 2}

    def by_other_devices(self, keys: Collection[Key]) -> set[Key]:
        """Return the keys that another device has a record of."""
        if not (keys and self._texts):
            return set()
        own = f"{DEVICES}{self._draft.device}.md"
        texts = (text for name, text in self._texts.items() if name != own)
        holding = (text for text in texts if any(entry_id in text for _, entry_id in keys))
        return {key for text in holding for match in _LINE.finditer(text) if (key := _key(match)) in keys}

    def record(self, removed: Iterable[Key] = (), added: Iterable[Key] = ()) -> None:
        """Append records. An add always raises the count, to outrank a removal that has yet to sync."""
        lines = [_line(key, count + 1) for key, count in self._counts(removed).items() if count % 2 == 0]
        lines += [_line(key, (count | 1) + 1) for key, count in self._counts(added).items()]
        if lines:
            name = f"{DEVICES}{self._draft.device}.md"
            text = (self._draft.content(name) or Content("")).text
            if not text.strip() or text.count("\n") > _MAX_LINES:
                text = _HEAD + "".join(self._worth_keeping(name, text))
            self._texts[name] = text.removesuffix("\n") + "\n" + "".join(lines)
            self._draft.put_verbatim(name, Content(self._texts[name]))

    def _counts(self, keys: Iterable[Key]) -> dict[Key, int]:
        counts = dict.fromkeys(keys, 0)
        ids = {entry_id for _, entry_id in counts}
        for text in self._texts.values():
            # Most entries were never removed, and ruling that out is far quicker than parsing.
            if any(each in text for each in ids) if len(ids) < 8 else not ids.isdisjoint(text.split()):
                for match in _LINE.finditer(text):
                    if match[2] in ids and (key := _key(match)) in counts:
                        counts[key] = max(counts[key], int(match[3]))
        return counts

    def _worth_keeping(self, name: str, text: str) -> Iterator[str]:
        """Yield the newer half of the lines, and each older one that may outrank another device's record."""
        others = (other for each, other in self._texts.items() if each != name)
        elsewhere = {_key(match) for other in others for match in _LINE.finditer(other)}
        matches = list(_LINE.finditer(text))
        for position, match in enumerate(matches, _MAX_LINES // 2 - len(matches)):
            if position >= 0 or _key(match) in elsewhere:
                yield f"- {match[0]}\n"


def is_shared(files: Files) -> bool:
    return files.configured or os.path.isdir(files.path(DEVICES))


def record_removals(draft: Draft, heading: Heading) -> None:
    """Record the entries that the draft removes or adds again, if the directory is shared."""
    if heading.summary in (MERGE, JOIN) or not is_shared(draft.files):
        return
    history = History(draft.files.home)
    undone = history.revision(heading.undoes) if heading.undoes else None
    if undone and only_gathers(history, undone):
        added, removed = records_made(undone)
    else:
        removed, came = _removed_and_added(draft)
        added = _added_again(Removals(draft), history, came) if came else []
    # A lost record only means that a merge may offer the entry back, so it must not fail the write.
    with suppress(BoundmemError):
        if removed or added:
            Removals(draft).record(removed, added)


def revoke_removals(draft: Draft, steps: Iterable[Step]) -> None:
    """Revoke the removal of an entry that is added while still in the store: it is meant to stay."""
    repeats = (step.operation for step in steps if step.operation.action == "add" and not step.new)
    if keys := [(operation.target, admit(operation.content).id) for operation in repeats]:
        removals = Removals(draft)
        with suppress(BoundmemError):
            removals.record(added=sorted(removals.among(keys)))


def only_gathers(history: History, revision: Revision) -> bool:
    """True for a merge or a join, and for an undo or redo of one."""
    with suppress(BoundmemError):
        while revision.undoes:
            revision = history.revision(revision.undoes)
    return revision.summary in (MERGE, JOIN)


def _removed_and_added(draft: Draft) -> tuple[list[Key], list[Key]]:
    went: list[Key] = []
    came: list[Key] = []
    for store, (before, after) in draft.changed_stores().items():
        name = STORE_FILES[store]
        # Converting an encoding, or undoing that, only makes entries readable or unreadable.
        if not any(
            each and encoding_problem(name, each) for each in (draft.found[name].content, draft.content(name))
        ):
            went += [(store, entry.id) for entry in without(before, after)]
            came += [(store, entry.id) for entry in without(after, before)]
    return went, came


def _added_again(removals: Removals, history: History, came: list[Key]) -> list[Key]:
    """Return the keys that were removed before. A recent outside removal counts: its record may sync late."""
    removed_outside = {
        (STORE_OF_FILE[change.file], entry_id)
        for revision in history.log.newest_first(containing=b'"author":"outside"', reach=_RECENT_BYTES)
        for change in revision.changes
        for entry_id in change.removed
    }
    return sorted(removed_outside.intersection(came) | removals.among(came))


def records_made(revision: Revision) -> tuple[list[Key], list[Key]]:
    """Return the keys that the revision newly recorded as removed, and as added."""
    pieces = [
        splice for change in revision.changes if change.file.startswith(DEVICES) for splice in change.splices
    ]
    earlier = {match[0] for _, old, _ in pieces for match in _LINE.finditer(old)}
    made = [match for _, _, new in pieces for match in _LINE.finditer(new) if match[0] not in earlier]
    return (
        [_key(match) for match in made if "removed" in match[0]],
        [_key(match) for match in made if "added" in match[0]],
    )


def _key(match: re.Match[str]) -> Key:
    return STORE_OF_FILE[f"{match[1].upper()}.md"], match[2]


def _line(key: Key, count: int) -> str:
    return f"- {key[0]} {key[1]} {'removed' if count % 2 else 'added'} {count}\n"
