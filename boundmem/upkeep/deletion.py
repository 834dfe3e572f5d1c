"""Deleting a session: its turns, and all that boundmem made from them. What was saved on purpose stays.

It runs the erasers of `forget`, with the session's turns and a needle that finds its promoted claims.
The turns are erased after the records that are found through them, so a second run finishes a killed one.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from boundmem import places
from boundmem.claims.extraction import findings_in
from boundmem.errors import RefusedError, StorageError, storage_errors
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import History, Revision
from boundmem.folder.removals import DEVICES
from boundmem.language.sentences import sentences
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.identity import Identity, namings_in
from boundmem.logs.sessions.catalog import Catalog, with_catalog
from boundmem.logs.sessions.page import link_name, untitled
from boundmem.logs.sessions.story import title
from boundmem.logs.turns import TurnLog
from boundmem.notes.names import SKILLS, TOPICS
from boundmem.notes.topics import Claim, reinstate
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE
from boundmem.upkeep.forget.directory import directories
from boundmem.upkeep.forget.erasers import ERASERS, before_checkpoints, before_turns
from boundmem.upkeep.forget.history import HistoryRewrite
from boundmem.upkeep.forget.job import Eraser, Job
from boundmem.upkeep.forget.pages import readable_pages
from boundmem.upkeep.forget.promoted import Promoted
from boundmem.upkeep.forget.traces import Traces
from boundmem.upkeep.forgotten import Forgotten, forget_session

# These hosts' tools run in an MCP server, which is not told the session's id.
_MCP_HOSTS = ("claude-code", "codex", "gemini")
_LONGEST_TURN = timedelta(minutes=10)
# A shorter line of a summary would be found in any prompt by chance.
_LEAST_WORDS = 4


@dataclass(frozen=True)
class Saved:
    """An entry, or with no text a note, that was saved in or from the session and is still there."""

    file: str
    text: str | None = None


@dataclass(frozen=True)
class DeletionReport:
    turns: int
    checkpoints: int
    claims: list[str]
    names: list[str]
    saved: list[Saved]
    pages: list[str]


class Deletion:
    def __init__(self, folder: Folder, author: str, id: str) -> None:
        """`id` is a session's, or the start of it."""
        self._folder = folder
        self.session, self.title = _find(folder, id)
        with storage_errors("read the session"):
            self._checkpoints = [each for each in Checkpoints(folder.home) if each.session == self.session]
            others = Checkpoints(folder.home) if any(each.findings for each in self._checkpoints) else ()
            self.needle = Promoted(others, self.session.__eq__)
        history = HistoryRewrite(folder, self.needle)
        self._job = Job(folder, author, self.needle, Traces(self.needle.text), history, session=self.session)
        pages = (page for files in directories(self._job) for page in readable_pages(files))
        self._pages = sorted({name for name, head, _ in pages if head.session == self.session})
        self.needle.names.update(self._pages)
        self.needle.untitled.update(untitled(link_name(name)) for name in self._pages)
        with storage_errors("read the session"):
            self._promoted = list(self._find_claims())
        self._claims = [claim.text for _, claim in self._promoted]

    def preview(self) -> DeletionReport:
        stated = set(namings_in(self._job.turns))
        names = [naming.name for naming in Identity(self._folder.home) if naming in stated]
        with storage_errors("read the history"):
            saved = list(dict.fromkeys(self._saved()))
        return DeletionReport(
            len(self._job.turns), len(self._checkpoints), self._claims, names, saved, self._pages
        )

    def erase(self) -> list[str]:
        """Return the problems. A place that fails does not keep the others from being erased."""
        job = self._job
        forget_session(self._folder, self.session)
        points = [point.text for each in self._checkpoints for point in each.summary]
        job.traces.sessions.add(self.session)
        job.traces.add(text for text in points if len(text.split()) >= _LEAST_WORDS)
        job.traces.add(finding.text for each in self._checkpoints for finding in each.findings)
        job.traces.add([*self._claims, *(naming.name for naming in namings_in(job.turns))])
        if self._promoted:
            with job.reporting("bring back the claims that it corrected"):
                self._folder.commit(job.author, "brought back corrected claims", self._reinstate)
        # Replaying a long history is slow, and only claims and pages can be in it.
        is_in_history = self.needle.claims or self.needle.names
        job.run(eraser for eraser in _ERASERS if is_in_history or places.HISTORY not in eraser.covers)
        return list(dict.fromkeys(job.problems))

    def _reinstate(self, draft: Draft) -> None:
        for name, claim in self._promoted:
            if not claim.superseded:
                reinstate(draft, name, claim)

    def _find_claims(self) -> Iterator[tuple[str, Claim]]:
        folder = self._folder
        names = [*folder.names(TOPICS), *folder.names(SKILLS)] if self.needle.claims or self._pages else []
        for name in names:
            # The erasers report a note that cannot be read.
            with suppress(StorageError):
                gone, is_all = self.needle.trace_note(name, folder.files.read(name).content)
                authors = (revision.author for revision in History(folder.home).newest_first(name))
                if is_all and set(authors) == {"checkpoint"}:
                    self.needle.names.add(name)
                yield from ((name, claim) for claim in gone)

    def _saved(self) -> Iterator[Saved]:
        states = self._folder.read_stores()
        for revision in filter(self._is_from_session, History(self._folder.home).log):
            for change in revision.changes:
                if store := STORE_OF_FILE.get(change.file):
                    entries = (entry for entry in states[store].entries if entry.id in change.added)
                    yield from (Saved(change.file, entry.text) for entry in entries)
                elif not change.file.startswith(DEVICES) and self._folder.files.path(change.file).exists():
                    yield Saved(change.file)
        # A review, a dream or the person may have copied its words into an entry later.
        said = self._said()
        for store, state in states.items():
            copies = (entry for entry in state.entries if any(words in entry.text for words in said))
            yield from (Saved(STORE_FILES[store], entry.text) for entry in copies)

    def _said(self) -> set[str]:
        """Return the person's sentences and claims, without their full stops."""
        turns = [turn for turn in self._job.turns if turn.by_person]
        whole = (one for turn in turns for one in sentences(turn.text) if len(one.split()) >= _LEAST_WORDS)
        found = [*findings_in(turns), *(one for each in self._checkpoints for one in each.findings)]
        claims = (one.text for one in found if one.role == "user")
        return {text.removesuffix(".") for text in (*whole, *claims, *self._claims)} - {""}

    def _is_from_session(self, revision: Revision) -> bool:
        """A tool's revision that could not name its session counts if it was made while this one ran."""
        if revision.session == places.session_name(self.session):
            return True
        if not (turns := self._job.turns) or not revision.author.startswith("tool:"):
            return False
        first, last = turns[0], turns[-1]
        may_be_its = not revision.session or (
            last.host in _MCP_HOSTS and revision.author in (f"tool:{last.host}", "tool:mcp")
        )
        return may_be_its and first.at <= revision.at <= last.at + _LONGEST_TURN * (last.role == "user")


