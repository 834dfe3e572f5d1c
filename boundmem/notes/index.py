"""A line or so about each note: the index of a project, and the overview of topics and skills.

Both are derived, so they are cached in the home, where no other device rewrites them. A cached summary
counts only while its file is unchanged. All text here has passed the screen.
"""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.errors import BoundmemError
from boundmem.folder.files import odd_name_problem, usable_name
from boundmem.folder.folder import Folder
from boundmem.notes.files import inside, screened_page
from boundmem.notes.names import NOTE_TYPES, ONLY_IN, SKILLS, TOPICS, area, project_folder, short_name, stem
from boundmem.notes.outline import running_text
from boundmem.notes.page import Page
from boundmem.notes.recency import newest_notes, stamp
from boundmem.places import Home
from boundmem.store.screen import defused, preview

_GIST_CHARS = 150
_GIST_SOURCE_CHARS = 10_000
_CLAIMS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    # One of the four types of project notes, "topic" or "skill"; "unreadable" with a problem.
    type: str
    # The description or the opening words; of a topic, its latest claims.
    gist: tuple[str, ...] = ()
    problem: str | None = None
    only_in: str = ""
    # For a topic's claims: the day on which each was made, or "" if a person typed it.
    days: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        name = defused(short_name(self.name) or self.name)
        return name if self.type in ("topic", "skill") else f"{name} ({self.type})"

    @property
    def line(self) -> str:
        return ": ".join(filter(None, [self.label, " | ".join(self.gist)]))


@dataclass(frozen=True, slots=True)
class Listing:
    """The newest notes first, and how many there are in all."""

    summaries: tuple[Summary, ...]
    total: int


def project_index(folder: Folder, project: str, room: int) -> Listing:
    """List enough of the project's newest notes to fill `room` characters, and at most 200."""
    return _listing(folder, (project_folder(project),), room)


def overview(folder: Folder, room: int, project: str | None = None) -> Listing:
    """List the newest topics and skills, except those that are limited to another project."""
    listing = _listing(folder, (TOPICS, SKILLS), room)
    shown = tuple(note for note in listing.summaries if note.only_in in ("", project))
    return Listing(shown, listing.total - len(listing.summaries) + len(shown))


def summarise(folder: Folder, name: str) -> Summary:
    """Never raises: the summary of a note that cannot be read has a `problem`."""
    if usable_name(name) != name:
        return unreadable(name, odd_name_problem(name))
    try:
        page = screened_page(folder, inside(folder, name)) or Page()
    except BoundmemError as error:
        return unreadable(name, str(error))
    if area(name) == TOPICS:
        return _topic_summary(name, page)
    kind = "skill" if area(name) == SKILLS else type_of(name, page)
    return Summary(name, kind, _opening(page), only_in=page.get(ONLY_IN))


def unreadable(name: str, problem: str) -> Summary:
    """Return the summary of an unreadable note, or of a folder if the name ends in "/"."""
    return Summary(usable_name(name), "unreadable", problem=defused(problem))


def type_of(name: str, page: Page) -> str:
    for given in (page.get("type").lower(), stem(name).partition("_")[0].lower()):
        if given in NOTE_TYPES:
            return given
    return "project"


def erase_listings(home: Home) -> None:
    """Delete the cached summaries, for `forget` and `index clear`."""
    with suppress(FileNotFoundError):
        for path in home.folder(places.NOTE_LISTINGS).iterdir():
            path.unlink(missing_ok=True)


def _listing(folder: Folder, prefixes: tuple[str, ...], room: int) -> Listing:
    newest = newest_notes(folder.directory, prefixes)
    key = hashlib.sha256(os.fsencode(f"{folder.directory}\0{prefixes[0]}")).hexdigest()[:16]
    path = folder.home.path(places.NOTE_LISTINGS, key)
    before = _load(path)
    after, summaries, directory = {}, [], str(folder.directory)
    for name in newest.names:
        if room < 0:
            break
        seen = stamp(f"{directory}/{name}")
        kept_stamp, summary = before.get(name, (None, None))
        if not (summary and seen and seen == kept_stamp):
            summary = summarise(folder, name)
        if seen and not summary.problem:
            after[name] = (seen, summary)
        summaries.append(summary)
        room -= 0 if summary.only_in else len(summary.line)
    if after != before:
        rows = [
            (seen, note.name, note.type, note.gist, note.only_in, note.days) for seen, note in after.values()
        ]
        with suppress(OSError):
            write_atomic(path, json.dumps({"v": 2, "notes": rows}).encode(), durable=False)
    folders = [unreadable(*each) for each in newest.unreadable]
    return Listing((*folders, *summaries), newest.total + len(folders))


def _load(path: Path) -> dict[str, tuple[str, Summary]]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(read_if_present(path) or b"")
        rows = saved["notes"] if saved["v"] == 2 else ()
        return {
            name: (seen, Summary(name, kind, tuple(map(str, gist)), only_in=only_in, days=tuple(days)))
            for seen, name, kind, gist, only_in, days in rows
        }
    return {}


def _opening(page: Page) -> tuple[str, ...]:
    text = page.get("description") or running_text(page.body[:_GIST_SOURCE_CHARS])
    return (_gist(text),) if text.strip() else ()


def _topic_summary(name: str, page: Page) -> Summary:
    from boundmem.notes.topics import parse_topic

    topic = parse_topic(name, page)
    # What a person typed has no date, and comes first.
    latest = sorted(topic.current, key=lambda claim: claim.source.on or date.max)[-_CLAIMS_SHOWN:][::-1]
    gist = tuple(_gist(claim.text) for claim in latest) if topic.claims else _opening(page)
    days = tuple(str(claim.source.on or "") for claim in latest)
    return Summary(name, "topic", gist, only_in=page.get(ONLY_IN), days=days)


def _gist(text: str) -> str:
    return preview(defused(text[:_GIST_SOURCE_CHARS]), _GIST_CHARS)
