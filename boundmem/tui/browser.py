"""A list with the highlighted row's detail beside or below it: the body of every pane."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from boundmem.tui.text import MUTED, literal

Value = TypeVar("Value", bound=Hashable)
MAX_ROWS = 2000


class Row(NamedTuple, Generic[Value]):
    label: Content
    # Identifies the row, also across reloads. A row without a value is a heading.
    value: Value | None = None


class Rows(OptionList):
    BINDINGS = [Binding("j", "cursor_down", show=False), Binding("k", "cursor_up", show=False)]

    async def _on_click(self, event: events.Click) -> None:
        """One click only highlights, as in a file manager; it takes two to open."""
        if event.chain == 1:
            event.prevent_default()
            index = event.style.meta.get("option")
            if index is not None and not self.get_option_at_index(index).disabled:
                self.highlighted = index


class Browser(Widget, Generic[Value]):
    class Opened(Message):
        """Enter or a double click on a row."""

    def __init__(self, detail: Callable[[Value | None], Content], hints: str) -> None:
        """`detail` gets None if there is no row to choose. `hints` is markup for the detail's border."""
        super().__init__()
        self._detail = detail
        self._values: list[Value | None] = []
        self.rows = Rows()
        self._text = Static(markup=False)
        self._scroller = VerticalScroll(self._text, classes="detail")
        self._scroller.border_subtitle = hints

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self._scroller

    @property
    def current(self) -> Value | None:
        position = self.rows.highlighted
        return None if position is None else self._values[position]

    def show(self, rows: Sequence[Row[Value]], select: Value | None = None) -> None:
        """Replace the rows. Highlight `select`, else the same row as before, else the nearest one."""
        if len(rows) > MAX_ROWS:
            more = literal(f"… and {len(rows) - MAX_ROWS:,} more: filter to reach them.", MUTED)
            rows = [*rows[:MAX_ROWS], Row(more)]
        wanted, was_at, scrolled = (select, self.current), self.rows.highlighted or 0, self.rows.scroll_y
        self._values = [row.value for row in rows]
        self.rows.set_options(Option(row.label, disabled=row.value is None) for row in rows)
        self.rows.scroll_y = scrolled
        choices = [position for position, value in enumerate(self._values) if value is not None]
        kept = (position for value in wanted for position in choices if self._values[position] == value)
        nearest = min(choices, key=lambda position: (abs(position - was_at), -position), default=None)
        self.rows.highlighted = next(kept, nearest)
        self._show_detail()

    def on_option_list_option_highlighted(self) -> None:
        self._show_detail()

    def on_option_list_option_selected(self) -> None:
        self.post_message(self.Opened())

    def _show_detail(self) -> None:
        text = self._detail(self.current)
        if text != self._text.content:
            self._scroller.scroll_home(animate=False)
        self._text.update(text)
