"""A plan is a value: items that can each be accepted or rejected, and the files that they rest on.

No two items touch the same entry or span, so any of them apply without the others. `enact` is the one
function that turns a plan into changes: the preview and the transaction both run it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from boundmem.curate.dream.replica import append_file, read_replica, record_file, system_file, write_replica
from boundmem.errors import RefusedError, StorageError, storage_errors
from boundmem.folder.batches import edit_draft
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.edits import Operation
from boundmem.store.encoding import digest
from boundmem.store.entry import STORE_OF_FILE, Entry


@dataclass(frozen=True)
class NoteEdit:
    """Swaps the first `old` in a note for `new`."""

    name: str
    old: str
    new: str = ""


@dataclass(frozen=True)
class DreamChange:
    # One word, such as "promote". The history's summary counts these.
    kind: str
    title: str
    operations: tuple[Operation, ...] = ()
    into_block: tuple[str, ...] = ()
    out_of_block: tuple[str, ...] = ()
    note_edits: tuple[NoteEdit, ...] = ()
    # Text from a note that goes to the archive.
    archived: tuple[str, ...] = ()


@dataclass(frozen=True)
class DreamPlan:
    items: tuple[DreamChange, ...]
    # Each file's digest when the plan was made.
    basis: dict[str, str | None]
    # The file that is to hold the block, or "".
    destination: str
    # What the person should know, though nothing is done about it.
    remarks: tuple[str, ...] = ()


def basis(draft: Draft, folder: Folder, items: Iterable[DreamChange]) -> dict[str, str | None]:
    notes = [edit.name for item in items for edit in item.note_edits]
    names: list[str | Path] = [*STORE_OF_FILE, *notes, system_file(), append_file(), record_file(folder.home)]
    return {str(name): _digest(draft, name) for name in names}


def enact(draft: Draft, folder: Folder, plan: DreamPlan) -> None:
    now = basis(draft, folder, plan.items)
    changed = [Path(name).name for name, found in now.items() if plan.basis.get(name, "") != found]
    if changed:
        raise _outdated(", ".join(changed))
    replica = read_replica(folder, draft.text)
    if plan.destination != str(replica.destination or ""):
        raise _outdated('"dream.promoteTo"')
    edit_draft(draft, [operation for item in plan.items for operation in item.operations])
    for item in plan.items:
        for edit in item.note_edits:
            _edit_note(draft, edit)
        if item.archived:
            draft.archive([Entry(text) for text in item.archived])
    take_out = [rule for item in plan.items for rule in item.out_of_block]
    put_in = [rule for item in plan.items for rule in item.into_block]
    write_replica(draft, folder.home, replica, take_out, put_in)


def rehearse(folder: Folder, plan: DreamPlan) -> Draft:
    """The plan's changes, in a draft that is never committed."""
    draft = Draft(folder.files, folder.cap)
    with storage_errors("preview the dream"):
        enact(draft, folder, plan)
    return draft


def _digest(draft: Draft, name: str | Path) -> str | None:
    try:
        return digest(draft.content(name))
    except StorageError:
        # If the plan needs the file, reading it for that says why it cannot be read.
        return "unreadable"


def _edit_note(draft: Draft, edit: NoteEdit) -> None:
    text = draft.text(edit.name) or ""
    if edit.old not in text:
        raise _outdated(edit.name)
    draft.put(edit.name, text.replace(edit.old, edit.new, 1))


def _outdated(what: str) -> RefusedError:
    return RefusedError(
        f"The plan is out of date: {what} changed since it was made. Nothing was changed. Dream again."
    )
