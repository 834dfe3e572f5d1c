"""The Sessions pane: past sessions, to read or delete."""

from collections.abc import Iterator

from textual import work
from textual.binding import Binding
from textual.content import Content

from boundmem.errors import BoundmemError, StorageError
from boundmem.logs.said import project_name
from boundmem.logs.sessions.catalog import Catalog, PastSession, with_catalog
from boundmem.logs.sessions.story import record, story_with_recall, title
from boundmem.recall.turn.given import recalled_lines
from boundmem.store.snapshot import counted
from boundmem.tui.browser import Row
from boundmem.tui.pane import AUTHOR, Pane, off_thread
from boundmem.tui.text import MUTED, lines, literal, one_line
from boundmem.upkeep.deletion import Deletion

_STYLES = {"request": "bold", "work": MUTED, "answer": ""}
_SHOWN_CHARS, _PROJECT_CHARS = 60_000, 16


class SessionsPane(Pane[dict[PastSession, str], str]):
    POLLS = True
    BINDINGS = [
        Binding("d,delete", "delete", "Delete", tooltip="Delete the session, and all that was made from it"),
        Binding("u", "no_undo", show=False, tooltip="Nothing: a deleted session cannot be brought back"),
        Binding("slash", "filter", "Filter", show=False, tooltip="Filter by title, date, host or project"),
    ]
    EMPTY = "No sessions here. `boundmem install` imports the past ones of your agents."
    FILTER = "/ filter by title, date, host or project"

    def load(self) -> dict[PastSession, str]:
        """Return each session's title, reusing those of the sessions that have not changed."""
        known = self.loaded or {}

        def read(catalog: Catalog) -> dict[PastSession, str]:
            return {one: known.get(one) or title(catalog.opening(one)) for one in catalog.sessions()}

        return with_catalog(self.folder, read)

    def rows(self, loaded: dict[PastSession, str]) -> Iterator[Row[str]]:
        width = min(max((len(_project(one)) for one in loaded), default=0), _PROJECT_CHARS)
        for one, name in loaded.items():
            if self.filter.matches(f"{_facts(one)} {name}"):
                label = literal(f"{one.started:%Y-%m-%d}  {_project(one):{width}.{width}}  ", MUTED)
                yield Row(label + one_line(name), one.id)

    def detail(self, loaded: dict[PastSession, str], id: str) -> Content:
        return with_catalog(self.folder, lambda catalog: lines(self._story(catalog, id)), patience=0)

    def on_browser_opened(self) -> None:
        self.screen.focus_next()

    def action_no_undo(self) -> None:
        """Keep `u` from undoing a change to the stores when the person means a deleted session."""
        self.notify("A deleted session cannot be brought back. Other changes are undone in History (3).")

    @work
    async def action_delete(self) -> None:
        if not (id := self.browser.current):
            return
        try:
            deletion = await off_thread(lambda: Deletion(self.folder, AUTHOR, id))
            report = await off_thread(deletion.preview)
        except BoundmemError as error:
            self.refuse(error)
            return
        goes = counted(report.turns, "turn", "turns")
        goes += f" and {counted(len(report.claims), 'claim', 'claims')}" if report.claims else ""
        question = (
            f'Delete "{deletion.title}" for good, with its {goes}? This cannot be undone. '
            "Entries and notes that were saved in it stay, and so does the host's own transcript."
        )

        def erase() -> str:
            if problems := deletion.erase():
                raise StorageError(f"It is erased, but not from every place. {' '.join(problems)}")
            return "Deleted. An import will not bring it back."

        if await self.ask(question, "Delete"):
            await self.attempt(erase)

    def _story(self, catalog: Catalog, id: str) -> Iterator[Content]:
        yield literal(_facts(catalog.session(id)), MUTED)
        turns, room = catalog.turns(id), _SHOWN_CHARS
        if summary := record(turns):
            yield literal(f"\nThe host's summary: {summary.text}")
        for beat in story_with_recall(turns, recalled_lines(self.folder, catalog, turns)):
            if room < 0:
                yield literal(f"\n… For the rest: boundmem sessions show {id}", MUTED)
                return
            yield literal(beat.laid_out, _STYLES[beat.kind])
            room -= len(beat.text)


def _project(session: PastSession) -> str:
    return project_name(session.project or "")


def _facts(session: PastSession) -> str:
    facts = [f"{session.started:%Y-%m-%d %H:%M}", session.host, _project(session), session.id]
    return " · ".join(filter(None, facts))
