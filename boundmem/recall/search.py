"""Searching everything that is kept: turns, stores, the archive, notes and observations."""

import sqlite3
from dataclasses import dataclass
from math import inf

from boundmem.disk.sqlite import BusyError, with_database
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.recall.hits import Hit, hit_for
from boundmem.recall.index.catchup import Progress, catch_up, catch_up_later, no_progress
from boundmem.recall.index.tables import Index
from boundmem.recall.rank.finder import Finder, Method
from boundmem.recall.rank.query import Query, parse_query
from boundmem.recall.semantic.modes import MODES, Mode, Models, load_models

MAX_LIMIT = 1000
_BEHIND = "The index is still catching up, so some text was not searched. Try again in a moment."


@dataclass(frozen=True)
class Results:
    query: Query
    hits: list[Hit]
    # The mode that was used. If it is not the one asked for, a notice says why.
    mode: Mode
    notices: tuple[str, ...]
    # What goes with the hits without matching the query, if it was asked for.
    related: list[Hit]


def search(
    folder: Folder,
    text: str,
    *,
    limit: int = 8,
    mode: str | None = None,
    project: str | None = None,
    related: int = 0,
    patience: float = inf,
    progress: Progress = no_progress,
    method: Method | None = None,
) -> Results:
    """Search one project and what belongs to none; or, with no project, everything.

    The index is brought up to date first. What takes over `patience` seconds is left to the background.
    """
    query = parse_query(text)
    if isinstance(limit, bool) or not isinstance(limit, int) or not 1 <= limit <= MAX_LIMIT:
        raise RefusedError(f"The limit must be a whole number from 1 to {MAX_LIMIT:,}.")
    models = load_models(folder.config.recall, _mode(mode or folder.config.recall.mode))

    def work(database: sqlite3.Connection) -> Results:
        index = Index(database)
        if not (complete := update(index, folder, models, patience, progress)):
            catch_up_later(folder, models.mode)
        # From here on, every read sees one state of the index.
        database.execute("BEGIN")
        scope = index.scope(project) if project else index.everything()
        finder = Finder(index, folder, models, method or Method())
        ranked = finder.find(query, scope, limit).ranked
        hits = [hit_for(index, one.passage, one.score) for one in ranked]
        near = []
        if related:
            from boundmem.recall.rank.related import related_passages

            found = related_passages(index, ranked, scope, related)
            near = [hit_for(index, passage, score) for passage, score in found if finder.is_current(passage)]
        notices = [models.notice, None if complete else _BEHIND]
        return Results(query, hits, models.mode, tuple(filter(None, notices)), near)

    return with_database(folder.home, work, wait=min(patience, 10))


def update(index: Index, folder: Folder, models: Models, patience: float, progress: Progress) -> bool:
    """Index, and if there is a model embed, what is new. Says whether that was all of it."""
    if not catch_up(index, folder, patience=patience, progress=progress):
        return False
    if not models.embedder:
        return True

    from boundmem.recall.semantic.vectors import embed_pending

    try:
        return embed_pending(index, models.embedder, patience=patience, progress=progress)
    except BusyError:
        return False


def _mode(name: str) -> Mode:
    if name not in MODES:
        raise RefusedError(f"Unknown mode {str(name)[:40]!r}. Use one of: {', '.join(MODES)}.")
    return MODES[MODES.index(name)]
