"""The Search pane: everything that was said or saved, as you type."""

from textual.binding import Binding
from textual.content import Content

from boundmem.recall.hits import Hit
from boundmem.recall.listing import NOTHING, heading, quotation
from boundmem.recall.search import search
from boundmem.tui.browser import Row
from boundmem.tui.pane import Pane
from boundmem.tui.text import CAUTION, MUTED, lines, literal, one_line

_LIMIT = 30
_PATIENCE_SECONDS = 2
_TYPING_PAUSE_SECONDS = 0.2


class SearchPane(Pane[list[Row[Hit]], Hit]):
    BINDINGS = [Binding("slash", "filter", "Search", show=False, tooltip="Type a query")]
    EMPTY = (
        "Type a few words or a question. It searches turns, stores, the archive and notes, in all projects."
    )
    FILTER = "/ search"
    _query = ""

    def enter(self) -> None:
        self.filter.focus()
        self.reload()

    def on_input_changed(self) -> None:
        typed = self.filter.value
        self.set_timer(_TYPING_PAUSE_SECONDS, lambda: self._search_if_unchanged(typed))

    def load(self) -> list[Row[Hit]]:
        if not self._query.strip():
            return []
        results = search(self.folder, self._query, limit=_LIMIT, patience=_PATIENCE_SECONDS)
        rows: list[Row[Hit]] = [Row(one_line(notice, CAUTION)) for notice in results.notices]
        for hit in results.hits:
            label = literal(f"{hit.day or '':<10}  {hit.kind:<7} ", MUTED)
            rows.append(Row(label + one_line(quotation(hit, results)), hit))
        return rows if results.hits else [*rows, Row(one_line(NOTHING, MUTED))]

    def show(self, loaded: list[Row[Hit]]) -> None:
        best = next((row.value for row in loaded if row.value), None)
        self.browser.show(loaded, best if self.filter.has_focus else None)

    def detail(self, loaded: list[Row[Hit]], hit: Hit) -> Content:
        return lines([literal(heading(hit), MUTED), literal(hit.text)])

    def _search_if_unchanged(self, typed: str) -> None:
        if typed == self.filter.value:
            self._query = typed
            self.reload()
