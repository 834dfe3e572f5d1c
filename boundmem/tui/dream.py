"""The Dream pane: why one is due, and its plan, to accept or reject item by item."""

import re
from dataclasses import dataclass, field

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from boundmem.curate.dream.advice import why_due
from boundmem.curate.dream.plan import DreamChange
from boundmem.curate.dream.run import Dream, next_dream
from boundmem.curate.dream.schedule import last_dream
from boundmem.curate.dream.stages import waiting_stages
from boundmem.folder.folder import Folder
from boundmem.store.snapshot import counted
from boundmem.tui.browser import Row
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, MUTED, coloured_diff, lines, literal, one_line

_ALL = -1
_NO_CHANGE, _APPLIED = "The model found nothing to change.", "The dream is applied."


@dataclass(frozen=True)
class Outlook:
    status: str
    due: bool
    # The plan's text, by which two outlooks are compared. None until the configured model is asked.
    text: str | None = None
    dream: Dream | None = field(default=None, compare=False)


class DreamPane(Pane[Outlook, int]):
    BINDINGS = [
        Binding("space", "toggle_item", "Accept/reject", tooltip="Accept or reject this item of the plan"),
        Binding("w", "apply", "Apply", tooltip="Apply the accepted items of the plan"),
        Binding("p", "plan", "Ask the model", tooltip="Ask the configured model for a plan"),
    ]
    EMPTY = "Press p to ask the configured model for a plan."

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self._status = Static(classes="status")
        self._rejected: set[DreamChange] = set()

    def compose(self) -> ComposeResult:
        yield self._status
        yield self.browser

    def load(self) -> Outlook:
        last = last_dream(self.folder)
        due = why_due(self.folder)
        status = f"A dream is due: {due.reason}." if due else "No dream is due."
        if last.at and not due:
            status += f" The last was on {last.at.astimezone():%Y-%m-%d}."
        status = " ".join(filter(None, [status, last.warning]))
        # The model is asked only when the person presses p.
        if self.folder.config.model and not waiting_stages(self.folder):
            return Outlook(status, bool(due))
        dream = next_dream(self.folder)
        return Outlook(status, bool(due), dream.text, dream)

    def show(self, loaded: Outlook) -> None:
        self._status.update(literal(loaded.status, CAUTION if loaded.due else MUTED))
        rows = []
        if loaded.dream:
            items = loaded.dream.items
            title = f"The plan: {len(self._accepted)} of {counted(len(items), 'item', 'items')} accepted"
            rows.append(Row(Content.styled(title if items else "Nothing to change", "bold"), _ALL))
            for position, item in enumerate(items):
                mark = ("✗ ", BAD) if item in self._rejected else ("✓ ", GOOD)
                title_style = "strike dim" if item in self._rejected else ""
                rows.append(Row(Content.assemble(mark, one_line(item.title, title_style)), position))
        self.browser.show(rows)

    def detail(self, loaded: Outlook, position: int) -> Content:
        assert loaded.dream
        part = loaded.dream.only(self._accepted if position == _ALL else [position])
        if position == _ALL:
            # The rows list the items already.
            head = "\n".join(
                line for line in part.summary.split("\n") if not re.match(r" *\d+\. | {7}", line)
            )
        else:
            head = f"{part.items[0].title}\nFrees {part.frees:,} chars."
        diffs = [coloured_diff(change.name, change.before, change.after) for change in part.changes]
        evidence = [literal(str(each)) for item in part.items for each in item.evidence]
        return lines([literal(head, MUTED), *evidence, *diffs])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(not self._plan and self.folder.config.model) if action == "plan" else bool(self._plan)

    def on_browser_opened(self) -> None:
        self.action_toggle_item()

    def action_toggle_item(self) -> None:
        position = self.browser.current
        if self._plan and position is not None and position != _ALL:
            self._rejected ^= {self._plan.items[position]}
            self.redraw()

    @work(exclusive=True)
    async def action_plan(self) -> None:
        self._status.update(literal("Asking the model…", MUTED))
        await self.attempt(lambda: "" if next_dream(self.folder).items else _NO_CHANGE)
        self.redraw()

    @work
    async def action_apply(self) -> None:
        if not self._plan:
            return
        dream = self._plan.only(self._accepted)
        items = counted(len(dream.items), "item", "items")
        question = f"Apply {items} and record the dream? u takes it back."
        if len(dream.items) < len(self._plan.items):
            question += " What you rejected is not proposed again."
        if await self.ask(question, "Apply"):
            await self.attempt(lambda: _APPLIED if dream.apply(AUTHOR) else "Nothing had to change.")

    @property
    def _plan(self) -> Dream | None:
        return self.loaded.dream if self.loaded else None

    @property
    def _accepted(self) -> list[int]:
        items = self._plan.items if self._plan else ()
        return [position for position, item in enumerate(items) if item not in self._rejected]
