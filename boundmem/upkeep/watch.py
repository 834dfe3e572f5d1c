"""What this home has had in its stores, to tell what arrived from outside and what vanished.

An entry has vanished if it was here, is not now, and no device removed it on purpose. The home keeps
ids and the number of the last revision that it has looked at, so a look costs what happened since;
the text comes from the history. Lost or torn, that file is rebuilt, and the news is told once more.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.errors import StorageError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import OUTSIDE, History, Revision
from boundmem.folder.ledger import Ledger
from boundmem.folder.removals import Key, Removals, only_gathers, records_made
from boundmem.folder.undo import timeline
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, Entry, Store
from boundmem.store.format import parse
from boundmem.store.merge import unformatted
from boundmem.store.screen import objection

Stores = Mapping[Store, Sequence[Entry]]
_ATTEMPTS = 5


@dataclass(frozen=True)
class Vanished:
    """Entries that went together, and the store as it was before, which says where they belong."""

    store: Store
    entries: tuple[Entry, ...]
    among: tuple[Entry, ...]


@dataclass
class _Seen:
    revision: int = 0
    # What has been here, and was not removed on purpose.
    held: set[Key] = field(default_factory=set)
    # What is no news: it was here at the last session's start, or this home added it.
    familiar: set[Key] = field(default_factory=set)
    told_vanished: set[Key] = field(default_factory=set)


class Watch:
    """One look at the stores that can be read: through the draft of a commit, or else without a lock."""

    def __init__(self, folder: Folder, draft: Draft | None = None) -> None:
        self._folder, self._history = folder, History(folder.home)
        self._file = folder.home.path(places.SEEN_ENTRIES)
        self._saved: bytes | None = None
        # First, so that it cannot be ahead of the stores.
        seen = self._load()
        number, self._stores = _in_draft(folder, draft) if draft else _at_rest(folder)
        self._removals = Removals(draft or Draft(folder.files, folder.cap))
        self._present = {(store, entry.id): entry for store, has in self._stores.items() for entry in has}
        # In a directory that nobody shares, what the first look finds is the person's own.
        self._seen = seen or _Seen(familiar=set() if folder.files.configured else set(self._present))
        if self._stores:
            self._catch_up(number)
            self._save()

    @cached_property
    def _removed(self) -> set[Key]:
        return self._removals.among(self._present)

    def arrived(self) -> list[tuple[Store, Entry]]:
        """From outside, since the last session started."""
        known = self._seen.familiar
        return [(key[0], entry) for key, entry in self._present.items() if key not in known]

    def returned(self) -> list[tuple[Store, Entry]]:
        """In a store, although a device removed them on purpose."""
        return [(key[0], entry) for key, entry in self._present.items() if key in self._removed]

    def absent(self, *, untold: bool = False) -> set[Key]:
        """The ids of what has vanished, which cost no look at the history."""
        keys = self._seen.held - self._present.keys() - (self._seen.told_vanished if untold else set())
        return {key for key in keys if key[0] in self._stores}

    def vanished(self, *, untold: bool = False, reach: int | None = None) -> list[Vanished]:
        """With their text, from the last `reach` revisions or else from all, latest first.

        What has been erased from the history is given up.
        """
        wanted, found = self.absent(untold=untold), []
        states = _earlier_states(self._folder, reach)
        while wanted and (state := next(states, None)):
            store, ids, text = state
            if keys := wanted & {(store, entry_id) for entry_id in ids}:
                among = parse(text).entries
                gone = self._worth_offering(store, [each for each in among if (store, each.id) in keys])
                found += [Vanished(store, gone, among)] if gone else []
                wanted -= keys
                self._seen.held -= keys - {(store, entry.id) for entry in gone}
        if reach is None:
            self._seen.held -= wanted
        self._save()
        return found

    def mark_told(self) -> None:
        seen = self._seen
        seen.familiar = {key for key in seen.familiar if key[0] not in self._stores} | set(self._present)
        seen.told_vanished = (seen.told_vanished & seen.held) | self.absent()
        self._save()

    def pass_over(self) -> None:
        """The revisions since this look were made in another directory, and say nothing about ours."""
        self._seen.revision = _last_number(self._history)
        self._save()

    def _worth_offering(self, store: Store, gone: Sequence[Entry]) -> tuple[Entry, ...]:
        """Not what an editor has only reformatted, and not a secret that someone deleted by hand."""
        kept = {unformatted(entry) for entry in self._stores[store] if (store, entry.id) not in self._removed}
        return tuple(entry for entry in gone if unformatted(entry) not in kept and not objection(entry.text))

    def _catch_up(self, number: int) -> None:
        seen = self._seen
        if number != seen.revision:
            # A history that was deleted starts again from 1.
            start = seen.revision if seen.revision < number else 0
            recent = takewhile(lambda revision: revision.number > start, self._history.newest_first())
            for revision in reversed([revision for revision in recent if revision.number <= number]):
                self._follow(revision)
            seen.revision = number
        absent = seen.held - self._present.keys()
        seen.held = (absent - self._removals.among(absent)) | self._present.keys()
        seen.told_vanished -= self._present.keys()

    def _follow(self, revision: Revision) -> None:
        seen = self._seen
        changes = [
            (STORE_OF_FILE[each.file], each) for each in revision.changes if each.file in STORE_OF_FILE
        ]
        came = {(store, entry_id) for store, change in changes for entry_id in change.added}
        went = {(store, entry_id) for store, change in changes for entry_id in change.removed}
        seen.held |= came
        seen.told_vanished -= came
        if revision.author == OUTSIDE:
            gone_ids = {entry_id for _, entry_id in went}
            moves = {key for key in came if key[1] in gone_ids}
            moved = {entry_id for _, entry_id in moves - self._removals.among(moves)}
            # Nothing syncs the default directory, so as many coming as going is the person's own rewording.
            reworded = not self._folder.files.configured and len(came) >= len(went)
            seen.held -= {key for key in went if key[1] in moved or reworded}
            return
        seen.familiar |= came
        seen.familiar -= went
        seen.held.update(records_made(revision)[1])
        if went and not only_gathers(self._history, revision):
            seen.held -= went

    def _load(self) -> _Seen | None:
        try:
            self._saved = read_if_present(self._file)
            saved = json.loads(self._saved or b"")
            return _Seen(
                int(saved["revision"]), *(_keys(saved[name]) for name in ("held", "familiar", "told"))
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def _save(self) -> None:
        seen = self._seen
        sets = {"held": seen.held, "familiar": seen.familiar, "told": seen.told_vanished}
        listed = {name: sorted(keys) for name, keys in sets.items()}
        data = json.dumps({"v": 1, "revision": seen.revision, **listed}).encode()
        if seen.revision and data != self._saved:
            with suppress(OSError):
                write_atomic(self._file, data, durable=False)
                self._saved = data


def _at_rest(folder: Folder) -> tuple[int, Stores]:
    """The stores and the revision that left them so. Among busy writers: none, rather than wrong ones."""
    ledger = Ledger(folder.home)
    for _ in range(_ATTEMPTS):
        with suppress(OSError):
            mark, states = ledger.settled_mark(), folder.read_stores()
            if mark and mark == ledger.settled_mark():
                return mark.number, {
                    store: each.entries for store, each in states.items() if not each.problem
                }
    return 0, {}


def _in_draft(folder: Folder, draft: Draft) -> tuple[int, Stores]:
    stores = {}
    for store, name in STORE_FILES.items():
        with suppress(StorageError):
            stores[store] = parse(draft.text(name) or "").entries
    return _last_number(History(folder.home)), stores


def _last_number(history: History) -> int:
    return next((revision.number for revision in history.newest_first()), 0)


def _earlier_states(folder: Folder, reach: int | None) -> Iterator[tuple[Store, Sequence[str], str]]:
    """For each change to a store: the ids that it removed or added, with the text that holds those."""
    for revision, versions in islice(timeline(folder), reach):
        for version in versions:
            if (store := STORE_OF_FILE.get(version.file)) and (change := revision.change_to(version.file)):
                yield store, change.removed, version.texts[0]
                yield store, change.added, version.texts[1]


def _keys(pairs: Iterable[tuple[Store, str]]) -> set[Key]:
    return {(store, str(entry_id)) for store, entry_id in pairs if store in STORE_FILES}
