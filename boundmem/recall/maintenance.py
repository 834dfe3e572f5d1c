"""Looking at the index, bringing all of it up to date, and purging it of erased text."""

from dataclasses import dataclass
from math import inf

from boundmem.disk.sqlite import BusyError, index_folder, remove_index, writing
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.recall.index.catchup import Progress, catch_up, no_progress, worker_is_busy
from boundmem.recall.index.tables import SCHEMA, Index, with_index
from boundmem.recall.semantic.modes import Mode, Models, load_models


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
        problems = database.execute("SELECT problem FROM files WHERE problem IS NOT NULL")
        notices = [models.notice, *(f"Not searched: {problem}" for (problem,) in problems)]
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
    """Bring the index in line with erased turns and rewritten files, and leave no trace of what went.

    Call it after the erasing, holding no lock. If another process is in the way, the index is deleted.
    """

    def work(index: Index) -> bool:
        if not catch_up(index, folder):
            return False
        with writing(index.database):
            index.drop_leftovers()
        # Even with secure_delete, a page that was rearranged can keep old bytes in its unused part.
        index.database.execute("VACUUM")
        return not index.value("PRAGMA wal_checkpoint(TRUNCATE)")

    if (index_folder(folder.home) / SCHEMA.file).exists():
        try:
            is_purged = with_index(folder.home, work, wait=2)
        except StorageError:
            is_purged = False
        if not is_purged:
            remove_index(folder.home)
