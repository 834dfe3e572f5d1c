"""The briefing: what a session's prompt holds beside the stores, and its recap after a resume.

Sections are listed by priority. A file that cannot be read gives a warning, and the session still starts.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from boundmem.claims.entries import Entries
from boundmem.claims.lookup import project_claims
from boundmem.claims.mentions import topic_subject
from boundmem.curate.briefing_budget import MAX_BYTES, BriefLine, Offer, Section, within_budget
from boundmem.curate.headings import CLAIMS, RECENT_SESSIONS
from boundmem.curate.recent_work import recent_work
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.language.keys import key_of
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.frozen import kept_prompt
from boundmem.notes.daily import read_log
from boundmem.notes.index import Listing, Summary, overview, project_index
from boundmem.notes.names import SCRATCHPAD, slug
from boundmem.notes.scratchpad import read_items, shown_in
from boundmem.store.screen import defused

_SCRATCHPAD_CAP, _SUMMARY_CAP, _OVERVIEW_CAP, _CLAIMS_CAP, _LOG_CAP = 2000, 2000, 3000, 1500, 2000
_PROBLEMS_NAMED = 3
_LABELS = {"opening": "Began with", "request": "Last asked", "outcome": "Last answer", "procedure": "How to"}


@dataclass(frozen=True)
class Briefing:
    sections: tuple[Section, ...]
    # For the person.
    warnings: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join(section.text for section in self.sections if section.text)


def briefing(
    folder: Folder, project: str | None, said: str = "", profile: str = "", today: date | None = None
) -> Briefing:
    """`said` is the rest of the prompt, and `profile` is its USER.md section."""
    if not (budget := folder.config.context.budget):
        return Briefing(())
    yesterday = (today or date.today()) - timedelta(days=1)
    scratchpad, problems = _scratchpad(folder, project)
    # Read a quarter more than fits, since lines lose what the prompt already says.
    index = project_index(folder, project, min(budget * 5 // 4, MAX_BYTES)) if project else Listing((), 0)
    topics = overview(folder, min(budget, _OVERVIEW_CAP) * 5 // 4, project)
    topics = Listing(tuple(map(Entries(folder).without_retired, topics.summaries)), topics.total)
    log = read_log(folder, yesterday)
    entries = [BriefLine((text,), time) for time, text in reversed(log.timeline())]
    offers = [
        scratchpad,
        _listed("project notes", "Notes on this project (read one with memory_note)", index, MAX_BYTES),
        Offer("recent sessions", RECENT_SESSIONS, recent_work(folder, project), _SUMMARY_CAP),
        _listed("topics", "Topics and skills (the user profile wins over them)", topics, _OVERVIEW_CAP),
        Offer("claims", CLAIMS, list(claim_lines(folder, project)), _CLAIMS_CAP),
        Offer("yesterday's log", f"Log of {yesterday}", entries, _LOG_CAP, reverse=True),
    ]
    sections = within_budget(offers, budget, said, profile)
    problems += [note.problem for note in index.summaries + topics.summaries if note.problem]
    return Briefing(tuple(sections), tuple(_warnings(sections, [*problems, *log.problems], index.total)))


def recap(folder: Folder, session: str, project: str | None) -> str:
    """Return a resumed or compacted session's summary. Its prompt is frozen, so this goes with a turn."""
    latest = Checkpoints(folder.home).latest(session)
    points = (
        [BriefLine((each.text,), _LABELS.get(each.kind, "")) for each in latest.summary] if latest else []
    )
    summary = Offer("session summary", "This session so far", points, _SUMMARY_CAP)
    budget, prompt = folder.config.context.budget, kept_prompt(folder.home, session) or ""
    return Briefing(tuple(within_budget([_scratchpad(folder, project)[0], summary], budget, prompt))).text


def claim_lines(folder: Folder, project: str | None) -> Iterator[BriefLine]:
    claims = []
    with suppress(OSError, BoundmemError):
        if project and Checkpoints(folder.home).recent(project, 1):
            claims = project_claims(folder, project)
    for claim in claims:
        mention = claim.noted or claim.latest
        text, days = mention.reading.text, (claim.day if claim.latest.by else "",)
        subject = "" if mention.entity == slug(mention.project) else mention.subject
        is_named = mention.entity == "user" or key_of(subject) in key_of(text)
        yield BriefLine((text,), "" if is_named else subject, subject, days=days)


def _scratchpad(folder: Folder, project: str | None) -> tuple[Offer, list[str]]:
    """Return the open items, and the reason if they cannot be read."""
    lines, problems = [], []
    try:
        items = shown_in(project, read_items(folder))
        lines = [BriefLine((item.text,)) for item in reversed(items) if not item.done]
    except BoundmemError as error:
        # If the whole directory is gone, the stores say so already.
        if folder.directory.is_dir():
            label = f"{SCRATCHPAD} cannot be read; tell the user if it matters"
            lines, problems = [BriefLine((), label, listed=True)], [str(error)]
    return Offer("scratchpad", "Open scratchpad items", lines, _SCRATCHPAD_CAP, reverse=True), problems


def _listed(name: str, heading: str, listing: Listing, cap: int) -> Offer:
    """A note with nothing new to say is still listed by its name. Such a topic is left out."""
    lines = [
        BriefLine(note.gist, note.label, _subject(note), listed=note.type != "topic", days=note.days)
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
