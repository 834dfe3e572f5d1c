"""Tells which entries arrived from outside, and which vanished.

An entry has vanished if it was here, is not now, no device removed it on purpose, and it was not
reworded in an editor. The home keeps the ids and the last revision seen; the text comes from the history.
If that file is lost or torn, it is rebuilt and the news is repeated.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

import msgspec

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.errors import StorageError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import OUTSIDE, Change, History, Revision
from boundmem.folder.ledger import Ledger
from boundmem.folder.removals import Key, Removals, only_gathers, records_made
from boundmem.folder.undo import timeline
from boundmem.language.likeness import rewordings, words_added
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, Entry, Store, without
from boundmem.store.format import parse
from boundmem.store.merge import unformatted
from boundmem.store.screen import objection
from boundmem.store.snapshot import StoreState

_ATTEMPTS = 5
# An edit that adds more words than this is mentioned, since it could be a planted instruction.
_QUIET_EDIT_WORDS = 3
# How much of the history is searched for an entry's earlier wordings: a few thousand revisions.
_EARLIER_BYTES = 1024 * 1024
_MAX_CONTESTABLE = 100


@dataclass(frozen=True)
class Vanished:
    """Entries that vanished together, and the store before that, which gives their positions."""

    store: Store
    entries: tuple[Entry, ...]
    among: tuple[Entry, ...]


class _Seen(msgspec.Struct, kw_only=True):
    v: int = 1
    revision: int
    # Entries that have been here, and were not removed on purpose.
    held: set[Key]
    # Entries that are no news: they were here at the last session's start, or this home added them.
    familiar: set[Key]
    told_vanished: set[Key] = msgspec.field(name="told")
    # New wordings that have yet to be mentioned.
    reworded: set[Key] = set()
    # (store, our wording, the one that it replaced), for entries since reworded from outside. If another
    # device turns out to have replaced the same one, the new wording is theirs, and ours has vanished.
    contestable: list[tuple[Store, str, str]] = []


class Watch:
    """Compares the readable stores with what was seen before. Inside a commit, pass its draft."""

    def __init__(self, folder: Folder, draft: Draft | None = None) -> None:
        self._folder, self._history = folder, History(folder.home)
        self._file = folder.home.path(places.SEEN_ENTRIES)
        self._saved: bytes | None = None
        # Loaded before the stores are read, so that it cannot be ahead of them.
        seen = self._load()
        number, self.states = _in_draft(folder, draft) if draft else _at_rest(folder)
        self._stores = {store: state.entries for store, state in self.states.items() if not state.problem}
        self._removals = Removals(draft or Draft(folder.files, folder.cap))
        self._present = {(store, entry.id): entry for store, has in self._stores.items() for entry in has}
        # In a directory that nobody shares, the entries found the first time are the person's own.
        familiar = set() if folder.files.configured else set(self._present)
        self._seen = seen or _Seen(revision=0, held=set(), familiar=familiar, told_vanished=set())
        if self._stores:
            self._catch_up(number)
            self._save()

    @cached_property
    def _removed(self) -> set[Key]:
        return self._removals.among(self._present)

    def arrived(self) -> list[tuple[Store, Entry]]:
        """Return the entries that came from outside since the last session started."""
        known = self._seen.familiar | self._seen.reworded
        return [(key[0], entry) for key, entry in self._present.items() if key not in known]

    def reworded(self) -> list[tuple[Store, Entry]]:
        """Return the entries that gained more than a few words from outside since the last start."""
        return [(key[0], entry) for key, entry in self._present.items() if key in self._seen.reworded]

    def returned(self) -> list[tuple[Store, Entry]]:
        """Return the entries that are in a store although a device removed them on purpose."""
        return [(key[0], entry) for key, entry in self._present.items() if key in self._removed]

    def absent(self, *, untold: bool = False) -> set[Key]:
        """Return the ids of the vanished entries. This does not read the history."""
        keys = self._seen.held - self._present.keys() - (self._seen.told_vanished if untold else set())
        return {key for key in keys if key[0] in self._stores}

    def vanished(self, *, untold: bool = False, reach: int | None = None) -> list[Vanished]:
        """Return the vanished entries with their text, latest first, from the last `reach` revisions or all.

        An entry that was erased from the history no longer counts as vanished.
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
        seen.reworded -= seen.familiar
        seen.told_vanished = (seen.told_vanished & seen.held) | self.absent()
        self._save()

    def _worth_offering(self, store: Store, gone: Sequence[Entry]) -> tuple[Entry, ...]:
        """Leave out entries that were only reformatted, and secrets that someone deleted by hand."""
        kept = {unformatted(entry) for entry in self._stores[store] if (store, entry.id) not in self._removed}
        return tuple(entry for entry in gone if unformatted(entry) not in kept and not objection(entry.text))

    def _catch_up(self, number: int) -> None:
        seen = self._seen
        if number != seen.revision:
            # A history that was deleted starts again from 1.
            start = seen.revision if seen.revision < number else 0
            recent = takewhile(lambda revision: revision.number > start, self._history.newest_first())
            revisions = [revision for revision in recent if revision.number <= number]
            edits = self._edits(revisions)
            for revision in reversed(revisions):
                self._follow(revision)
                for store, old, new in edits.get(revision.number, ()):
                    self._follow_edit(revision, store, old, new)
            seen.revision = number
        contested = self._removals.by_other_devices({(store, base) for store, _, base in seen.contestable})
        seen.held |= {(store, ours) for store, ours, base in seen.contestable if (store, base) in contested}
        undecided = [
            (store, ours, base) for store, ours, base in seen.contestable if (store, base) not in contested
        ]
        seen.contestable = undecided[-_MAX_CONTESTABLE:]
        seen.reworded &= self._present.keys()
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
            # Nothing syncs the default directory, so if as many entries came as went, the person reworded.
            reworded = not self._folder.files.configured and len(came) >= len(went)
            seen.held -= {key for key in went if key[1] in moved or reworded}
            return
        seen.familiar |= came
        seen.familiar -= went
        seen.held.update(records_made(revision)[1])
        if went and not only_gathers(self._history, revision):
            seen.held -= went

    def _edits(self, revisions: Sequence[Revision]) -> dict[int, list[tuple[Store, Entry, Entry]]]:
        """Find the entries that outside revisions reworded, in one pass over the history."""
        outside = (revision for revision in revisions if revision.author == OUTSIDE)
        wanted = {each.number for each in outside if any(c.added and c.removed for c in each.changes)}
        edits: dict[int, list[tuple[Store, Entry, Entry]]] = {}
        oldest = min(wanted, default=0)
        for revision, versions in timeline(self._folder) if wanted else ():
            for version in versions if revision.number in wanted else ():
                if store := STORE_OF_FILE.get(version.file):
                    had, has = (parse(text).entries for text in version.texts)
                    pairs = rewordings(without(had, has), without(has, had))
                    edits.setdefault(revision.number, []).extend((store, *pair) for pair in pairs)
            if revision.number <= oldest:
                break
        return edits

    def _follow_edit(self, revision: Revision, store: Store, old: Entry, new: Entry) -> None:
        seen, old_key, new_key = self._seen, (store, old.id), (store, new.id)
        # No rewording if another device recorded the change, or if a stale copy brought back an old wording.
        if self._removals.among([old_key, new_key]):
            return
        if any(new.id in change.removed for _, change in self._earlier_changes(revision, new_key)):
            return
        seen.held.discard(old_key)
        if old_key in seen.familiar and words_added(old, new) <= _QUIET_EDIT_WORDS:
            seen.familiar.add(new_key)
        elif old_key in seen.familiar or old_key in seen.reworded:
            seen.reworded.add(new_key)
        for author, change in islice(self._earlier_changes(revision, old_key), 1):
            if author != OUTSIDE:
                seen.contestable += [(store, old.id, base) for base in change.removed]

    def _earlier_changes(self, revision: Revision, key: Key) -> Iterator[tuple[str, Change]]:
        """Yield the recent changes that added or removed the entry, with their authors, newest first."""
        for earlier in self._history.log.newest_first(containing=key[1].encode(), reach=_EARLIER_BYTES):
            change = earlier.change_to(STORE_FILES[key[0]]) if earlier.number < revision.number else None
            if change and key[1] in (*change.added, *change.removed):
                yield earlier.author, change

    def _load(self) -> _Seen | None:
        with suppress(OSError, ValueError):
            self._saved = read_if_present(self._file)
            return msgspec.json.decode(self._saved or b"", type=_Seen)
        return None

    def _save(self) -> None:
        data = msgspec.json.encode(self._seen, order="deterministic")
        if self._seen.revision and data != self._saved:
            with suppress(OSError):
                write_atomic(self._file, data, durable=False)
                self._saved = data


def _at_rest(folder: Folder) -> tuple[int, dict[Store, StoreState]]:
    """Return the last revision and the stores as it left them; no stores if writers keep interfering."""
    ledger = Ledger(folder.home)
    for _ in range(_ATTEMPTS):
        with suppress(OSError):
            mark, states = ledger.settled_mark(), folder.read_stores()
            if mark and mark == ledger.settled_mark():
                return mark.number, states
    return 0, {}


def _in_draft(folder: Folder, draft: Draft) -> tuple[int, dict[Store, StoreState]]:
    states = {}
    for store, name in STORE_FILES.items():
        with suppress(StorageError):
            states[store] = StoreState(store, draft.cap(store), parse(draft.text(name) or "").entries)
    return next((revision.number for revision in History(folder.home).newest_first()), 0), states


def _earlier_states(folder: Folder, reach: int | None) -> Iterator[tuple[Store, Sequence[str], str]]:
    """Yield (store, ids, the text that holds them) for the entries that each change removed and added."""
    for revision, versions in islice(timeline(folder), reach):
        for version in versions:
            if (store := STORE_OF_FILE.get(version.file)) and (change := revision.change_to(version.file)):
                yield store, change.removed, version.texts[0]
                yield store, change.added, version.texts[1]
