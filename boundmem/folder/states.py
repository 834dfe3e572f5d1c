"""Turns a read of a store's file into its entries, what blocks writes to it, and warnings."""

from contextlib import suppress

from boundmem.errors import StorageError
from boundmem.folder.files import Files, Found
from boundmem.folder.ledger import Ledger
from boundmem.store.conflict import conflict_problem
from boundmem.store.entry import STORE_FILES, Store
from boundmem.store.format import parse
from boundmem.store.snapshot import StoreState, counted


def store_state(files: Files, store: Store, cap: int, seen: Found | StorageError) -> StoreState:
    name = STORE_FILES[store]
    try:
        if isinstance(seen, StorageError):
            raise seen
        document = parse(seen.text(name) or "")
    except StorageError as error:
        return StoreState(store, cap, problem=str(error))
    notices = list(seen.notices)
    if document.lone_list:
        notices.append(
            f"{name} is a list with no § delimiter, so it counts as one entry. "
            "Split it with: boundmem doctor --fix"
        )
    if not document.entries:
        with suppress(OSError):
            notices += _emptied_from_outside(files, store, cap)
    problem = conflict_problem(name) if document.conflicted else None
    return StoreState(store, cap, document.entries, problem, tuple(notices))


def _emptied_from_outside(files: Files, store: Store, cap: int) -> list[str]:
    home, name = files.home, STORE_FILES[store]
    # A store that never changed has no backup, and then the history need not be searched.
    if not Ledger(home).backup_file(name).exists():
        return []

    from boundmem.folder.draft import Draft
    from boundmem.folder.history import OUTSIDE, SWITCHED, History
    from boundmem.folder.removals import Removals

    last = next(History(home).newest_first(name), None)
    change = last and last.change_to(name)
    if not (last and change and change.removed and last.author == OUTSIDE):
        return []
    if last.summary == SWITCHED:
        return [f"{name} is empty in {files.directory}. Bring your entries along with: boundmem init"]
    on_purpose = Removals(Draft(files, lambda _: cap))
    if all((store, entry_id) in on_purpose for entry_id in change.removed):
        return []
    return [
        f"{name} was {'emptied' if change.after else 'deleted'} from outside, "
        f"with {counted(len(change.removed))}. "
        f"Bring it back with: boundmem undo {last.number} "
        f"(or all stores: boundmem restore {last.number - 1})"
    ]