def _find(folder: Folder, id: str) -> tuple[str, str]:
    """Return the session's whole id, and its title."""

    def find(catalog: Catalog) -> tuple[str, str]:
        session = catalog.session(id)
        return session.id, title(catalog.opening(session))

    try:
        return with_catalog(folder, find)
    except RefusedError:
        # Checkpoints outlive the turns that retention drops, and a deletion that failed may have left a page.
        is_checkpointed = any(checkpoint.session == id for checkpoint in Checkpoints(folder.home))
        if is_checkpointed or Forgotten(folder.home).has_session(id):
            return id, ""
        raise


def _names(job: Job) -> list[str]:
    Identity(job.home).drop(namings_in(job.turns))
    return []


def _checkpoints(job: Job) -> list[str]:
    before_checkpoints(job)
    log, due = Checkpoints(job.home), Due(job.home)
    # Under this lock, so that no checkpoint of the session is added from here on.
    with log.locked():
        due.settle(job.session, set(due.turns(job.session)))
        log.drop(job.session)
    return []


def _turns(job: Job) -> list[str]:
    before_turns(job)
    TurnLog(job.home, job.folder.config.capture).erase_where(lambda turn: turn.session == job.session)
    return []


def _own_files(job: Job) -> list[str]:
    home, name = job.home, places.session_name(job.session)
    # A model server's error may quote the session.
    errors = [home.path(places.LAST_PROBLEM), home.path(places.UNTOLD_PROBLEM)]
    job.delete([*home.sessions.glob(f"{name}.*"), home.path(places.DREAM_STAGES, name), *errors])
    return []


# In these places, records are found by their session, not by their text.
_BY_SESSION = {places.NAMES: _names, places.CHECKPOINTS: _checkpoints, places.TURNS: _turns}
_ERASERS = (
    *(eraser._replace(erase=_BY_SESSION.get(eraser.covers[0], eraser.erase)) for eraser in ERASERS),
    Eraser("session's own files", _own_files, (places.KEPT_PROMPTS,)),
)
