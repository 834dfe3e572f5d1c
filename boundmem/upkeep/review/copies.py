"""Items about conflict copies. Each quotes what only the file has, and what only its copy has."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from boundmem.errors import BoundmemError, RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import MERGE
from boundmem.folder.removals import DEVICES, Removals
from boundmem.store.copies import PAGES, Copy, copies_among
from boundmem.store.diffs import diff
from boundmem.store.entry import STORE_OF_FILE, Entry, is_made_of_entries, without
from boundmem.store.format import parse
from boundmem.upkeep.review.entries import revise
from boundmem.upkeep.review.item import CHANGED, Answer, Choice, Item, Quote


def copy_items(folder: Folder) -> Iterator[Item]:
    """Yield an item for each certain copy. `doctor` reports doubtful, linked and unreadable ones."""
    for copy in copies_among(folder.files.tree().names):
        with suppress(BoundmemError, OSError):
            if copy.certain and not folder.files.path(copy.name).is_symlink():
                yield _item(folder, copy)


def _item(folder: Folder, copy: Copy) -> Item:
    ours, theirs = texts = folder.read_text(copy.original) or "", folder.read_text(copy.name) or ""
    lines = diff(copy.original, ours, theirs)
    quotes = tuple(
        Quote(
            "\n".join(line.text for line in lines if line.sign == sign) or "(nothing)",
            f"only in {name}",
            _modified(folder, name),
        )
        for sign, name in (("-", copy.original), ("+", copy.name))
    )
    choices: dict[Choice, str] = {"1": "keep the file", "2": "keep the copy", "both": "merge them"}
    # Keeping one side of a page would archive what the other side erased.
    if copy.original.startswith((DEVICES, "archive/", PAGES)):
        choices = {"both": choices["both"]}

    def settle(answer: Answer) -> int | None:
        return revise(folder, answer, MERGE, partial(_settle, copy, texts, answer.choice))

    return Item("copy", f"{copy.original} has a conflict copy", quotes, choices, settle, copy.name)


def _modified(folder: Folder, name: str) -> datetime | None:
    with suppress(OSError):
        return datetime.fromtimestamp(folder.files.path(name).stat().st_mtime, UTC)
    return None


def _settle(copy: Copy, texts: tuple[str, str], choice: Choice, draft: Draft) -> None:
    from boundmem.upkeep.merge import carry_out, merge_file

    name, removals = copy.original, Removals(draft)
    if (draft.text(name) or "", draft.text(copy.name)) != texts:
        raise RefusedError(CHANGED)
    if choice == "both":
        carry_out(draft, [merge_file(draft, removals, name, [texts[1]])])
    else:
        winner, loser = texts if choice == "1" else texts[::-1]
        lost, won = _only_in(name, loser, winner), _only_in(name, winner, loser)
        draft.archive(lost)
        draft.put_text_verbatim(name, winner)
        if store := STORE_OF_FILE.get(name):
            back = removals.among((store, entry.id) for entry in won)
            removals.record(removed=[(store, entry.id) for entry in lost], added=sorted(back))
    draft.put_verbatim(copy.name, None)


def _only_in(name: str, text: str, other: str) -> tuple[Entry, ...]:
    """Return the entries that `text` has and `other` lacks. A note's lines become one entry."""
    if is_made_of_entries(name):
        return without(parse(text).entries, parse(other).entries)
    lines = "\n".join(line.text for line in diff(name, other, text) if line.sign == "+")
    return parse(f"From {name}:\n{lines}").entries if lines.strip() else ()
