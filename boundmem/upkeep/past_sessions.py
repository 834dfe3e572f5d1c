"""Giving pages to the sessions from before `capture.sync` was on, and to imported ones."""

from collections.abc import Sequence
from functools import partial

from boundmem.errors import storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.project import projects_within
from boundmem.logs.sessions.catalog import Catalog, with_catalog
from boundmem.logs.sessions.publishing import Publisher
from boundmem.recall.index.catchup import Progress, no_progress


def without_pages(folder: Folder) -> list[str]:
    """Return the sessions with turns that no page ever had. Excluded folders' projects are left out."""
    publisher = Publisher(folder)

    def find(catalog: Catalog) -> list[str]:
        excluded = projects_within(folder.home, folder.directory, folder.config.capture.exclude)
        return [
            session.id
            for session in catalog.sessions()
            if session.project not in excluded
            and not catalog.pages(session.id)
            and publisher.lacks(session.id, catalog.turns(session.id))
        ]

    with storage_errors("list the past sessions"):
        return with_catalog(folder, find)


def add_pages(folder: Folder, sessions: Sequence[str], progress: Progress = no_progress) -> int:
    """Return how many pages were written."""
    publisher = Publisher(folder)

    def write(catalog: Catalog) -> int:
        count = 0
        for done, session in enumerate(sessions, 1):
            count += publisher.publish_past(session, partial(catalog.turns, session))
            progress("Writing pages", done, len(sessions))
        return count

    return with_catalog(folder, write)
