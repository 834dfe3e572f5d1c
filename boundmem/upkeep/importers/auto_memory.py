"""Importing Claude Code's auto memory and pi-memory-cc. Both keep a folder of notes per project.

Each note keeps its text and frontmatter. Their MEMORY.md is an index, which boundmem derives itself: its
lines fill in missing descriptions, and any other text in it becomes a note.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.logs.project import project_id
from boundmem.notes.index import type_of
from boundmem.notes.names import file_slug, project_folder, slug
from boundmem.notes.outline import one_line, passages
from boundmem.notes.page import Page
from boundmem.places import agent_dir, claude_folder
from boundmem.store.screen import defused
from boundmem.upkeep.importers import ImportPlan, require_access
from boundmem.upkeep.importers.markdown import Addition, MarkdownReader, whole_note
from boundmem.upkeep.importers.path_slugs import folder_of, is_path_slug

_INDEX = "MEMORY.md"
_POINTER = re.compile(r"\s*+[-*+] \[[^\]]*+\]\((?:\./)?([^)]+\.md)\)[\s:—–-]*+(.*)")
_WANTED = "Claude Code's projects folder, or of one memory folder"
_UNATTACHED = " (its project is not on this device; import that folder from inside the project to attach it)"


def plan_claude_code(folder: Folder, path: Path | None) -> ImportPlan:
    if path is None and (plan := plan_auto_memory(folder)):
        return plan
    return _plan(MarkdownReader(folder, path or claude_folder() / "projects", _WANTED))


def plan_auto_memory(folder: Folder) -> ImportPlan | None:
    """Plan the notes in the projects folder and in each folder that settings name. None if there are none."""
    require_access(usual := claude_folder() / "projects")
    moved = _moved_folders()
    if not (moved or usual.is_dir()):
        return None
    reader = MarkdownReader(folder, usual if usual.is_dir() else next(iter(moved)), _WANTED)
    additions = _additions(reader, _project_folders(reader), None) if usual.is_dir() else []
    for notes, place in moved.items():
        if not notes.resolve().is_relative_to(folder.directory.resolve()):
            additions += _folder_notes(reader, notes, place, notes.name)
    return reader.plan(additions) if additions or reader.problems or reader.sieve.count else None


def _moved_folders() -> dict[Path, Path | None]:
    """Map each "autoMemoryDirectory" to the project whose settings name it, or to None if the user's do."""
    known = [folder_of(child.name) for child in sorted((claude_folder() / "projects").glob("*"))]
    files: list[tuple[Path, Path | None]] = [(claude_folder() / "settings.json", None)]
    for project in filter(None, [Path.cwd(), *known]):
        files += [(project / ".claude" / "settings.local.json", project)]
    found: dict[Path, Path | None] = {}
    for file, place in files:
        with suppress(OSError, ValueError, LookupError, TypeError, RuntimeError):
            notes = Path(json.loads(file.read_bytes())["autoMemoryDirectory"]).expanduser()
            if notes.is_absolute() and notes.is_dir():
                found.setdefault(notes, place)
    return found


def plan_pi_memory_cc(folder: Folder, path: Path | None) -> ImportPlan:
    # pi-memory-cc uses ~/.pi even if pi's own folder is elsewhere.
    usual = agent_dir() / "memory"
    usual = usual if os.path.isdir(usual) else Path("~/.pi/agent/memory").expanduser()
    return _plan(MarkdownReader(folder, path or usual, "pi-memory-cc's memory folder, or of one project's"))


def _plan(reader: MarkdownReader) -> ImportPlan:
    root, several = reader.root.absolute(), _project_folders(reader)
    lone = root.parent if root.name == "memory" else root
    additions = _additions(reader, several, None) if several else _additions(reader, [lone], Path.cwd())
    if not (additions or several or reader.problems or reader.sieve.count):
        raise RefusedError(f"{root} holds no notes. Nothing was changed. Give the folder that has {_INDEX}.")
    return reader.plan(additions)


def _project_folders(reader: MarkdownReader) -> list[Path]:
    root = reader.root.absolute()
    reader.check_folders(root, lambda prefix: prefix in ("projects/", "memory/"))
    return [
        child
        for parent in (root, root / "projects", root / "memory")
        for child in sorted(parent.glob("*"))
        if is_path_slug(child.name) and os.path.isdir(child)
    ]


def _additions(reader: MarkdownReader, sources: list[Path], default_place: Path | None) -> list[Addition]:
    additions: list[Addition] = []
    for source in sources:
        notes = source / "memory" if os.path.isdir(source / "memory") else source
        place = folder_of(source.name) if any(notes.glob("*.md")) else None
        additions += _folder_notes(reader, notes, place or default_place, source.name)
    return additions


def _folder_notes(reader: MarkdownReader, source: Path, place: Path | None, name: str) -> Iterator[Addition]:
    """Yield a folder's notes for the project at `place`; without one, for a project "imported-<name>"."""
    reader.check_folders(source, lambda prefix: False)
    if not any(source.glob("*.md")):
        return
    folder, unattached = reader.folder, "imported-" + slug(name)[-70:].strip("-")
    project = project_id(folder.home, folder.directory, place) if place else unattached
    texts = {path.relative_to(source).as_posix(): text for path, text in reader.files(source, "**/*.md")}
    descriptions, rest = {}, []
    for line in texts.pop(_INDEX, "").split("\n"):
        if (pointer := _POINTER.fullmatch(line)) and pointer[1] in texts:
            descriptions[pointer[1]] = one_line(pointer[2])
        else:
            rest.append(line)
    if passages(Page.parse("\n".join(rest)).lines):
        texts[_INDEX] = "\n".join(rest).strip()
    for file, text in texts.items():
        page = Page.parse(text)
        page = page.set("description", page.get("description") or descriptions.get(file, ""))
        if reader.sieve.passes(file, page.text):
            note = _note_name(folder, project, defused(file.removesuffix(".md")))
            page = page.set("type", type_of(note, page))
            yield whole_note(source / file, note, page, "" if place else _UNATTACHED)


def _note_name(folder: Folder, project: str, title: str) -> str:
    """A long name is cut short, unless an earlier import has used it whole."""
    whole, short = (f"{project_folder(project)}/{make(title) or 'note'}.md" for make in (slug, file_slug))
    return folder.files.spelt_on_disk(whole if os.path.lexists(folder.directory / whole) else short)
