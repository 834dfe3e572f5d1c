"""The History pane: each store's size over time, and every revision with its diff, to undo or restore."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from boundmem.folder.authorship import sizes
from boundmem.folder.folder import Folder
from boundmem.folder.history import OUTSIDE, Revision, Version
from boundmem.folder.undo import restore, timeline, undo
from boundmem.store.entry import Store
from boundmem.tui.browser import Row
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import CAUTION, MUTED, coloured_diff, fullness_style, lines, literal

_PAGE = 100
_CHARTED_REVISIONS = 2000
_OLDER = 0
_BLOCKS = " ▁▂▃▄▅▆▇"
_LABEL_WIDTH, _PEAK_WIDTH = 7, 11
Sizes = dict[Store, list[tuple[datetime, int]]]


@dataclass(frozen=True)
class Past:
    revisions: dict[int, tuple[Revision, list[Version]]]
    sizes: Sizes


class UsageChart(Widget):
    """A line of blocks for each store: its size over time, scaled to its own peak."""

    _sizes: Sizes = {}

    def show(self, sizes: Sizes, cap: Callable[[Store], int]) -> None:
        self._sizes, self._cap = sizes, cap
        self.styles.height = len(sizes) + 1 if sizes else 0
        self.refresh()

    def render(self) -> Content:
        times = [at for series in self._sizes.values() for at, _ in series]
        if not times:
            return Content()
        start, end, width = min(times), max(times), max(self.size.width - _LABEL_WIDTH - _PEAK_WIDTH, 2)
        moments = [start + (end - start) * column / (width - 1) for column in range(width)]
        first, last = (f"{at.astimezone():%Y-%m-%d %H:%M}" for at in (start, end))
        axis = Content.styled(" " * _LABEL_WIDTH + first + last.rjust(width - len(first)), MUTED)
        return lines([*(self._line(store, moments) for store in self._sizes), axis])

    def _line(self, store: Store, moments: list[datetime]) -> Content:
        series, cap = self._sizes[store], self._cap(store)
        times, values = [at for at, _ in series], [0, *(size for _, size in series)]
        peak = max(*values, 1)
        shown = (values[bisect_right(times, moment)] for moment in moments)
        blocks = [(_BLOCKS[-(-used * 7 // peak)], fullness_style(used, cap)) for used in shown]
        return Content.assemble(store.ljust(_LABEL_WIDTH), *blocks, (f" peak {peak * 100 // cap}%", MUTED))


class HistoryPane(Pane[Past, int]):
    BINDINGS = [
        Binding("u", "undo", "Undo this", tooltip="Take back this revision, and keep the later ones"),
        Binding(
            "r", "restore", "Restore to this", tooltip="Return the stores to how this revision left them"
        ),
    ]
    EMPTY = "Nothing has been saved yet. Add an entry in Stores (1)."

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self._chart = UsageChart()
        self._count = _PAGE

    def compose(self) -> ComposeResult:
        yield self._chart
        yield self.browser

    def load(self) -> Past:
        self.folder.read_stores()
        revisions = {each[0].number: each for each in islice(timeline(self.folder), self._count)}
        return Past(revisions, sizes(self.folder.home, _CHARTED_REVISIONS))

    def show(self, loaded: Past) -> None:
        self._chart.show(loaded.sizes, self.folder.cap)
        rows = [Row(_label(revision), number) for number, (revision, _) in loaded.revisions.items()]
        if len(rows) == self._count:
            rows.append(Row(Content.styled("Older…", MUTED), _OLDER))
        self.browser.show(rows)

    def on_browser_opened(self) -> None:
        if self.browser.current == _OLDER:
            self._count += _PAGE
            self.browser.rows.action_cursor_up()
            self.reload()

    async def action_undo(self) -> None:
        if number := self.browser.current:
            await self.attempt(lambda: f"Undone, as revision {undo(self.folder, AUTHOR, number).number}.")

    @work
    async def action_restore(self) -> None:
        def go_back() -> str:
            made = restore(self.folder, AUTHOR, number)
            return f"Restored, as revision {made.number}." if made else "The stores are already like that."

        number = self.browser.current or 0
        question = f"Return the stores to how revision {number} left them? That can be undone too."
        if number and await self.ask(question, "Restore"):
            await self.attempt(go_back)

    def detail(self, loaded: Past, number: int) -> Content:
        if number == _OLDER:
            return literal("Enter shows older revisions.", MUTED)
        revision, versions = loaded.revisions[number]
        title = f"Revision {number}, by {revision.author}, {revision.at.astimezone():%Y-%m-%d %H:%M:%S}"
        return lines([literal(title, MUTED), *(coloured_diff(each.file, *each.texts) for each in versions)])


def _label(revision: Revision) -> Content:
    when = Content.styled(f"{revision.number:>5}  {revision.at.astimezone():%m-%d %H:%M}  ", MUTED)
    author = literal(f"{revision.author:<12} ", CAUTION if revision.author == OUTSIDE else "")
    return when + author + literal(revision.summary)
