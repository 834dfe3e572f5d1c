"""Turning files into passages: a store or an archive into its entries, a note into its sections.

The index holds only screened text. Entries stand a stretch apart, because one says nothing of the next.
A file under `projects/<id>/` belongs to that project, and so does a note whose frontmatter says so.
Each item of the scratchpad belongs to its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from boundmem.folder.folder import Folder
from boundmem.recall.index.passage import EXCHANGE, STRETCH_SHIFT, SUPERSEDED, Kind, Passage, pieces
from boundmem.recall.index.tables import OBSERVATIONS, Index, Thread
from boundmem.store.entry import STORE_OF_FILE, is_made_of_entries
from boundmem.store.format import parse
from boundmem.store.screen import defused
from boundmem.store.snapshot import for_model

if TYPE_CHECKING:
    from boundmem.notes.page import Page

_TITLE_CHARS = 300
# An Obsidian table, as on a project's page. Its query is no text to find.
_BASE = r"(?m)^```base\n(?:[^`\n].*\n)*+```$"
_SECTION_PASSAGES = 4


def index_document(index: Index, folder: Folder, name: str) -> None:
    if name == OBSERVATIONS:
        _add_apart(index, name, _observations(folder))
    elif is_made_of_entries(name):
        _add_apart(index, name, _entries(name, folder.read_text(name) or ""))
    else:
        _add_note(index, folder, name)


def _entries(name: str, text: str) -> list[Passage]:
    kind: Kind = STORE_OF_FILE.get(name, "archive")
    ref = defused(name)
    return [Passage(kind, for_model(entry), key=entry.id, ref=ref) for entry in parse(text).entries]


def _observations(folder: Folder) -> list[Passage]:
    from boundmem.logs.observations.store import Observations

    return [
        Passage(
            "observation",
            f"{record.subject}: {record.summary}",
            key=record.id,
            at=record.created_at.isoformat(),
            expires=record.expires_at.timestamp(),
        )
        for record in Observations(folder.home).read().active
    ]


def _add_apart(index: Index, name: str, wholes: list[Passage]) -> None:
    thread = index.open_thread(Thread(name, None, None))
    gap = min(1 << STRETCH_SHIFT, len(thread) // (len(wholes) + 1) & -EXCHANGE) or EXCHANGE
    index.add(
        [
            replace(whole, text=text, piece=piece, address=start + piece)
            for start, whole in zip(thread[::gap], wholes, strict=False)
            for piece, text in enumerate(pieces(whole.text)[:gap])
        ]
    )


def _add_note(index: Index, folder: Folder, name: str) -> None:
    from boundmem.notes.files import inside, read_page
    from boundmem.notes.names import ONLY_IN, SCRATCHPAD
    from boundmem.notes.scratchpad import by_project

    if not (page := read_page(folder, inside(folder, name))):
        return
    top, *below = name.removesuffix(".md").split("/")
    project = below.pop(0) if top == "projects" and len(below) > 1 else page.get(ONLY_IN) or None
    note = Passage("note", "", at=_written_at(folder, name), ref=defused(name))
    title = defused(" ".join([*(below or [top]), page.get("title"), *_tags(page)]))
    for owner, part in by_project(page).items() if name == SCRATCHPAD else [(project, page)]:
        _add_sections(index, Thread(name, None, owner), note, title, part)


def _add_sections(index: Index, thread: Thread, note: Passage, title: str, page: Page) -> None:
    starts = iter(index.open_thread(thread)[::EXCHANGE])
    passages, titles = [], []
    for heading, text in _sections(page):
        traits = SUPERSEDED * (heading.lower() == "superseded")
        for number, piece in enumerate(pieces(text)):
            # A long section is several hits.
            if not (slot := number % _SECTION_PASSAGES):
                start = next(starts)
            shown = f"Superseded: {piece}" if traits and number else piece
            passages.append(replace(note, text=shown, piece=slot, address=start + slot, traits=traits))
            titles.append(f"{title[:_TITLE_CHARS]} {heading[:_TITLE_CHARS]}")
    index.add(passages, titles)


def _tags(page: Page) -> list[str]:
    """The frontmatter's tags and aliases, whether on one line or as a list."""
    lists = re.findall(r"(?m)^(?:tags|aliases):(.*(?:\n[ \t-].*)*)", "\n".join(page.front or ()))
    return [f"#{tag}" for tag in re.findall(r"\w[\w/-]*", " ".join(lists))]


def _sections(page: Page) -> Iterator[tuple[str, str]]:
    """Each heading with its text. What only introduces (a title, a description) joins what follows."""
    from boundmem.notes.outline import sections, without_comments

    held = defused(page.get("description"))
    lines = defused(without_comments(re.sub(_BASE, "", page.body))).split("\n")
    for section in sections(lines):
        body = "\n".join(lines[section.start + bool(section.level) : section.end]).strip()
        if body != "- None.":
            held = "\n".join([held, *lines[section.start : section.end]]).strip()
            if body:
                yield section.title, held
                held = ""
    if held:
        yield "", held


def _written_at(folder: Folder, name: str) -> str:
    """The day in the name, as a daily log has it; else when the file was last saved."""
    from boundmem.notes.files import modified_at

    with suppress(ValueError, OverflowError, OSError):
        if named := re.search(r"\d{4}-\d\d-\d\d", name):
            return datetime.fromisoformat(f"{named[0]}T12:00").astimezone().isoformat()
    return modified_at(folder, name).astimezone().isoformat()
