"""Changing the text of a project note or a skill.

Saving over a note replaces its opening text, its description, and the sections whose headings the new text
has too. Other sections and other frontmatter stay: a person may have added them. The result holds the text
that was dropped.
"""

from dataclasses import dataclass, replace

from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.notes.files import admitted, admitted_line, draft_page
from boundmem.notes.names import SKILLS, NoteType, area
from boundmem.notes.outline import one_line, paragraphs_joined, sections
from boundmem.notes.page import Page
from boundmem.notes.properties import as_skill
from boundmem.store.format import unix_lines
from boundmem.store.matching import swap_span


@dataclass(frozen=True, slots=True)
class Written:
    name: str
    # The text that the note no longer has, and the claims that were superseded.
    dropped: str = ""
    superseded: tuple[str, ...] = ()
    # The headings of the sections that an overwrite left in place.
    kept: tuple[str, ...] = ()
    changed: bool = True


def save_note(
    draft: Draft, name: str, content: str, note_type: NoteType | None = None, description: str = ""
) -> Written:
    given = Page.parse(admitted(content) + "\n")
    old = draft_page(draft, name) or Page.new()
    kept = _sections_to_keep(old, given)
    page = replace(old.with_keys_of(given), body=paragraphs_joined(given.body, *(text for _, text in kept)))
    description = admitted_line(description, "The description") if description.strip() else ""
    description = description or given.get("description")
    if area(name) == SKILLS:
        description = description or old.get("description")
    else:
        page = page.set("type", note_type or page.get("type") or "project")
        description = description or (old.get("description") if page.lines == old.lines else "")
    page = page.set("description", description)
    if area(name) == SKILLS:
        page = as_skill(name, page, is_new=draft.text(name) is None)
    draft.put(name, page.text)
    return Written(name, _dropped(old, page), kept=tuple(heading for heading, _ in kept))


def append_note(draft: Draft, name: str, content: str, note_type: NoteType | None = None) -> Written:
    page, text = draft_page(draft, name), admitted(content)
    if page is None:
        return save_note(draft, name, text, note_type)
    if not f"\n{page.body.rstrip()}".endswith(f"\n{text}"):
        continues_list = text.startswith("- ") and page.body.rstrip().rpartition("\n")[2].startswith("- ")
        body = f"{page.body.rstrip()}\n{text}\n" if continues_list else paragraphs_joined(page.body, text)
        draft.put(name, replace(page, body=body).text)
    return Written(name)


def edit_note(draft: Draft, name: str, old: str, new: str) -> Written:
    """Swap one span. A description that holds the span is changed too, since the index shows it."""
    page = draft_page(draft, name) or Page()
    new = unix_lines(new) if new.strip() and admitted(new) else new
    description = page.get("description")
    in_description = bool(old.strip()) and description.count(old) == 1
    if not in_description or old in page.body:
        page = replace(page, body=swapped(page.body, old, new, name))
    if in_description:
        page = page.set("description", one_line(description.replace(old, new)))
    draft.put(name, page.text)
    return Written(name, old)


def remove_note(draft: Draft, name: str) -> Written:
    text = draft.text(name) or ""
    draft.put(name, None)
    return Written(name, unix_lines(text).strip())


def swapped(text: str, old: str, new: str, name: str) -> str:
    if not old.strip():
        raise RefusedError("Give the text to change, as old_text.")
    return swap_span(text, old, new, name)


def _sections_to_keep(old: Page, new: Page) -> list[tuple[str, str]]:
    given = {section.title.casefold() for section in sections(new.lines)}
    lines = old.lines
    filled = [section for section in sections(lines) if "".join(lines[section.start : section.end]).strip()]
    return [
        (section.title, "\n".join(lines[section.start : section.end]))
        for section in filled[1:]
        if section.title.casefold() not in given
    ]


def _dropped(old: Page, new: Page) -> str:
    # A skill's keys may have moved below `metadata`.
    moved = (f"{key}: {new.get(key)}" for key in old.frontmatter.names)
    still = {line.strip() for line in ("", *moved, *(new.front or ()), *new.lines)}
    return "\n".join(line for line in (*(old.front or ()), *old.lines) if line.strip() not in still)
