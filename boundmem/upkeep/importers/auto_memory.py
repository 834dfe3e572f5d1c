"""Claude Code's auto memory, and pi-memory-cc, which keeps the same files: a folder of notes per project.

Each note keeps its text and frontmatter. Their MEMORY.md is an index, which is derived here: a line of it
describes a note that has no description, and whatever else it holds becomes a note of its own.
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
from boundmem.places import agent_dir
from boundmem.store.screen import defused
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.note_files import Arrival, Reader, whole_note
from boundmem.upkeep.importers.path_slugs import folder_of, is_path_slug

_INDEX = "MEMORY.md"
_POINTER = re.compile(r"\s*+[-*+] \[[^\]]*+\]\((?:\./)?([^)]+\.md)\)[\s:—–-]*+(.*)")
_WANTED = "Claude Code's projects folder, or of one memory folder"
_HOMELESS = " (its project is not on this device; import that folder from inside the project to attach it)"


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def plan_claude_code(folder: Folder, path: Path | None) -> ImportPlan:
    if path is None and (plan := plan_auto_memory(folder)):
        return plan
    return _plan(Reader(folder, path or claude_folder() / "projects", _WANTED))


def plan_auto_memory(folder: Folder) -> ImportPlan | None:
    """Claude Code's notes in its projects folder, and wherever its settings name. None if it has none."""
    usual, moved = claude_folder() / "projects", _moved_folders()
    if not (moved or usual.is_dir()):
        return None
    reader = Reader(folder, usual if usual.is_dir() else next(iter(moved)), _WANTED)
    arrivals = _arrivals(reader, _project_folders(reader), None) if usual.is_dir() else []
    for notes, place in moved.items():
        if not notes.resolve().is_relative_to(folder.directory.resolve()):
            arrivals += _folder_notes(reader, notes, place, notes.name)
    return reader.plan(arrivals) if arrivals or reader.problems or reader.sieve.forgotten else None


def _moved_folders() -> dict[Path, Path | None]:
    """Each "autoMemoryDirectory", and the project whose settings name it; None for the user's settings."""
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
    # It looks in ~/.pi wherever pi's own folder is.
    usual = agent_dir() / "memory"
    usual = usual if usual.is_dir() else Path("~/.pi/agent/memory").expanduser()
    return _plan(Reader(folder, path or usual, "pi-memory-cc's memory folder, or of one project's"))


def _plan(reader: Reader) -> ImportPlan:
    root, several = reader.root.absolute(), _project_folders(reader)
    lone = root.parent if root.name == "memory" else root
    arrivals = _arrivals(reader, several, None) if several else _arrivals(reader, [lone], Path.cwd())
    if not (arrivals or several or reader.problems or reader.sieve.forgotten):
        raise RefusedError(f"{root} holds no notes. Nothing was changed. Give the folder that has {_INDEX}.")
    return reader.plan(arrivals)


def _project_folders(reader: Reader) -> list[Path]:
    root = reader.root.absolute()
    reader.check_folders(root, lambda prefix: prefix in ("projects/", "memory/"))
    return [
        child
        for parent in (root, root / "projects", root / "memory")
        for child in sorted(parent.glob("*"))
        if is_path_slug(child.name) and os.path.isdir(child)
    ]


def _arrivals(reader: Reader, sources: list[Path], default_place: Path | None) -> list[Arrival]:
    arrivals: list[Arrival] = []
    for source in sources:
        notes = source / "memory" if os.path.isdir(source / "memory") else source
        place = folder_of(source.name) if any(notes.glob("*.md")) else None
        arrivals += _folder_notes(reader, notes, place or default_place, source.name)
    return arrivals


def _folder_notes(reader: Reader, notes: Path, place: Path | None, name: str) -> list[Arrival]:
    """Notes go to the project at `place`, or without one to a shelf of that name."""
    reader.check_folders(notes, lambda prefix: False)
    if not any(notes.glob("*.md")):
        return []
    project = project_id(reader.folder.home, reader.folder.directory, place) if place else _shelf(name)
    return list(_notes(reader, notes, project, "" if place else _HOMELESS))


def _note_name(folder: Folder, project: str, title: str) -> str:
    """A long name is cut short, unless an earlier import has used it whole."""
    whole, short = (f"{project_folder(project)}/{make(title) or 'note'}.md" for make in (slug, file_slug))
    return folder.files.spelt_on_disk(whole if os.path.lexists(folder.directory / whole) else short)


def _shelf(path_slug: str) -> str:
    return "imported-" + slug(path_slug)[-70:].strip("-")


def _notes(reader: Reader, source: Path, project: str, remark: str) -> Iterator[Arrival]:
    texts = {path.relative_to(source).as_posix(): text for path, text in reader.files(source, "**/*.md")}
    hooks, rest = {}, []
    for line in texts.pop(_INDEX, "").split("\n"):
        if (pointer := _POINTER.fullmatch(line)) and pointer[1] in texts:
            hooks[pointer[1]] = one_line(pointer[2])
        else:
            rest.append(line)
    if passages(Page.parse("\n".join(rest)).lines):
        texts[_INDEX] = "\n".join(rest).strip()
    for file, text in texts.items():
        page = Page.parse(text)
        page = page.set("description", page.get("description") or hooks.get(file, ""))
        if reader.sieve.passes(file, page.text):
            name = _note_name(reader.folder, project, defused(file.removesuffix(".md")))
            yield whole_note(source / file, name, page.set("type", type_of(name, page)), remark)
