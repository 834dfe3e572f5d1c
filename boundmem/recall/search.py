"""Searching everything that is kept: turns, stores, the archive, notes and observations."""

from dataclasses import dataclass
from math import inf

from msgspec.structs import replace

from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.recall.exchanges import Extract, extracts, without_open_request
from boundmem.recall.hits import Hit, hit_for
from boundmem.recall.index.catchup import Progress, catch_up_later, no_progress
from boundmem.recall.index.tables import Index, with_index
from boundmem.recall.maintenance import not_searched, update
from boundmem.recall.rank.corrections import corrections_first
from boundmem.recall.rank.finder import Finder, one_of_each
from boundmem.recall.rank.query import Query, parse_query
from boundmem.recall.rank.related import related_passages
from boundmem.recall.semantic.modes import MODES, Mode, load_models

MAX_LIMIT = 1000
_NAMED_AT_MOST = 3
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
    # For each hit, the passages of its exchange that are worth reading, if they were asked for.
    extracts: list[Extract]


def search(
    folder: Folder,
    text: str,
    *,
    limit: int = 8,
    mode: str | None = None,
    project: str | None = None,
    session: str | None = None,
    by_exchange: bool = False,
    related: int = 0,
    patience: float = inf,
    progress: Progress = no_progress,
) -> Results:
    """Search one project and what belongs to none; or, with no project, everything.

    There is a hit for each turn, or with `by_exchange` for each exchange. `session` is the one that asks.
    The index is brought up to date first. What takes over `patience` seconds is left to the background.
    """
    query = parse_query(text)
    if isinstance(limit, bool) or not isinstance(limit, int) or not 1 <= limit <= MAX_LIMIT:
        raise RefusedError(f"The limit must be a whole number from 1 to {MAX_LIMIT:,}.")
    models = load_models(folder.config.recall, _mode(mode or folder.config.recall.mode))

    def work(index: Index) -> Results:
        if not (complete := update(index, folder, models, patience, progress)):
            catch_up_later(folder, models.mode)
        # From here on, every read sees one state of the index.
        index.database.execute("BEGIN")
        scope = index.scope(project) if project else index.everything()
        finder = Finder(index, folder, models)
        ranking = finder.find(query, scope, limit)
        ranking = replace(ranking, ranked=without_open_request(index, ranking, session))
        ranked = corrections_first(finder, ranking)
        parts = extracts(index, ranked, query, limit) if by_exchange else []
        best = [part.best for part in parts] if by_exchange else one_of_each(ranked)[:limit]
        hits = [hit_for(index, one.passage, one.score) for one in best]
        linked = related_passages(index, [one.passage for one in best], scope, related) if related else []
        shown = {part.best.passage.exchange for part in parts}
        near = [
            hit_for(index, passage, score)
            for passage, score in linked
            if passage.exchange not in shown and finder.is_current(passage)
        ]
        notices = [models.notice, None if complete else _BEHIND, *not_searched(index, _NAMED_AT_MOST)]
        return Results(query, hits, models.mode, tuple(filter(None, notices)), near, parts)

    return with_index(folder.home, work, wait=min(patience, 10))


def _mode(name: str) -> Mode:
    if name not in MODES:
        raise RefusedError(f"Unknown mode {str(name)[:40]!r}. Use one of: {', '.join(MODES)}.")
    return MODES[MODES.index(name)]
