"""The Notes pane: the scratchpad, project notes, topics, skills and daily logs, as their files have them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from textual.binding import Binding
from textual.content import Content

from boundmem.errors import BoundmemError
from boundmem.folder.draft import Draft
from boundmem.logs.project import project_id
from boundmem.notes.files import is_note
from boundmem.notes.names import SCRATCHPAD
from boundmem.notes.notebook import TYPES, Notebook, Type
from boundmem.store.copies import PAGES
from boundmem.store.format import unix_lines, usual_line_end
from boundmem.store.merge import merge_lines
from boundmem.tui.browser import Row
from boundmem.tui.editor import Form, Typed
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, literal, one_line

_GROUPS = {
    "projects": "Other projects",
    "topics": "Topics",
    "skills": "Skills",
    "daily": "Daily logs",
    "archive": "Archive",
}


@dataclass(frozen=True)
class NoteList:
    project: str
    names: list[str]
    # The text of the note in view, so that an outside edit of it causes a redraw.
    text: str


class NotesPane(Pane[NoteList, str]):
    POLLS = True
    BINDINGS = [
        Binding("a", "add", "Add", tooltip="Write a note, a topic's claim, a skill or a scratchpad item"),
        Binding("e", "edit", "Edit", tooltip="Edit the note"),
        Binding("E", "edit(True)", "$EDITOR", tooltip="Edit the note in $EDITOR"),
        Binding("d,delete", "remove", "Remove", tooltip="Remove the note"),
        Binding("slash", "filter", "Filter", show=False, tooltip="Filter the notes by name"),
    ]
    EMPTY = "No notes here. The agent keeps project notes with memory_note; press a to write one yourself."
    FILTER = "/ filter by name"
    _shown: str | None = None

    def load(self) -> NoteList:
        project = project_id(self.folder.home, self.folder.directory, ".")
        names = list(filter(is_note, self.folder.files.tree(without=PAGES).names))
        return NoteList(project, names, self._text_of(self._shown).plain if self._shown else "")

    def rows(self, loaded: NoteList) -> Iterator[Row[str]]:
        groups = {title: list[Row[str]]() for title in ("Scratchpad", "This project", *_GROUPS.values())}
        for name in filter(self.filter.matches, loaded.names):
            area, _, rest = name.partition("/")
            title = "Scratchpad" if name == SCRATCHPAD else _GROUPS.get(area) if rest else None
            if name.startswith(own := f"projects/{loaded.project}/"):
                title, rest = "This project", name.removeprefix(own)
            if title:
                groups[title].append(Row(Content("  ") + one_line(rest or name), name))
        groups["Daily logs"].reverse()
        for title, rows in groups.items():
            yield from [Row(literal(title, "bold $text-primary")), *rows] if rows else []

    def detail(self, loaded: NoteList, name: str) -> Content:
        return self._text_of(name)

    def on_option_list_option_highlighted(self) -> None:
        self._shown = self.browser.current

    def on_browser_opened(self) -> None:
        self.action_edit()

    def action_add(self) -> None:
        book = Notebook(self.folder, AUTHOR, self.loaded.project if self.loaded else None)

        def save(typed: Typed) -> str:
            if typed.option == "scratchpad":
                book.add_items(typed.text)
                return "Added to the scratchpad."
            return f"Saved to {book.append(typed.name, typed.text, cast(Type, typed.option)).name}."

        options = [*dict.fromkeys(["project", *TYPES, "scratchpad"])]
        self.edit(Form("Add a note", save, options=options, asks_name=True))

    def action_edit(self, external: bool = False) -> None:
        if not (name := self.browser.current):
            return
        try:
            opened = self.folder.read_text(name) or ""
        except BoundmemError:
            return

        def change(draft: Draft, text: str) -> str:
            now = draft.text(name) or ""
            if now in (opened, ""):
                draft.put(name, text.replace("\n", usual_line_end(opened)))
                return "Saved. u takes it back."
            draft.put(name, merge_lines(now, text))
            return "The note changed outside while you edited it. The lines of both are kept."

        def save(typed: Typed) -> str:
            return self.folder.commit(AUTHOR, "edited a note", lambda draft: change(draft, typed.text)).value

        self.edit(Form(name, save, opened), external)

    async def action_remove(self) -> None:
        def remove() -> None:
            self.folder.commit(AUTHOR, "removed a note", lambda draft: draft.put_verbatim(name, None))

        if name := self.browser.current or "":
            await self.attempt(remove, "Removed. u takes it back.")

    def _text_of(self, name: str) -> Content:
        try:
            return literal(unix_lines(self.folder.read_text(name) or ""))
        except BoundmemError as error:
            return literal(str(error), BAD)
