"""What a session starts with beside the stores, by priority. Whatever cannot be read is named, not fatal."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from boundmem.claims.entries import Entries
from boundmem.claims.mentions import topic_subject
from boundmem.curate.briefing_budget import MAX_BYTES, Line, Offer, Section, within_budget
from boundmem.curate.headings import CLAIMS, RECENT_SESSIONS
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.notes.daily import read_log
from boundmem.notes.index import Listing, Summary, overview, project_index
from boundmem.notes.names import SCRATCHPAD
from boundmem.notes.scratchpad import read_items, shown_in
from boundmem.store.screen import defused

_SCRATCHPAD_CAP, _SUMMARY_CAP, _OVERVIEW_CAP, _CLAIMS_CAP, _LOG_CAP = 2000, 2000, 3000, 1500, 2000
_PROBLEMS_NAMED = 3
_UNREADABLE = "cannot be read; tell the user if it matters"


@dataclass(frozen=True)
class Continuity:
    """What earlier conversations left: the most important line first."""

    recent_sessions: Sequence[Line] = ()
    claims: Sequence[Line] = ()


@dataclass(frozen=True)
class Briefing:
    sections: tuple[Section, ...]
    # For the person.
    warnings: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(section.text for section in self.sections if section.text)

    @property
    def size(self) -> int:
        return sum(section.size for section in self.sections)


def briefing(
    folder: Folder,
    project: str | None,
    said: str = "",
    profile: str = "",
    continuity: Continuity | None = None,
    today: date | None = None,
) -> Briefing:
    """`said` is the rest of the prompt, and `profile` what it has of USER.md."""
    budget, earlier = folder.config.context.budget, continuity or Continuity()
    if not budget:
        return Briefing((), ())
    yesterday = (today or date.today()) - timedelta(days=1)
    scratchpad, problems = scratchpad_offer(folder, project)
    # A quarter more than there is room for, because what the prompt already says is left out of a line.
    index = project_index(folder, project, min(budget * 5 // 4, MAX_BYTES)) if project else Listing((), 0)
    topics = overview(folder, min(budget, _OVERVIEW_CAP) * 5 // 4, project)
    topics = Listing(tuple(map(Entries(folder).without_retired, topics.summaries)), topics.total)
    log = read_log(folder, yesterday)
    entries = [Line((text,), time) for time, text in reversed(log.timeline())]
    offers = [
        scratchpad,
        _listed("project notes", "Notes on this project (read one with memory_note)", index, MAX_BYTES),
        Offer("recent sessions", RECENT_SESSIONS, earlier.recent_sessions, _SUMMARY_CAP),
        _listed("topics", "Topics and skills (the user profile wins over them)", topics, _OVERVIEW_CAP),
        Offer("claims", CLAIMS, earlier.claims, _CLAIMS_CAP),
        Offer("yesterday's log", f"Log of {yesterday}", entries, _LOG_CAP, reverse=True),
    ]
    sections = within_budget(offers, budget, said, profile)
    problems += [note.problem for note in index.summaries + topics.summaries if note.problem]
    return Briefing(tuple(sections), tuple(_warnings(sections, [*problems, *log.problems], index.total)))


def scratchpad_offer(folder: Folder, project: str | None) -> tuple[Offer, list[str]]:
    """With what kept it from being read."""
    items, problems = _open_items(folder, project)
    return Offer("scratchpad", "Open scratchpad items", items, _SCRATCHPAD_CAP, reverse=True), problems


def _open_items(folder: Folder, project: str | None) -> tuple[list[Line], list[str]]:
    try:
        items = shown_in(project, read_items(folder))
        return [Line((item.text,)) for item in reversed(items) if not item.done], []
    except BoundmemError as error:
        # If the whole directory is gone, the stores say so already.
        if not folder.directory.is_dir():
            return [], []
        return [Line((), f"{SCRATCHPAD} {_UNREADABLE}", listed=True)], [str(error)]


def _listed(name: str, heading: str, listing: Listing, cap: int) -> Offer:
    """A note is listed by its name alone, if need be. A topic with nothing new to say is not."""
    lines = [
        Line(note.gist, note.label, _subject(note), listed=note.type != "topic", days=note.days)
        for note in listing.summaries
    ]
    return Offer(name, heading, lines, cap, unread=listing.total - len(lines))


def _subject(note: Summary) -> str:
    return topic_subject(note.name) if note.type == "topic" and not note.only_in else ""


def _warnings(sections: Sequence[Section], problems: Sequence[str], notes: int) -> list[str]:
    warnings = [defused(problem) for problem in problems[:_PROBLEMS_NAMED]]
    if len(problems) > _PROBLEMS_NAMED:
        warnings.append(f"More notes cannot be read ({len(problems) - _PROBLEMS_NAMED}): boundmem note list")
    return warnings + [
        f"The prompt has no room for {section.left_out:,} of this project's {notes:,} notes; search still "
        "finds them. Remove some, or raise context.budget."
        for section in sections
        if section.name == "project notes" and section.left_out
    ]
