"""Flags for a batch's author: the entries that its new ones may contradict or repeat."""

from contextlib import suppress
from typing import NamedTuple

from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.store.edits import Applied
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.format import parse
from boundmem.store.screen import objection

_MOST_FLAGS = 10
_VERBS = {"contradicts": "contradict", "repeats": "repeat", "differs": "contradict or repeat"}


class Flag(NamedTuple):
    added: Entry
    # What the added entry may do to the other, such as "repeat".
    verb: str
    store: Store
    entry: Entry


def flags(folder: Folder, applied: Applied) -> list[Flag]:
    """Compare each added entry with all that the stores hold after the batch. A pair is named once."""
    added = [(step.operation.target, step.new) for step in applied.steps if step.new and not step.old]
    if not added:
        return []

    from boundmem.language.clashes import clashing

    stores = dict(applied.stores)
    for store, name in STORE_FILES.items():
        if store not in stores:
            with suppress(StorageError):
                stores[store] = parse(folder.files.read(name).text(name) or "").entries
    found: list[Flag] = []
    for position, (target, new) in enumerate(added):
        if new not in stores[target] or len(found) >= _MOST_FLAGS:
            continue
        later = set(added[position:])
        held = [(store, entry) for store in stores for entry in stores[store] if (store, entry) not in later]
        for text, clash in clashing(new.text, [entry.text for _, entry in held]).items():
            verb = _VERBS[clash.relation]
            found += [Flag(new, verb, *one) for one in held if one[1].text == text and not objection(text)]
    return found[:_MOST_FLAGS]
