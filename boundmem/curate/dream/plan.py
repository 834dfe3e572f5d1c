"""A dream's plan: items that can each be accepted or rejected, and digests of the files they depend on.

No two items touch the same entry or span, so any of them apply without the others. `enact` is the one
function that turns a plan into changes: the preview and the transaction both run it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from boundmem.curate.dream.replica import append_file, read_replica, record_file, system_file, write_replica
from boundmem.errors import RefusedError, StorageError, storage_errors
from boundmem.folder.batches import edit_draft
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.notes.names import NoteType
from boundmem.notes.writing import append_note, save_note
from boundmem.store.edits import Operation
from boundmem.store.encoding import digest
from boundmem.store.entry import STORE_OF_FILE, Entry
from boundmem.store.screen import defused, preview

Move = Literal["promote", "merge", "archive", "add", "replace"]


class OutdatedError(RefusedError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The plan is out of date: {what} changed since it was made. Nothing was changed.")


@dataclass(frozen=True)
class Citation:
    """Evidence as a model gave it, not yet checked."""

    turn: str | int = ""
    quote: str = ""


@dataclass(frozen=True)
class Proposal:
    """One operation as a model gave it. Models send null for what they leave out."""

    action: Move
    # Each an id, or text that only one entry holds.
    entries: tuple[str, ...] | None = ()
    content: str | None = None
    reason: str | None = None
    target: str | None = None
    name: str | None = None
    description: str | None = None
    evidence: tuple[Citation, ...] | None = ()

    @property
    def is_lesson(self) -> bool:
        return self.action in ("add", "replace") or (self.action == "archive" and bool(self.evidence))

    @property
    def why(self) -> str:
        """The reason as it goes into an item's title."""
        return f" ({preview(defused(self.reason))})" if self.reason else ""


@dataclass(frozen=True)
class Evidence:
    turn: str
    quote: str
    at: datetime
    kind: Literal["said", "said or pasted", "worked"]
    # Where the quotation starts and ends in the turn.
    span: tuple[int, int]

    def __str__(self) -> str:
        who = "this command" if self.kind == "worked" else "you"
        return f'On {self.at.astimezone():%Y-%m-%d} {who} {self.kind}: "{self.quote}"'


@dataclass(frozen=True)
class NoteAddition:
    """Text for the end of a project note or a skill, which is made if need be."""

    name: str
    text: str
    description: str = ""
    type: NoteType | None = None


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
    # Text that goes to the archive: a note's, or that of a replaced entry.
    archived: tuple[str, ...] = ()
    notes: tuple[NoteAddition, ...] = ()
    # Only a lesson has any.
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class DreamPlan:
    items: tuple[DreamChange, ...]
    # Each file's digest when the plan was made.
    basis: dict[str, str | None]
    # The file that is to hold the block, or "".
    destination: str
    # Notes for the person that change nothing.
    remarks: tuple[str, ...] = ()
    # Where the messages of the next dream start, once this one is applied.
    read_until: datetime | None = None


def basis(draft: Draft, folder: Folder, items: Iterable[DreamChange]) -> dict[str, str | None]:
    """Return the digest of each file that the items depend on."""
    notes = [note.name for item in items for notes in (item.note_edits, item.notes) for note in notes]
    names: list[str | Path] = [*STORE_OF_FILE, *notes, system_file(), append_file(), record_file(folder.home)]
    return {str(name): _digest(draft, name) for name in names}


def enact(draft: Draft, folder: Folder, plan: DreamPlan) -> None:
    now = basis(draft, folder, plan.items)
    changed = [Path(name).name for name, found in now.items() if plan.basis.get(name, "") != found]
    if changed:
        raise OutdatedError(", ".join(changed))
    replica = read_replica(folder, draft.text)
    if plan.destination != str(replica.destination or ""):
        raise OutdatedError('"dream.promoteTo"')
    edit_draft(draft, [operation for item in plan.items for operation in item.operations])
    for item in plan.items:
        for edit in item.note_edits:
            _edit_note(draft, edit)
        for addition in item.notes:
            add_to_note(draft, addition)
        if item.archived:
            draft.archive([Entry(text) for text in item.archived])
    take_out = [rule for item in plan.items for rule in item.out_of_block]
    put_in = [rule for item in plan.items for rule in item.into_block]
    write_replica(draft, folder.home, replica, take_out, put_in)


def rehearse(folder: Folder, plan: DreamPlan) -> Draft:
    """Return a draft with the plan's changes. It is never committed."""
    draft = Draft(folder.files, folder.cap)
    with storage_errors("preview the dream"):
        enact(draft, folder, plan)
    return draft


def add_to_note(draft: Draft, addition: NoteAddition) -> None:
    if draft.text(addition.name) is None:
        save_note(draft, addition.name, addition.text, addition.type, addition.description)
    else:
        append_note(draft, addition.name, addition.text)


def _digest(draft: Draft, name: str | Path) -> str | None:
    try:
        return digest(draft.content(name))
    except StorageError:
        # If the plan changes this file, `enact` raises with the cause.
        return "unreadable"


def _edit_note(draft: Draft, edit: NoteEdit) -> None:
    text = draft.text(edit.name) or ""
    if edit.old not in text:
        raise OutdatedError(edit.name)
    draft.put(edit.name, text.replace(edit.old, edit.new, 1))
