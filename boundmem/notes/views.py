"""Notes as plain text, for a person or a model. The caller screens what goes to a model."""

from collections.abc import Iterator, Sequence

from boundmem.notes.files import is_note
from boundmem.notes.index import Summary, summarise, unreadable
from boundmem.notes.lookup import folders_of
from boundmem.notes.notebook import Notebook, Type
from boundmem.notes.scratchpad import Todo
from boundmem.notes.writing import Written
from boundmem.store.screen import preview


def summaries(notebook: Notebook, type: Type | None = None) -> list[Summary]:
    return list(each_summary(notebook, type))


def each_summary(notebook: Notebook, type: Type | None) -> Iterator[Summary]:
    """All of this project's notes, the topics and the skills, or those of one type, by name."""
    for prefix in folders_of(notebook.project, type):
        tree = notebook.folder.files.tree(prefix)
        yield from (unreadable(name, problem) for name, problem in tree.unreadable.items())
        found = (summarise(notebook.folder, name) for name in filter(is_note, [*tree.names, *tree.odd]))
        yield from (note for note in found if type in (None, note.type) or note.problem)


def checklist(items: Sequence[Todo]) -> list[str]:
    return [f"[{'x' if item.done else ' '}] {item.text}" for item in items]


def outcome(written: Written, done: str) -> str:
    if not written.changed:
        return f"{written.name} has that already; nothing changed."
    kept = f" Its other sections stay: {preview(', '.join(written.kept), 200)}." if written.kept else ""
    return f"{done} {written.name}.{kept}"
