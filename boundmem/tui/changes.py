"""The person's changes to the stores, written one by one or staged into a batch.

The stores may change between the key press and the write. An edit of an entry that has since changed or
gone is therefore added beside what is there now, so that neither text is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from boundmem.folder.batches import edit_draft, require_room
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.edits import Operation, Step
from boundmem.store.entry import Entry, Store
from boundmem.tui.pane import AUTHOR
from boundmem.tui.store_view import States


@dataclass(frozen=True)
class Move:
    target: Store
    entry: Entry
    to: Store


@dataclass(frozen=True)
class Reorder:
    """Swap the entry with its neighbour."""

    target: Store
    entry: Entry
    neighbour: Entry


Change = Operation | Move | Reorder
_DONE = {"add": "Added", "replace": "Saved", "remove": "Removed", "archive": "Archived", "move": "Moved"}


def write(folder: Folder, changes: Sequence[Change]) -> str:
    """Commit the changes as one revision, and return a message for the person."""

    def change(draft: Draft) -> list[Step]:
        steps = [step for each in changes for step in _enact(draft, each)]
        require_room(folder, draft, AUTHOR, [] if any(isinstance(each, Move) for each in changes) else steps)
        return steps

    summary = ", ".join(dict.fromkeys(f"{_verb(each)} in {each.target}" for each in changes))
    committed = folder.commit(AUTHOR, summary, change)
    if any(step.operation.action == "add" and step.operation.id for step in committed.value):
        return "An entry changed outside while you edited it. Both texts are kept."
    ids = [each.id for each in changes if isinstance(each, Operation) and each.id]
    if len(ids) > sum(step.operation.id in ids for step in committed.value):
        return "An entry had changed outside, and was left as it is now. Any other changes are written."
    if committed.revision is None:
        return "Nothing had to change."
    done = f"Wrote {len(changes):,} changes" if len(changes) > 1 else _DONE.get(_verb(changes[0]))
    return f"{done}. u takes it back." if done else ""


def rehearse(folder: Folder, states: States, changes: Sequence[Change]) -> States:
    """Return the stores as the changes would leave them. Only `write` checks the caps."""
    draft = Draft(folder.files, folder.cap)
    for change in changes:
        if isinstance(change, Operation) and change.action == "archive":
            change = replace(change, action="remove")
        _enact(draft, change)
    changed = draft.changed_stores()
    return states | {store: states[store]._replace(entries=after) for store, (_, after) in changed.items()}


def _enact(draft: Draft, change: Change) -> Sequence[Step]:
    entries = draft.entries(change.target)
    if isinstance(change, Reorder):
        swapped = {change.entry: change.neighbour, change.neighbour: change.entry}
        if swapped.keys() <= set(entries):
            draft.set_entries(change.target, [swapped.get(entry, entry) for entry in entries])
        return []
    if isinstance(change, Move):
        moving = [
            Operation("remove", change.target, id=change.entry.id),
            Operation("add", change.to, change.entry.text),
        ]
        return edit_draft(draft, moving).steps if change.entry in entries else []
    if change.id and all(entry.id != change.id for entry in entries):
        return edit_draft(draft, [replace(change, action="add")]).steps if change.content else []
    return edit_draft(draft, [change]).steps


def _verb(change: Change) -> str:
    return change.action if isinstance(change, Operation) else type(change).__name__.lower()
