"""Daily logs: `daily/<date>-<device>.md`, so that no two devices append to one file. They only grow.

A day's log is every file in `daily/` whose name starts with its date, a person's own daily note included.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from boundmem.disk.walk import walk
from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.notes.files import admitted, draft_page, inside, is_note, note_names, screened_page
from boundmem.notes.names import DAILY, stem
from boundmem.notes.outline import escaped, passages
from boundmem.notes.page import Page
from boundmem.notes.provenance import Provenance, with_provenance
from boundmem.store.screen import preview

if TYPE_CHECKING:
    from boundmem.folder.draft import Draft


@dataclass(frozen=True, slots=True)
class DailyLog:
    pages: tuple[Page, ...]
    # Why a file of that day could not be read.
    problems: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(page.body.strip("\n") for page in self.pages)

    def timeline(self) -> list[tuple[str, str]]:
        """Return (time or "", text) for the entries of all devices, oldest first."""
        entries = []
        for page in self.pages:
            latest = ""
            for passage in passages(page.lines):
                stamped = re.match(r"(\d\d:\d\d) ", passage)
                latest = stamped[1] if stamped else latest
                entries.append((latest, (latest, passage[6:]) if stamped else ("", passage)))
        return [entry for _, entry in sorted(entries, key=lambda pair: pair[0])]


def parse_day(given: str) -> date:
    text = given.strip().lower().removeprefix(f"{DAILY}/")
    if text in ("", "today", "yesterday"):
        return date.today() - timedelta(days=text == "yesterday")
    if day := day_of(text):
        return day
    raise RefusedError(f"{preview(given, 40)!r} is no date. Give one as 2026-03-01, today or yesterday.")


def append_log(draft: Draft, content: str, now: datetime, session_page: str = "") -> str:
    """Append an entry to this device's log of the day, and return the file's name."""
    text = admitted(content).strip()
    text = text if "\n" in text else escaped(text)
    # A heading, a list or code must start a line.
    first, *rest = (f"\n{text}" if text.startswith(("# ", "##", "- ", "* ", "```")) else text).split("\n")
    name = f"{DAILY}/{now.date()}-{draft.device}.md"
    page = draft_page(draft, name) or _new_log(now.date())
    opening = with_provenance(f"- {now:%H:%M} {first}", Provenance(page=session_page))
    entry = [opening, *(f"  {line}".rstrip() for line in rest)]
    draft.put(name, page.with_lines(page.lines + entry).text)
    return name


def _new_log(day: date) -> Page:
    page = Page.new(f"# {day}\n\n")
    return page.with_front(page.frontmatter.set_time("date", day))


def read_log(folder: Folder, day: date) -> DailyLog:
    # Not Folder.names: this runs at session start, when years of other days must cost next to nothing.
    visit, start = next(walk(folder.directory, DAILY)), day.isoformat()
    files = (entry.name for entry in visit.files if entry.name.startswith(start))
    names = sorted(f"{DAILY}/{file}" for file in files if file.endswith(".md"))
    pages, problems = [], [visit.problem] if visit.problem else []
    for name in filter(is_note, names):
        try:
            pages.append(screened_page(folder, inside(folder, name)) or Page())
        except (StorageError, RefusedError) as error:
            problems.append(str(error))
    return DailyLog(tuple(pages), tuple(problems))


def logged_days(folder: Folder) -> list[date]:
    """Return the days that have a log, newest first."""
    names = (name for name in note_names(folder, DAILY) if name.count("/") == 1)
    return sorted({day for name in names if (day := day_of(stem(name)))}, reverse=True)


def day_of(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text[:10]) if text[4:5] == text[7:8] == "-" else None
    return None
