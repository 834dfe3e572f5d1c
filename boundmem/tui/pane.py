"""The base of all panes. A pane loads in a thread, and shows an error as a message."""

from asyncio import to_thread
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input

from boundmem.errors import BoundmemError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.store.screen import printable
from boundmem.tui.browser import Browser, Row
from boundmem.tui.text import BAD, MUTED, literal

if TYPE_CHECKING:
    from boundmem.tui.editor import Form

AUTHOR = "tui"
NOTICE_SECONDS = 4
Loaded = TypeVar("Loaded")
Value = TypeVar("Value", bound=Hashable)
Result = TypeVar("Result")


async def off_thread(job: Callable[[], Result]) -> Result:
    """Run disk work in a thread: a lock can take seconds to come free."""
    with storage_errors("finish that"):
        return await to_thread(job)


class Filter(Input):
    """Typing narrows the rows; Enter or Down goes to them, and Escape clears."""

    BINDINGS = [
        Binding("enter,down", "leave", "To the list", key_display="↓"),
        Binding("escape", "clear", "Clear"),
    ]

    def matches(self, text: str) -> bool:
        return all(word in text.casefold() for word in self.value.casefold().split())

    def action_leave(self) -> None:
        self.screen.focus_next()

    def action_clear(self) -> None:
        self.clear()
        self.action_leave()


class Pane(Vertical, Generic[Loaded, Value]):
    """`Loaded` is what the pane reads from disk, and `Value` identifies one of its rows."""

    # The detail while there is no row, the filter's placeholder if it has one, and links below the detail.
    EMPTY = FILTER = HINTS = ""
    # Whether to reload on a timer, because the pane's files are too many to watch.
    POLLS = False

    def __init__(self, folder: Folder) -> None:
        super().__init__()
        self.folder = folder
        self.loaded: Loaded | None = None
        self.browser = Browser[Value](self._detail_or_problem, self.HINTS)
        self.filter = Filter(placeholder=self.FILTER, compact=True, select_on_focus=False)
        self._problem = ""

    def compose(self) -> ComposeResult:
        if self.FILTER:
            yield self.filter
        yield self.browser

    def load(self) -> Loaded:
        """Runs in a thread, so it must not touch a widget."""
        raise NotImplementedError

    def rows(self, loaded: Loaded) -> Iterable[Row[Value]]:
        raise NotImplementedError

    def detail(self, loaded: Loaded, value: Value) -> Content:
        raise NotImplementedError

    def show(self, loaded: Loaded) -> None:
        self.browser.show(list(self.rows(loaded)))

    def enter(self) -> None:
        self.browser.rows.focus()
        self.call_after_refresh(self.reload)

    def redraw(self) -> None:
        if self.loaded is not None:
            self.show(self.loaded)
            self._refresh_keys()

    @work(exclusive=True, group="reload")
    async def reload(self) -> None:
        await self.load_and_show()

    async def load_and_show(self) -> None:
        try:
            loaded = await off_thread(self.load)
        except BoundmemError as error:
            self.loaded, self._problem = None, str(error)
            self.browser.show([])
            return
        if loaded != self.loaded:
            self.loaded, self._problem = loaded, ""
            self.redraw()

    async def attempt(self, change: Callable[[], Any], done: str | None = None) -> bool:
        """Make a change. Show `done`, or else the message that it returns; or why it was refused."""
        try:
            said = await off_thread(change)
        except BoundmemError as error:
            self.refuse(error)
            return False
        await self.changed(said if done is None else done)
        return True

    def refuse(self, error: BoundmemError) -> None:
        self.notify(printable(str(error)), severity="error", timeout=12, markup=False)

    async def changed(self, said: str | None) -> None:
        await self.load_and_show()
        if said:
            self.app.clear_notifications()
            self.notify(printable(said), timeout=NOTICE_SECONDS, markup=False)

    async def ask(self, question: str, *answers: str) -> str | None:
        """Return the chosen answer, or None for Cancel. Call it from a worker."""
        from boundmem.tui.dialogs import Question

        return await self.app.push_screen_wait(Question(question, *answers))

    @work
    async def edit(self, form: "Form", external: bool = False) -> None:
        from boundmem.tui.editor import Editor

        await self.changed(await self.app.push_screen_wait(Editor(form, external=external)))

    def action_filter(self) -> None:
        self.filter.focus()

    def on_input_changed(self) -> None:
        self.redraw()

    def on_option_list_option_highlighted(self) -> None:
        self._refresh_keys()

    def _refresh_keys(self) -> None:
        # Rebuilding the footer is slow, and only a pane with its own `check_action` needs it.
        if type(self).check_action is not Pane.check_action:
            self.refresh_bindings()

    def _detail_or_problem(self, value: Value | None) -> Content:
        if value is None or self.loaded is None:
            return literal(self._problem or self.EMPTY, MUTED)
        try:
            return self.detail(self.loaded, value)
        except BoundmemError as error:
            return literal(str(error), BAD)
