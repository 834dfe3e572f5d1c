"""Erasing from session pages. A turn is erased whole, as from the log, and so is a title made from it.

Pages are changed in place, since the history does not cover them.
"""

from collections.abc import Iterator
from contextlib import suppress

from boundmem.errors import StorageError
from boundmem.folder.files import Files
from boundmem.logs.sessions import page
from boundmem.store.copies import PAGES
from boundmem.upkeep.forget.directory import directories, erase_file
from boundmem.upkeep.forget.job import Job
from boundmem.upkeep.forget.traces import bare


def readable_pages(files: Files) -> Iterator[tuple[str, page.Head, str]]:
    """Yield (name, head, text). `erase_pages` reports a page that cannot be read."""
    for name in files.tree(PAGES).names:
        with suppress(StorageError):
            if head := page.head_of(text := files.read(name).text(name) or ""):
                yield name, head, text


def is_title_from(name: str, request: str) -> bool:
    """True if the page's title came from the request. Its last word may be cut short, so it is ignored."""
    title = page.title_in(name)
    return title != page.UNTITLED and bare(title).rpartition(" ")[0] in bare(request)


def trace_pages(job: Job) -> None:
    """Add to the needle the titles to erase, and to the traces the sessions that lose a turn."""
    own_requests: dict[str, list[str]] = {}
    for turn in job.turns:
        own_requests.setdefault(turn.session, []).extend([turn.text] * turn.by_person)
    for name, head, text in (each for files in directories(job) for each in readable_pages(files)):
        gone = page.without(text, job.needle.is_in_turn)[1]
        job.traces.sessions.update(turn.session for turn in gone)
        requests = [turn.text for turn in gone if turn.by_person] + own_requests.get(head.session, [])
        # Another device may have erased the title already, while this device's links still hold it.
        if any(page.title_in(name) == page.UNTITLED or is_title_from(name, text) for text in requests):
            job.needle.untitled.add(page.untitled(page.link_name(name)))


def erase_pages(job: Job) -> list[str]:
    gone = []
    for files in directories(job):
        tree = files.tree(PAGES)
        for name in (*tree.names, *tree.placeholders, *tree.odd):
            gone += erase_file(job, files, name)
    return gone
