"""SCRATCHPAD.md: one checklist. Every checkbox in it is an item, wherever it stands.

An item with a comment such as `<!-- project=shop-3f9a1c2e -->` shows in that project. Any other shows in all.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.notes.files import admitted_lines, draft_page, screened_page
from boundmem.notes.names import SCRATCHPAD
from boundmem.notes.outline import escaped, one_line, prose, unescaped
from boundmem.notes.page import Page
from boundmem.notes.picking import pick

if TYPE_CHECKING:
    from boundmem.folder.draft import Draft

_BOX = re.compile(r"(\s*+)(?:[-*+]|\d{1,3}[.)])\s++\[(.)\]\s++(?=\S)")
# "-" is Obsidian's mark for a cancelled task. Any other, such as "/" for one under way, leaves it open.
_CLOSED = "xX-"
_PROJECT = re.compile(r" ?<!-- project=([\w.-]+) -->")


@dataclass(frozen=True, slots=True)
class Todo:
    text: str
    done: bool
    line: int
    project: str | None = None


def read_items(folder: Folder) -> list[Todo]:
    return parse_items(screened_page(folder, SCRATCHPAD) or Page())


def parse_items(page: Page) -> list[Todo]:
    boxes = ((number, line, _BOX.match(line)) for number, line in prose(page.lines))
    return [
        Todo(_item_text(line[box.end() :]), box[2] in _CLOSED, number, _project(line))
        for number, line, box in boxes
        if box
    ]


def shown_in(project: str | None, items: list[Todo]) -> list[Todo]:
    return [item for item in items if item.project in (None, project)]


def by_project(page: Page) -> dict[str | None, Page]:
    """Split the page into each project's items, with the lines below them, and the rest."""
    lines, own = page.lines, dict[str, list[str]]()
    for item in reversed(parse_items(page)):
        if item.project:
            span = slice(item.line, _end_of(lines, item.line))
            own.setdefault(item.project, [])[:0] = lines[span]
            del lines[span]
    return {None: page.with_lines(lines), **{project: page.with_lines(part) for project, part in own.items()}}


def add_items(draft: Draft, content: str, project: str | None = None, *, done: bool = False) -> list[str]:
    """Add the content as an item, or as several if it is a list. Return the new items."""
    page = draft_page(draft, SCRATCHPAD) or Page.new("# Scratchpad\n")
    items, lines = parse_items(page), page.lines
    there = {item.text for item in shown_in(project, items) if item.done == done}
    texts = [unescaped(text.removeprefix("[ ] ")) for text in admitted_lines(content, "An item")]
    new = [text for text in dict.fromkeys(texts) if text not in there]
    end = _end_of(lines, items[-1].line) if items else len(lines)
    gap = [""] if not items and lines and lines[-1].strip() else []
    box, mark = f"- [{'x' if done else ' '}]", f" <!-- project={project} -->" if project else ""
    safe = (escaped(text) if text.endswith("-->") or _PROJECT.search(text) else text for text in new)
    lines[end:end] = gap + [f"{box} {text}{mark}" for text in safe]
    if new:
        draft.put(SCRATCHPAD, page.with_lines(lines).text)
    return new


def mark_item(draft: Draft, wanted: str, project: str | None = None, *, done: bool) -> Todo:
    """Tick or reopen the item that equals `wanted`, or the one that contains it."""
    page = draft_page(draft, SCRATCHPAD) or Page()
    items, lines = shown_in(project, parse_items(page)), page.lines
    groups = [[item for item in items if item.done == state] for state in (not done, done)]
    item = pick(groups, wanted.strip().removeprefix("- ").removeprefix("[ ] "), "scratchpad item")
    if item.done != done and (box := _BOX.match(line := lines[item.line])):
        lines[item.line] = line[: box.start(2)] + ("x" if done else " ") + line[box.end(2) :]
        # Verbatim, so that a secret which someone typed into the item does not block ticking it.
        draft.put_text_verbatim(SCRATCHPAD, page.with_lines(lines).text)
    return item


def clear_items(draft: Draft, only: str | None = None, project: str | None = None) -> list[Todo]:
    """Remove the items that are done, or just the one named. An item with indented lines below it stays."""
    page = draft_page(draft, SCRATCHPAD) or Page()
    items, lines, cleared = shown_in(project, parse_items(page)), page.lines, []
    chosen = (
        [item for item in items if item.done] if only is None else [pick([items], only, "scratchpad item")]
    )
    for item in reversed(chosen):
        if _end_of(lines, item.line) == item.line + 1:
            del lines[item.line]
            cleared.append(item)
        elif only is not None:
            raise RefusedError("That item has lines of its own below it. Mark it done instead.")
    if cleared:
        draft.put_text_verbatim(SCRATCHPAD, page.with_lines(lines).text)
    return cleared[::-1]


def _project(line: str) -> str | None:
    return mark[1] if (mark := _PROJECT.search(line)) else None


def _item_text(rest: str) -> str:
    """A comment that ends the line is an annotation. One inside the text is part of it."""
    text = one_line(_PROJECT.sub("", rest))
    while text.endswith("-->") and "<!--" in text:
        text = text.rpartition("<!--")[0].rstrip()
    return unescaped(text)


def _end_of(lines: list[str], start: int) -> int:
    """Return the number of the first line after the item and the lines indented below it."""
    indent = len(lines[start]) - len(lines[start].lstrip())
    end = start + 1
    while end < len(lines) and lines[end].strip() and lines[end][: indent + 1].isspace():
        end += 1
    return end
