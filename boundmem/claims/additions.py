"""Flags for a batch's author: the entries that its new ones may contradict or repeat."""

from itertools import chain
from typing import NamedTuple

from boundmem.folder.commit import Committed
from boundmem.folder.draft import readable_entries
from boundmem.store.edits import Applied
from boundmem.store.entry import STORE_FILES, Entry, Store, without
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

    stores = dict(applied.stores)
    for store, name in STORE_FILES.items():
        if store not in stores and name in committed.found:
            stores[store] = readable_entries(name, committed.found[name].content)
    found: list[Flag] = []
    for position, (target, new) in enumerate(added):
        if new not in stores[target] or len(found) >= _MOST_FLAGS:
            continue
        later = added[position:]
        held = {store: without(stores[store], (one for to, one in later if to == store)) for store in stores}
        for text, clash in clashing(new.text, [entry.text for entry in chain(*held.values())]).items():
            holders = [store for store in held if Entry(text) in held[store] and not objection(text)]
            found += [Flag(new, _VERBS[clash.relation], store, Entry(text)) for store in holders]
    return found[:_MOST_FLAGS]
