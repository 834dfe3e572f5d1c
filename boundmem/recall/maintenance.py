"""Looking at the index, bringing all of it up to date, and purging it of erased text."""

import sqlite3
from dataclasses import dataclass
from math import inf

from boundmem.disk.sqlite import BusyError, index_folder, purge, writing
from boundmem.folder.folder import Folder
from boundmem.logs.sessions import catalog, following
from boundmem.recall.index.catchup import Progress, catch_up, no_progress, worker_is_busy
from boundmem.recall.index.file_feed import drop_changed, unsearched
from boundmem.recall.index.tables import SCHEMA, Index, start_afresh, with_index
from boundmem.recall.index.turn_feed import drop_erased, page_follower, turn_backlog
from boundmem.recall.semantic.modes import Mode, Models, load_models
from boundmem.store.screen import defused


@dataclass(frozen=True)
class IndexStatus:
    path: str
    bytes: int
    # How many turns, entries of each store, sections of notes and observations it holds.
    counts: dict[str, int]
    passages: int
    embedded: int
    current: bool
    working: bool
    mode: Mode
    notices: tuple[str, ...]

    def lines(self) -> list[str]:
        held = ", ".join(f"{kind} {count:,}" for kind, count in self.counts.items()) or "nothing yet"
        behind = "catching up in the background" if self.working else "behind; the next search catches up"
        return [
            f"Index    {self.path} ({self.bytes / 1e6:,.1f} MB, {'up to date' if self.current else behind})",
            f"Holds    {held}",
            f"Mode     {self.mode} ({self.embedded:,} of {self.passages:,} passages embedded)",
            *self.notices,
        ]


def index_status(folder: Folder) -> IndexStatus:
    """It catches up for a moment first, so that the counts are today's unless much is waiting."""
    models = load_models(folder.config.recall, folder.config.recall.mode)
    path = index_folder(folder.home)

    def work(index: Index) -> IndexStatus:
        database = index.database
        current = catch_up(index, folder, patience=1)
        database.execute("BEGIN")
        counts = dict(database.execute("SELECT kind, count(*) FROM passages WHERE piece = 0 GROUP BY kind"))
        passages = index.everything().size
        is_stale = models.embedder and index.state("model") != models.embedder.key
        notices = [models.notice, *not_searched(index)]
        return IndexStatus(
            path=str(path),
            bytes=index.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"),
            counts=counts,
            passages=passages,
            embedded=0 if is_stale else passages - index.unembedded(),
            current=current,
            working=worker_is_busy(folder.home),
            mode=models.mode,
            notices=tuple(filter(None, notices)),
        )

    return with_index(folder.home, work)


def not_searched(index: Index, most: int | None = None) -> list[str]:
    """Name the files and folders that could not be read, or only the first `most`."""
    problems = filter(None, [*unsearched(index), following.unreadable(index.database)])
    notices = [f"Not searched: {defused(problem)}" for problem in problems]
    if most is not None and len(notices) > most:
        notices[most:] = [f"And {len(notices) - most:,} more. See: boundmem index status"]
    return notices


def update_index(folder: Folder, mode: Mode, progress: Progress = no_progress) -> list[str]:
    """Catch up with everything. Gives a notice if the mode is not there."""
    models = load_models(folder.config.recall, mode)
    with_index(folder.home, lambda index: update(index, folder, models, inf, progress))
    return [models.notice] if models.notice else []


def update(index: Index, folder: Folder, models: Models, patience: float, progress: Progress) -> bool:
    """Index, and if there is a model embed, what is new. Return whether that was all of it."""
    if not catch_up(index, folder, patience=patience, progress=progress):
        return False
    if not models.embedder:
        return True

    from boundmem.recall.semantic.vectors import embed_pending

    try:
        return embed_pending(index, models.embedder, patience=patience, progress=progress)
    except BusyError:
        return False


def purge_index(folder: Folder) -> None:
    """Drop erased turns and rewritten files from the index, and leave no trace of them.

    Call it after the erasing, holding no lock. It indexes nothing: the next search does.
    """

    def clean_passages(database: sqlite3.Connection) -> None:
        index = Index(database)
        if turn_backlog(index, folder) == "removals":
            with writing(database):
                start_afresh(database)
        drop_erased(index, folder)
        drop_changed(index, folder)
        if pages := page_follower(index, folder):
            pages.drop_changed()
        with writing(database):
            index.drop_leftovers()

    def clean_sessions(database: sqlite3.Connection) -> None:
        catalog.Catalog(database, folder).catch_up(inf)

    purge(folder.home, {SCHEMA: clean_passages, catalog.SCHEMA: clean_sessions})
