"""A batch of operations through the write path. Text that is refused for space is kept as pending."""

from collections.abc import Sequence

from boundmem.folder.commit import Committed
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.pending import Pending, drop_pending, keep_pending
from boundmem.folder.removals import revoke_removals
from boundmem.store.admission import FullError
from boundmem.store.edits import Applied, Operation, Step, apply


def edit_draft(draft: Draft, operations: Sequence[Operation]) -> Applied:
    """Apply a batch to a draft, as part of a larger change."""
    applied = apply(draft.entries, operations)
    archived = [step.old for step in applied.steps if step.old and step.operation.action == "archive"]
    if archived:
        draft.archive(archived)
    for store, entries in applied.stores.items():
        draft.set_entries(store, entries)
    revoke_removals(draft, applied.steps)
    return applied


def require_room(folder: Folder, draft: Draft, author: str, steps: Sequence[Step]) -> None:
    try:
        draft.check_caps()
    except FullError:
        keep_pending(folder.home, steps, author)
        raise


def apply_batch(folder: Folder, author: str, operations: Sequence[Operation]) -> Committed[Applied]:
    def change(draft: Draft) -> Applied:
        applied = edit_draft(draft, operations)
        require_room(folder, draft, author, applied.steps)
        return applied

    return folder.commit(author, _summary(operations), change)


def admit_pending(folder: Folder, author: str, items: Sequence[Pending]) -> Committed[Applied]:
    """Save pending text. It replaces the entry that it was meant to, if that is still there."""

    def change(draft: Draft) -> Applied:
        operations = []
        present = {(item.target, entry.id) for item in items for entry in draft.entries(item.target)}
        for item in items:
            if item.replaces and (item.target, item.replaces) in present:
                present.remove((item.target, item.replaces))
                operations.append(Operation("replace", item.target, item.text, id=item.replaces))
            else:
                operations.append(Operation("add", item.target, item.text))
        return edit_draft(draft, operations)

    committed = folder.commit(author, "admit pending text", change)
    discard_pending(folder, items)
    return committed


def discard_pending(folder: Folder, items: Sequence[Pending]) -> None:
    with folder.locked("update the pending text"):
        drop_pending(folder.home, items)


def _summary(operations: Sequence[Operation]) -> str:
    return ", ".join(dict.fromkeys(f"{operation.action} in {operation.target}" for operation in operations))
