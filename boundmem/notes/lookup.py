"""Finds a note's file from what it is called. It never reaches a store, or a file outside the directory.

A file's name counts first: in this project, the topics and the skills. A `[[link]]` that is only read
then reaches all of our folders, as in Obsidian. Last come the `name` and `aliases` in the frontmatter.
"""

import os
from contextlib import suppress

from boundmem.errors import BoundmemError, RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.notes.files import inside, is_note, note_names, read_page
from boundmem.notes.names import (
    DAILY,
    SCRATCHPAD,
    SKILL_FILE,
    SKILLS,
    TOPICS,
    area,
    checked,
    file_slug,
    is_link,
    project_folder,
    short_name,
    skill_name,
    skill_slug,
    slug,
    split_topic,
    stem,
    topic_name,
)
from boundmem.store.portable import folded, is_reserved
from boundmem.store.screen import preview

_WRITABLE = ("projects", TOPICS, SKILLS)
_READABLE = (*_WRITABLE, DAILY, "archive", "sessions", SCRATCHPAD)


def folders_of(project: str | None, type: str | None) -> list[str]:
    if type in ("topic", "skill"):
        return [f"{type}s"]
    if project is None and type:
        raise RefusedError(
            "This session has no working directory, so it has no project notes. Use a topic instead."
        )
    own = [project_folder(project)] if project else []
    return own if type else [*own, TOPICS, SKILLS]


def names_of(folder: Folder, project: str | None, type: str | None) -> list[str]:
    return [name for prefix in folders_of(project, type) for name in note_names(folder, prefix)]


def find_note(
    folder: Folder, project: str | None, given: str, type: str | None, *, read_only: bool = False
) -> str | None:
    called = checked(given)
    path = f"{called}.md"
    if area(path) in (_READABLE if read_only else _WRITABLE) and _is_there(folder, path):
        return folder.files.spelt_on_disk(path)
    for prefix in folders_of(project, type or _type_in(called)):
        if _is_there(folder, exact := f"{prefix}/{path}"):
            return folder.files.spelt_on_disk(exact)
        tree = folder.files.tree(prefix)
        unreadable = [problem for name, problem in tree.unreadable.items() if _may_hold(name, called)]
        if match := _only(_matching(list(filter(is_note, tree.names)), prefix, called), given):
            return match
        if unreadable:
            raise StorageError(
                f"The note {preview(given)!r} may be there, but is out of reach. {unreadable[0]}"
            )
    return None


def known_note(
    folder: Folder, project: str | None, given: str, type: str | None, *, read_only: bool = False
) -> str | None:
    """Like `find_note`, but also look by link and by alias, which reads many more files."""
    if name := find_note(folder, project, given, type, read_only=read_only):
        return name
    called = checked(given)
    if read_only and is_link(given):
        names = (name for top in _READABLE for name in folder.files.tree(top).names)
        if name := _only([n for n in names if folded(f"/{n}").endswith(folded(f"/{called}.md"))], given):
            return name
    for prefix in folders_of(project, type):
        near = filter(is_note, folder.files.tree(prefix).names)
        if name := _only([each for each in near if _key(called) in _aliases(folder, each)], given):
            return name
    return None


def existing_note(
    folder: Folder, project: str | None, given: str, type: str | None, *, read_only: bool = False
) -> str:
    if name := known_note(folder, project, given, type, read_only=read_only):
        return inside(folder, name)
    from difflib import get_close_matches

    trees = map(folder.files.tree, folders_of(project, None))
    known = [short_name(name) for tree in trees for name in tree.names if is_note(name)]
    close = get_close_matches(slug(checked(given)), known[:2000], 3)
    hint = f"Did you mean {' or '.join(close)}?" if close else "List the notes to see their names."
    raise RefusedError(f"There is no note {preview(given)!r}. {hint}")


def new_note(project: str | None, given: str, type: str | None) -> str:
    called = checked(given)
    type = type or _type_in(called) or "project"
    if type == "topic":
        category, title = split_topic(called)
        return topic_name(category or "general", title)
    if type == "skill":
        return skill_name(_skill_title(called))
    prefix = folders_of(project, type)[0]
    return f"{prefix}/{file_slug(called.removeprefix(f'{prefix}/'))}.md"


def _type_in(called: str) -> str | None:
    if called.startswith(f"{SKILLS}/"):
        return "skill"
    category, title = split_topic(called)
    # projects/<id>/<note> is a project note's own path.
    is_path = called.startswith("projects/") and "/" in title
    return "topic" if (category and not is_path) or called.startswith(f"{TOPICS}/") else None


def _matching(names: list[str], prefix: str, called: str) -> list[str]:
    if prefix == TOPICS:
        category, called = split_topic(called)
        names = [name for name in names if not category or name.startswith(f"{TOPICS}/{category}/")]
    elif prefix == SKILLS:
        called = _skill_title(called)
    # A new file's name may be cut short.
    wanted = {_key(called), _key(skill_slug(called) if prefix == SKILLS else file_slug(called))}
    return [name for name in names if _key(stem(name)) in wanted]


def _key(title: str) -> str:
    key = slug(title).replace("_", "-")
    return key if key.isascii() else folded(key)


def _aliases(folder: Folder, name: str) -> list[str]:
    with suppress(BoundmemError):
        if page := read_page(folder, inside(folder, name)):
            return list(map(_key, [page.get("name"), *page.frontmatter.get_list("aliases")]))
    return []


def _only(matches: list[str], given: str) -> str | None:
    if len(matches) > 1:
        choices = ", ".join(matches[:10])
        raise RefusedError(f"More than one note is called {preview(given)!r}. Give one of: {choices}")
    return next(iter(matches), None)


def _may_hold(prefix: str, called: str) -> bool:
    """True if the note could be in this folder. A topic's category rules out the other categories."""
    category = split_topic(called)[0]
    is_category = area(prefix) == TOPICS and prefix != f"{TOPICS}/"
    return not (category and is_category) or prefix.startswith(f"{TOPICS}/{category}/")


def _skill_title(called: str) -> str:
    title = called.removeprefix(f"{SKILLS}/").removesuffix(f"/{SKILL_FILE[:-3]}")
    return title if slug(title) else called


def _is_there(folder: Folder, name: str) -> bool:
    is_hidden = any(not part or part.startswith(".") for part in name.split("/"))
    # On Windows, aux.md is a device, which is there in every folder.
    is_device = os.name == "nt" and any(map(is_reserved, name.split("/")))
    return not (is_hidden or is_device) and is_note(name) and os.path.lexists(folder.directory / name)
