"""Which files are notes, and reading and writing one as a page.

A sync client's conflict copy is no note. A note with git's conflict markers cannot be read or written
until it is merged.
"""

from __future__ import annotations

import os
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.notes.names import SCRATCHPAD, SKILL_FILE, SKILLS, area
from boundmem.notes.outline import one_line
from boundmem.notes.page import Page
from boundmem.store.admission import MAX_ENTRY_CHARS, refuse_screened
from boundmem.store.conflict import conflict_problem, has_markers
from boundmem.store.copies import is_certain_copy
from boundmem.store.encoding import without_bom
from boundmem.store.format import LIST_ITEM, unix_lines
from boundmem.store.screen import defused

if TYPE_CHECKING:
    from boundmem.folder.draft import Draft

MAX_LINE_CHARS = 2000
_MAX_ITEMS = 100


def is_note(name: str) -> bool:
    """False for a conflict copy, and for a file beside a SKILL.md, which belongs to that skill."""
    if is_certain_copy(name):
        return False
    return area(name) != SKILLS or name.count("/") == 1 or name.endswith(f"/{SKILL_FILE}")


def is_inside(folder: Folder, name: str) -> bool:
    """False if a link leads out of the memory directory. Git and sync clients carry links too."""
    return Path(os.path.realpath(folder.directory / name)).is_relative_to(os.path.realpath(folder.directory))


def inside(folder: Folder, name: str) -> str:
    """Return the name. Refuse it if a link leads out of the memory directory."""
    if not is_inside(folder, name):
        raise RefusedError(
            f"{name} is behind a link that leads out of the memory directory, so it is not used as a note. "
            "Move the file here, and link to it from there."
        )
    return name


def note_names(folder: Folder, prefix: str) -> list[str]:
    """Raises if a folder cannot be listed."""
    return list(filter(is_note, folder.names(prefix)))


def modified_at(folder: Folder, name: str) -> datetime:
    return datetime.fromtimestamp(os.stat(folder.directory / name).st_mtime, UTC)


def read_page(folder: Folder, name: str) -> Page | None:
    return _page(name, folder.read_text(name))


def screened_page(folder: Folder, name: str) -> Page | None:
    """Read a note for showing. The whole text is screened at once, because a secret may span lines."""
    text = folder.read_text(name)
    return _page(name, text and defused(text))


def draft_page(draft: Draft, name: str) -> Page | None:
    return _page(name, draft.text(name))


def admitted(content: str) -> str:
    """Return the content as a note's text, or raise a refusal that names the cause."""
    if len(content) > MAX_ENTRY_CHARS:
        raise RefusedError(
            f"The content is over {MAX_ENTRY_CHARS:,} characters. Split it into several notes."
        )
    text = without_bom(unix_lines(content)).rstrip().lstrip("\n")
    if not text:
        raise RefusedError("The content is empty. Give the text to save.")
    refuse_markers("The content", text)
    refuse_screened(text)
    return text


def admitted_line(content: str, what: str) -> str:
    line = one_line(admitted(content))
    if len(line) > MAX_LINE_CHARS:
        raise RefusedError(f"{what} is over {MAX_LINE_CHARS:,} characters. Keep long text in a project note.")
    return line


def admitted_lines(content: str, what: str) -> list[str]:
    """Return the content's items if it is a list, else the content on one line."""
    items = _list_items(admitted(content))
    if len(items) > _MAX_ITEMS:
        raise RefusedError(f"The list has {len(items):,} items; the most at once is {_MAX_ITEMS}.")
    return [admitted_line(item, what) for item in items]


def _list_items(text: str) -> list[str]:
    """Split a list into items. Only sure markers are removed: "15. March" and "* is a wildcard" are text."""
    marks = list(LIST_ITEM.finditer(text)) if LIST_ITEM.match(text) else []
    if len(marks) < 2:
        is_bullet = marks and marks[0][0].strip() in "-•" and not text[marks[0].end()].isdigit()
        return [text[marks[0].end() :] if is_bullet else text]
    numbers = [int(mark[0].strip()[:-1]) for mark in marks if mark[0].strip()[0].isdigit()]
    # A numbering counts up, or starts again at 1. Other numbers are dates or amounts.
    is_numbering = all(number in (1, last + 1) for last, number in pairwise(numbers))
    is_numbering = is_numbering and (len(numbers) > 1 or numbers == [1])
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return [
        text[mark.start() if mark[0].strip()[0].isdigit() and not is_numbering else mark.end() : end]
        for mark, end in zip(marks, ends, strict=True)
    ]


def refuse_markers(what: str, text: str) -> None:
    if _is_conflicted(text):
        raise RefusedError(f"{what} holds git conflict markers. Leave them out, or put them in a code block.")


def _is_conflicted(text: str) -> bool:
    if not has_markers(unix_lines(text)):
        return False
    from boundmem.store.merge import is_conflicted

    return is_conflicted(SCRATCHPAD, text)


def _page(name: str, text: str | None) -> Page | None:
    if text and _is_conflicted(text):
        raise StorageError(conflict_problem(name))
    return None if text is None else Page.parse(text)
