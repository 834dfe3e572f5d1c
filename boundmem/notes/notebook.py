"""Notes by the names that people and models give them. The tool, the commands and the hosts all use this.

A name is looked up as a path below the memory directory, then among this project's notes, the topics and
the skills. Letter case and punctuation do not count. Each change is one revision.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar, get_args

from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.language.compare import compare
from boundmem.language.keys import key_words
from boundmem.notes import daily, scratchpad, topics, writing
from boundmem.notes.files import admitted_lines, inside, is_inside
from boundmem.notes.lookup import existing_note, find_note, folders_of, known_note, names_of, new_note
from boundmem.notes.names import TOPICS, NoteType, area, checked, is_link, split_topic, stem
from boundmem.notes.picking import pick
from boundmem.notes.properties import stamp
from boundmem.notes.provenance import Provenance
from boundmem.notes.writing import Written
from boundmem.store.format import unix_lines

Type = Literal[NoteType, "topic", "skill"]
TYPES: tuple[Type, ...] = get_args(Type)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Notebook:
    folder: Folder
    author: str
    project: str | None = None
    session: str | None = None
    # Returns the link name of the session's page, or "".
    session_page: Callable[[], str] = str

    @property
    def directory(self) -> Path:
        """The folder of this project's notes. It is made with the first note."""
        return self.folder.directory / folders_of(self.project, "project")[0]

    def names(self, type: Type | None = None) -> list[str]:
        """Any of the four types gives all of this project's notes; None adds the topics and skills."""
        return names_of(self.folder, self.project, type)

    def find(self, given: str, type: Type | None = None) -> str:
        return existing_note(self.folder, self.project, given, type, read_only=True)

    def read(self, given: str, type: Type | None = None) -> str:
        """Return the note's text, unscreened."""
        return unix_lines(self.folder.read_text(self.find(given, type)) or "")

    def save(
        self, given: str, content: str, type: Type | None = None, description: str = "", replaces: str = ""
    ) -> Written:
        """Write a project note or a skill. A topic gains a claim, which supersedes what it contradicts.

        `replaces` names a claim to supersede; in another note, the only span to change.
        """

        def change(draft: Draft) -> Written:
            name = self._target(given, type, by_alias=is_link(given))
            if area(name) == TOPICS:
                return self._claim(draft, name, given, content, replaces)
            if replaces and draft.text(name):
                return writing.edit_note(draft, name, replaces, content)
            return writing.save_note(draft, name, content, _note_type(type), description)

        return self._change_note("saved a note", change)

    def append(self, given: str, content: str, type: Type | None = None) -> Written:
        def change(draft: Draft) -> Written:
            name = self._target(given, type, by_alias=True)
            if area(name) == TOPICS:
                return self._claim(draft, name, given, content, "")
            return writing.append_note(draft, name, content, _note_type(type))

        return self._change_note("added to a note", change)

    def edit(self, given: str, old: str, new: str, type: Type | None = None) -> Written:
        """Swap a span. In a topic, the claim that held it is superseded by the one that results."""

        def change(draft: Draft) -> Written:
            name = existing_note(self.folder, self.project, given, type)
            claims = topics.draft_topic(draft, name).current if area(name) == TOPICS else []
            if not any(old.strip() in claim.text for claim in claims):
                return writing.edit_note(draft, name, old, new)
            claim = pick([claims], old, "claim")
            text = writing.swapped(claim.text, old.strip(), new.strip(), name)
            if key_words(text) == key_words(claim.text):
                return writing.edit_note(draft, name, claim.text, text)
            return self._claim(draft, name, given, text, claim.text)

        return self._change_note("edited a note", change)

    def remove(self, given: str, type: Type | None = None, part: str = "") -> Written:
        """Delete a note; or just the span or the claim that `part` names."""

        def change(draft: Draft) -> Written:
            name = existing_note(self.folder, self.project, given, type)
            if not part:
                return writing.remove_note(draft, name)
            if area(name) != TOPICS:
                return writing.edit_note(draft, name, part, "")
            claim = pick([topics.draft_topic(draft, name).current], part, "claim")
            return Written(name, superseded=(topics.supersede(draft, name, claim.id, date.today()).text,))

        return self._change_note("removed from the notes", change)

    def clear(self) -> int:
        """Delete all of this project's notes, and return their number."""

        def change(draft: Draft) -> int:
            names = [name for name in self.names("project") if is_inside(self.folder, name)]
            for name in names:
                draft.put_verbatim(name, None)
            return len(names)

        return self._commit("cleared a project's notes", change)

    def log(self, content: str) -> str:
        """Append to today's log, and return the file's name."""
        now, page = datetime.now(), self._page
        return self._commit(
            "added to the daily log", lambda draft: daily.append_log(draft, content, now, page)
        )

    def items(self) -> list[scratchpad.Todo]:
        """The scratchpad items that show in this project."""
        return scratchpad.shown_in(self.project, scratchpad.read_items(self.folder))

    def add_items(self, content: str) -> list[str]:
        return self._commit(
            "added to the scratchpad", lambda draft: scratchpad.add_items(draft, content, self.project)
        )

    def mark_item(self, wanted: str, *, done: bool) -> scratchpad.Todo:
        summary = f"{'ticked' if done else 'reopened'} a scratchpad item"
        return self._commit(
            summary, lambda draft: scratchpad.mark_item(draft, wanted, self.project, done=done)
        )

    def clear_items(self, only: str | None = None) -> list[scratchpad.Todo]:
        return self._commit(
            "cleared scratchpad items", lambda draft: scratchpad.clear_items(draft, only, self.project)
        )

    @cached_property
    def _page(self) -> str:
        return self.session_page()

    def _commit(self, summary: str, change: Callable[[Draft], Value]) -> Value:
        return self.folder.commit(self.author, summary, change).value

    def _change_note(self, summary: str, change: Callable[[Draft], Written]) -> Written:
        # Before the commit, because writing the session's page takes the same lock.
        page = self._page

        def stamped(draft: Draft) -> Written:
            written = change(draft)
            stamp(draft, written.name, date.today(), page)
            return written

        committed = self.folder.commit(self.author, summary, stamped)
        return replace(committed.value, changed=committed.revision is not None)

    def _target(self, given: str, type: Type | None, *, by_alias: bool) -> str:
        found = (known_note if by_alias else find_note)(self.folder, self.project, given, type)
        return inside(
            self.folder, found or self.folder.files.spelt_on_disk(new_note(self.project, given, type))
        )

    def _claim(self, draft: Draft, name: str, given: str, content: str, replaces: str) -> Written:
        by = "agent" if self.author.startswith("tool") else "user"
        sessions = (self.session,) if self.session else ()
        source = Provenance(date.today(), by, sessions, self.project or "", page=self._page)
        before = topics.draft_topic(draft, name).current
        named = pick([before], replaces, "claim") if replaces else None
        usual: topics.Kind = "preference" if name.startswith(f"{TOPICS}/preferences/") else "fact"
        title = split_topic(checked(given))[1]
        gone: list[topics.Claim] = []
        for text in admitted_lines(content, "A claim"):
            left = [claim for claim in before if claim not in gone]
            old = [claim for claim in left if claim is named or _supersedes(text, claim.text, stem(name))]
            kind = old[0].kind if old else usual
            new = topics.add_claim(draft, name, text, source, kind, title=title, replaces=[c.id for c in old])
            gone += [claim for claim in old if claim.id != new.id]
        return Written(name, superseded=tuple(claim.text for claim in gone))


def _supersedes(new: str, old: str, subject: str) -> bool:
    """True if `new` corrects the first sentence of `old`. Correcting a later one leaves it current."""
    relation, sentence = compare(new, old, subject)
    return relation == "corrects" and old.startswith(sentence)


def _note_type(type: Type | None) -> NoteType | None:
    return None if type == "topic" or type == "skill" else type
