"""Flags for a batch's author: the entries that its new ones may contradict or repeat."""

from typing import NamedTuple

from boundmem.folder.commit import Committed
from boundmem.folder.draft import readable_entries
from boundmem.store.edits import Applied
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.screen import objection

_MOST_FLAGS = 10
_VERBS = {"contradicts": "contradict", "repeats": "repeat", "differs": "contradict or repeat"}


class Flag(NamedTuple):
    added: Entry
    # What the added entry may do to the other, such as "repeat".
    verb: str
    store: Store
    entry: Entry


def flags(committed: Committed[Applied]) -> list[Flag]:
    """Compare each added entry with all that the stores hold after the batch. A pair is named once."""
    applied = committed.value
    added = [(step.operation.target, step.new) for step in applied.steps if step.new and not step.old]
    if not added:
        return []

    from boundmem.language.clashes import clashing

    stores = {
        store: readable_entries(committed.found[name].content)
        for store, name in STORE_FILES.items()
        if name in committed.found
    }
    held = {store: {entry.text for entry in entries} for store, entries in (stores | applied.stores).items()}
    staying = [(target, new) for target, new in added if new.text in held[target]]
    for target, new in staying:
        held[target].discard(new.text)
    found: list[Flag] = []
    for target, new in staying:
        for text, clash in clashing(new.text, set[str]().union(*held.values())).items():
            holders = [store for store in held if text in held[store] and not objection(text)]
            found += [Flag(new, _VERBS[clash.relation], store, Entry(text)) for store in holders]
        if len(found) >= _MOST_FLAGS:
            break
        held[target].add(new.text)
    return found[:_MOST_FLAGS]
