"""Claude Code's auto memory, and pi-memory-cc, which keeps the same files: a folder of notes per project.

Each note keeps its text and frontmatter. Their MEMORY.md is an index, which is derived here: a line of it
describes a note that has no description, and whatever else it holds becomes a note of its own.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.logs.project import project_id
from boundmem.notes.index import type_of
from boundmem.notes.names import project_folder, slug
from boundmem.notes.outline import one_line, passages
from boundmem.notes.page import Page
from boundmem.places import agent_dir
from boundmem.store.screen import defused
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.note_files import Arrival, Reader, whole_note
from boundmem.upkeep.importers.path_slugs import folder_of, is_path_slug

_INDEX = "MEMORY.md"
_POINTER = re.compile(r"\s*+[-*+] \[[^\]]*+\]\((?:\./)?([^)]+\.md)\)[\s:—–-]*+(.*)")
_HOMELESS = " (its project is not on this device; import that folder from inside the project to attach it)"


def plan_claude_code(folder: Folder, path: Path | None) -> ImportPlan:
    usual = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"
    return _plan(Reader(folder, path or usual, "Claude Code's projects folder, or of one memory folder"))


def plan_pi_memory_cc(folder: Folder, path: Path | None) -> ImportPlan:
    # It looks in ~/.pi wherever pi's own folder is.
    usual = agent_dir() / "memory"
    usual = usual if usual.is_dir() else Path("~/.pi/agent/memory").expanduser()
    return _plan(Reader(folder, path or usual, "pi-memory-cc's memory folder, or of one project's"))


def _plan(reader: Reader) -> ImportPlan:
    folder, root = reader.folder, reader.root.absolute()
    reader.check_folders(root, lambda prefix: prefix in ("projects/", "memory/"))
    several = [
        child
        for parent in (root, root / "projects", root / "memory")
        for child in sorted(parent.glob("*"))
        if is_path_slug(child.name) and os.path.isdir(child)
    ]
    arrivals: list[Arrival] = []
    for source in several or [root.parent if root.name == "memory" else root]:
        notes = source / "memory" if os.path.isdir(source / "memory") else source
        reader.check_folders(notes, lambda prefix: False)
        if not any(notes.glob("*.md")):
            continue
        place = folder_of(source.name) or (None if several else Path.cwd())
        project = project_id(folder.home, folder.directory, place) if place else _shelf(source.name)
        arrivals += _notes(reader, notes, project, "" if place else _HOMELESS)
    if not (arrivals or several or reader.problems or reader.sieve.forgotten):
        raise RefusedError(f"{root} holds no notes. Nothing was changed. Give the folder that has {_INDEX}.")
    return reader.plan(arrivals)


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
            name = f"{project_folder(project)}/{slug(defused(file.removesuffix('.md'))) or 'note'}.md"
            yield whole_note(source / file, name, page.set("type", type_of(name, page)), remark)
