"""The properties that boundmem keeps in a note's frontmatter, where Obsidian shows and sorts them.

A skill's frontmatter follows the Agent Skills specification, so there they stand below `metadata`.
"""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from boundmem.notes.files import draft_page
from boundmem.notes.names import ONLY_IN, SKILLS, area, skill_slug, stem
from boundmem.notes.outline import running_text
from boundmem.notes.page import Page
from boundmem.store.screen import preview

if TYPE_CHECKING:
    from boundmem.folder.draft import Draft

_OURS = ("v", "created", "updated", "projects", ONLY_IN, "imported", "imported_from")
_SKILL_KEYS = ("name", "description", "license", "compatibility", "allowed-tools", "metadata")
_DESCRIPTION_CHARS = 1024
_SOURCES = 10


def stamp(draft: Draft, name: str, day: date, session_page: str = "") -> None:
    """Date a note that the draft has changed, and link it to the session. An undated note stays so."""
    if name not in draft.changed() or not (page := draft_page(draft, name)):
        return
    is_new = draft.found[name].content is None
    front = page.frontmatter.set_time("created", day) if is_new else page.frontmatter
    if front.get("created"):
        front = front.set_time("updated", day)
        if session_page and area(name) != SKILLS:
            sources = dict.fromkeys([*front.get_list("sources"), f"[[{session_page}]]"])
            front = front.set_list("sources", [*sources][-_SOURCES:])
    page = page.with_front(front)
    draft.put(name, (as_skill(name, page, is_new=is_new) if area(name) == SKILLS else page).text)


def as_skill(name: str, page: Page, *, is_new: bool) -> Page:
    """Give the page the frontmatter that hosts accept. An existing skill keeps the keys a person added."""
    description = page.get("description") or preview(running_text(page.body), 200) or stem(name)
    # The specification's reader ends the frontmatter at any three hyphens.
    description = preview(description.replace("---", "—"), _DESCRIPTION_CHARS)
    front = page.set("name", skill_slug(stem(name))).set("description", description).frontmatter
    moved = [key for key in front.names if (key not in _SKILL_KEYS if is_new else key in _OURS)]
    return page.with_front(front.below_metadata(moved))
