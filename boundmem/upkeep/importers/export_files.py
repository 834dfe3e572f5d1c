"""Adding the files of an export to a memory directory.

- A file that is not here comes back byte for byte.
- A store or an archive that is here gains the entries that it lacks, and that were not archived since.
  What passes a cap goes to the archive.
- A note that is here gains the lines that it lacks.
"""

from bisect import bisect_left
from collections.abc import Sequence

from boundmem.errors import StorageError
from boundmem.folder.draft import Draft, readable_entries
from boundmem.folder.files import Found
from boundmem.folder.seal.envelope import holds_entries
from boundmem.logs.said import said_in
from boundmem.logs.sessions import page
from boundmem.store.conflict import conflict_problem
from boundmem.store.copies import PAGES
from boundmem.store.encoding import Content, encoding_problem
from boundmem.store.entry import STORE_OF_FILE, Entry, without
from boundmem.store.format import parse, render
from boundmem.store.merge import merge_entries
from boundmem.store.portable import folded
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted
from boundmem.upkeep.export.format import File
from boundmem.upkeep.forget.needle import is_husk
from boundmem.upkeep.forget.pages import is_title_from
from boundmem.upkeep.forgotten import Sieve
from boundmem.upkeep.importers import Tally, archived_entries
from boundmem.upkeep.merge import merged_note
from boundmem.upkeep.note_ids import chosen_name, without_ids


def sieved(sieve: Sieve, file: File) -> Content | None:
    """Return the file without the entries or lines that were forgotten here, or None if nothing is left."""
    content = _sieved_page(sieve, file) if file.name.startswith(PAGES) else file.content
    holds = sieve.forgotten.holds

    def said(text: str) -> str:
        return without_ids(file.name, text, holds)

    def is_forgotten(text: str) -> bool:
        return holds(text) and holds(said(text))

    if not content or not sieve.passes(chosen_name(file.name)):
        return None
    if not is_forgotten(text := content.text):
        return content
    if holds_entries(file.name) and not encoding_problem(file.name, content):
        text = render(text, [entry for entry in parse(text).entries if sieve.passes(said(entry.text))])
    lines = [line for line in text.splitlines(keepends=True) if sieve.passes(said(line))]
    while is_forgotten("".join(lines)):
        # The forgotten text spans lines. Delete the shortest run of lines that holds it.
        end = bisect_left(range(len(lines) + 1), True, key=lambda end: is_forgotten("".join(lines[:end])))
        start = next(at for at in reversed(range(end)) if not sieve.passes(said("".join(lines[at:end]))))
        del lines[start:end]
    rest = Content("".join(lines), content.encoding)
    return None if is_husk(file.name, rest) else rest


def _sieved_page(sieve: Sieve, file: File) -> Content | None:
    """Return a session's page without forgotten turns; None if its session or its title was forgotten."""
    if not (head := page.head_of(file.content.text)):
        return file.content
    text, gone = page.without(file.content.text, lambda turn: not sieve.passes(*said_in(turn)))
    title_goes = any(is_title_from(file.name, turn.text) for turn in gone if turn.by_person)
    if not sieve.passes_session(head.session) or title_goes:
        return None
    return Content(text, file.content.encoding)


def add_files(draft: Draft, files: Sequence[tuple[str, Content]], tally: Tally) -> None:
    archived = list(archived_entries(draft))
    # On most desktops, names that differ only in case or normal form are one file.
    spellings = {folded(name): name for name in draft.files.tree().names}
    for name, content in files:
        name = spellings.setdefault(folded(name), name)
        try:
            if holds_entries(name):
                _add_entries(draft, name, content, archived, tally)
            else:
                _add_note(draft, name, content, tally)
        except StorageError as error:
            tally.problems.append(f"{name}: {error}")


def _add_entries(draft: Draft, name: str, content: Content, archived: list[Entry], tally: Tally) -> None:
    here, store, theirs = draft.content(name), STORE_OF_FILE.get(name), readable_entries(content)
    ours = readable_entries(here)
    new, overflow = without(theirs, [*ours, *archived]), set()
    if here is None and new == theirs:
        draft.put_verbatim(name, content)
        if not theirs:
            tally.count(1, 1, name)
    elif here != content:
        if problem := encoding_problem(f"The export's {name}", content):
            raise StorageError(problem.partition("\n")[0])
        wanted = without(theirs, without(archived, ours))
        merged = merge_entries(ours, [wanted], (), draft.cap(store) if store else None)
        draft.archive(merged.overflow)
        overflow = set(merged.overflow)
        _set_entries(draft, name, merged.entries)
    places = ["archive (over the cap)" if entry in overflow else store for entry in new]
    each = [f"{place}: {preview(entry.text, 200)}" for place, entry in zip(places, new, strict=True)]
    tally.count(len(new), len(theirs), *(each if store else [f"{name} ({counted(len(new))})"]))


def _set_entries(draft: Draft, name: str, entries: tuple[Entry, ...]) -> None:
    """Skip the screen: this text was in a file before, and the snapshot leaves out what it objects to."""
    document = parse(text := draft.text(name) or "")
    if entries != document.entries:
        if document.conflicted:
            raise StorageError(conflict_problem(name))
        draft.put_text_verbatim(name, render(text, entries))


def _add_note(draft: Draft, name: str, content: Content, tally: Tally) -> None:
    here = draft.content(name)
    if here is not None and here != content:
        merged = merged_note(name, draft.text(name) or "", Found(content=content).text(name) or "")
        content = Content(merged, here.encoding)
    draft.put_verbatim(name, content)
    tally.count(content != here, 1, name if here is None else f"{name} (the lines that it lacks)")
