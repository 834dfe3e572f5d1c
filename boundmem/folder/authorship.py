"""Who added each entry and when, and how large the stores were, as the history tells it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from boundmem.folder.history import History
from boundmem.places import Home
from boundmem.store.entry import STORE_OF_FILE, Store


@dataclass(frozen=True)
class Origin:
    author: str
    at: datetime


def origins(home: Home, wanted: Collection[tuple[Store, str]]) -> dict[tuple[Store, str], Origin]:
    """Return who last added each (store, entry id), and when, newest first. An undo does not count."""
    missing, found = set(wanted), {}
    ids = {entry_id for _, entry_id in missing}
    hint = ids.pop().encode() if len(ids) == 1 else b'"added"'
    for revision in History(home).log.newest_first(containing=hint) if missing else ():
        for change in () if revision.undoes else revision.changes:
            for key in missing.intersection((STORE_OF_FILE[change.file], added) for added in change.added):
                found[key] = Origin(revision.author, revision.at)
                missing.remove(key)
        if not missing:
            break
    return found


def sizes(home: Home, revisions: int) -> dict[Store, list[tuple[datetime, int]]]:
    """Return each store's size after each of the latest revisions, oldest first."""
    series: dict[Store, list[tuple[datetime, int]]] = {}
    for revision in reversed(list(islice(History(home).log.newest_first(containing=b'"size"'), revisions))):
        for change in revision.changes:
            if change.size is not None:
                series.setdefault(STORE_OF_FILE[change.file], []).append((revision.at, change.size))
    return series
