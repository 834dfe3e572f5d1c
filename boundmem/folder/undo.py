"""Undo and restore. Each makes a new revision, which can be undone in turn.

`undo` takes back one revision and keeps the later ones. `restore` returns the stores, and the notes
that the revision itself changed, to how it left them; other notes stay as they are.
The records in devices/ follow from the stores at each commit, so they are never turned back themselves.
"""

import os
from collections.abc import Iterator
from itertools import product, takewhile
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import FORGOTTEN, JOIN, OUTSIDE, SWITCHED, History, Revision, Version
from boundmem.folder.ledger import Ledger
from boundmem.folder.pending import keep_pending, settling_summary
from boundmem.folder.removals import DEVICES
from boundmem.store.admission import refuse_overflow
from boundmem.store.edits import Operation, Step
from boundmem.store.encoding import Content, digest, encoding_problem
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, is_made_of_entries, without
from boundmem.store.format import parse, render
from boundmem.store.revert import revert_entries, revert_lines

_ARCHIVE = "archive/"


def versions(folder: Folder, revision: Revision) -> list[Version]:
    """Return each file that the revision changed, before and after."""
    found = (_version(folder, change.file, revision.number) for change in revision.changes)
    return [version for version in found if version and not version.file.startswith(DEVICES)]


def timeline(folder: Folder) -> Iterator[tuple[Revision, list[Version]]]:
    """Yield every revision with its versions, newest first. Versions that damage hides are left out."""
    history, ledger = History(folder.home), Ledger(folder.home)
    contents: dict[str, Content | None] = {}
    for revision in history.newest_first():
        found = []
        for change in revision.changes:
            after = contents[change.file] if change.file in contents else ledger.known(change.file)
            version = Version(revision, change.file, change.backward(after), after)
            if digest(after) != change.after:
                try:
                    version = _version(folder, change.file, revision.number) or version
                except RefusedError:
                    continue
            contents[change.file] = version.before
            found.append(version)
        yield revision, [version for version in found if not version.file.startswith(DEVICES)]


def last_own_revision(history: History) -> Revision:
    """Find what a bare `undo` takes back. Undos and what they undid are skipped, so a repeat goes further."""
    undone = set()
    for revision in history.newest_first():
        if revision.number in undone or revision.author == OUTSIDE or revision.summary in (FORGOTTEN, JOIN):
            continue
        if revision.undoes is None:
            return revision
        undone.add(revision.undoes)
    raise RefusedError(
        "This device has no change of its own to undo. `boundmem history` lists all revisions."
    )


def undo(folder: Folder, author: str, number: int | None = None) -> Revision:
    folder.read_stores()
    history, dream_file = History(folder.home), folder.home.dream_file
    revision = last_own_revision(history) if number is None else history.revision(number)
    if revision.summary in (JOIN, SWITCHED):
        raise RefusedError(
            f"Revision {revision.number} is a move to another memory directory. Nothing was changed. "
            "Move again, or back, with: boundmem init --directory PATH"
        )

    def change(draft: Draft) -> None:
        for version in versions(folder, revision):
            # If a later dream has changed dream.json, keep its date rather than refuse the undo.
            if version.file != str(dream_file) or draft.content(dream_file) == version.after:
                _take_back(draft, history, version)

    made = folder.commit(author, f"undo revision {revision.number}", change, undoes=revision.number).revision
    if made is None:
        raise RefusedError(f"Revision {revision.number} has already been taken back. Nothing was changed.")
    if revision.summary.startswith("review: "):
        _make_pending_again(folder, author, revision)
    return made


def restore(folder: Folder, author: str, number: int) -> Revision | None:
    """Return the new revision, or None if the files are already as revision `number` left them."""

    def change(draft: Draft) -> None:
        changed = [change.file for change in History(folder.home).revision(number).changes]
        notes = [
            name for name in changed if not os.path.isabs(name) and not name.startswith((DEVICES, _ARCHIVE))
        ]
        for name in dict.fromkeys([*STORE_OF_FILE, *notes]):
            version = _version(folder, name, number)
            draft.put_verbatim(name, version.after if version else None)

    return folder.commit(author, f"restore revision {number}", change).revision


def _make_pending_again(folder: Folder, author: str, revision: Revision) -> None:
    """The pending log is no part of a revision, so the text is read from where the review put it."""
    for version, (store, name) in product(versions(folder, revision), STORE_FILES.items()):
        is_saved = version.file == name
        if revision.summary == settling_summary(store, is_saved=is_saved) and (
            is_saved or version.file.startswith(_ARCHIVE)
        ):
            before, after = (parse(text).entries for text in version.texts)
            steps = [Step(Operation("add", store), new=entry) for entry in without(after, before)[:1]]
            with folder.locked("keep the text as pending"):
                keep_pending(folder.home, steps, author)


def _version(folder: Folder, name: str, number: int) -> Version | None:
    return History(folder.home).version(name, number, Ledger(folder.home).known(name))


def _take_back(draft: Draft, history: History, version: Version) -> None:
    name = Path(version.file) if os.path.isabs(version.file) else version.file
    if isinstance(name, Path) and version.revision.author == OUTSIDE:
        raise RefusedError(
            f"That revision only records your own edit of {name}. Change it back in an editor."
        )
    now = draft.content(name)
    if now == version.after:
        draft.put_verbatim(name, version.before)
    elif now != version.before:
        text = _reverted_text(version, now)
        if text is None:
            raise _overlap_error(history, version)
        # The store never had exactly these entries, so they must fit the cap.
        if store := STORE_OF_FILE.get(version.file):
            refuse_overflow(store, draft.entries(store), parse(text).entries, draft.cap(store))
        draft.put_text_verbatim(name, text)


def _overlap_error(history: History, version: Version) -> RefusedError:
    number, own = version.revision.number, version.revision.change_to(version.file)
    later = list(takewhile(lambda revision: revision.number > number, history.newest_first(version.file)))
    added = set(own.added if own else ())
    removers = [
        each for each in later if (change := each.change_to(version.file)) and added & set(change.removed)
    ]
    suspects = ", ".join(str(revision.number) for revision in (removers or later)[:5])
    return RefusedError(
        f"Revision {number} cannot be undone: a later change to {version.file} overlaps it. Nothing was "
        f"changed. Undo that one first: see revision {suspects} in `boundmem history`."
    )


def _reverted_text(version: Version, current: Content | None) -> str | None:
    contents = [content or Content("") for content in (version.before, version.after, current)]
    if any(encoding_problem(version.file, content) for content in contents):
        return None
    before, after, now = (content.text for content in contents)
    if not is_made_of_entries(version.file):
        return revert_lines(before, after, now)
    entries = revert_entries(parse(before).entries, parse(after).entries, parse(now).entries)
    if entries is None or parse(now).conflicted:
        return None
    return now if tuple(entries) == parse(now).entries else render(now, entries)
