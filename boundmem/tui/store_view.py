"""What the Stores pane shows: its gauges, rows and details."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widget import Widget

from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.screen import objection
from boundmem.store.snapshot import StoreState, counted, fit
from boundmem.tui.browser import Row
from boundmem.tui.text import BAD, CAUTION, GOOD, MUTED, age, fullness_style, lines, literal, one_line

if TYPE_CHECKING:
    from boundmem.folder.authorship import Origin
    from boundmem.folder.pending import Pending

States = dict[Store, StoreState]
_HOW_TO_FILL: dict[Store, str] = {
    "memory": "The agent's own notes go here. Press a to add one.",
    "user": "Who you are, and what you prefer. Press a to add something.",
    "rules": "A dream (4) promotes lasting instructions to here.",
}


@dataclass(frozen=True)
class StoreRow:
    """An entry or a pending text. With neither, the row that says a store is empty or has a problem."""

    store: Store
    entry: Entry | None = None
    pending: Pending | None = None


@dataclass(frozen=True)
class View:
    on_disk: States
    # The stores as they are shown: with the staged changes.
    states: States
    pending: tuple[Pending, ...] = ()
    origins: Mapping[tuple[Store, str], Origin] = field(default_factory=dict)

    def rows(self, matches: Callable[[str], bool]) -> Iterator[Row[StoreRow]]:
        if pending := [item for item in self.pending if matches(item.text)]:
            yield Row(Content.assemble(("Pending", f"bold {CAUTION}"), ("  refused for space", MUTED)))
        for item in pending:
            yield Row(_columns(item.text, item) + one_line(item.text), StoreRow(item.target, pending=item))
        for store, state in self.states.items():
            name = Content.styled(STORE_FILES[store], "bold $text-primary")
            yield Row(name + Content.styled(f"  {counted(len(state.entries))}", MUTED))
            if trouble := state.problem or next(iter(state.notices), None):
                yield Row(
                    Content("  ") + one_line(trouble, BAD if state.problem else CAUTION), StoreRow(store)
                )
            elif not state.entries and matches(""):
                yield Row(Content("  ") + literal(_HOW_TO_FILL[store], MUTED), StoreRow(store))
            marks = self._marks(store)
            for entry in state.entries:
                if matches(entry.text):
                    facts = _columns(entry.text, self.origins.get((store, entry.id)))
                    yield Row(facts + marks.get(entry, "") + one_line(entry.text), StoreRow(store, entry))

    def detail(self, row: StoreRow) -> Content:
        state = self.states[row.store]
        if row.pending:
            how = f"{STORE_FILES[row.store]} had no room. Make some, then p admits this; d drops it."
            return lines([literal(row.pending.text), literal(how, CAUTION)])
        if row.entry is None:
            return literal(
                "\n".join(filter(None, [state.problem, *state.notices])) or _HOW_TO_FILL[row.store]
            )
        entry, origin = row.entry, self.origins.get((row.store, row.entry.id))
        facts = f"{entry.id} · {len(entry.text):,} chars"
        if origin:
            facts += f" · {origin.author}, {origin.at.astimezone():%Y-%m-%d %H:%M}"
        parts = [literal(entry.text), literal(facts, MUTED)]
        if cause := objection(entry.text):
            parts.append(literal(f"Kept out of the prompt: it holds {cause}.", BAD))
        elif entry in fit(state.entries, state.cap).overflow:
            parts.append(literal("Left out of the prompt: the store is over its cap.", CAUTION))
        return lines(parts)

    def _marks(self, store: Store) -> dict[Entry, Content]:
        state = self.states[store]
        fitted = fit(state.entries, state.cap)
        staged = set(state.entries) - set(self.on_disk[store].entries)
        return {
            **dict.fromkeys(staged, Content.styled("staged ", f"bold {GOOD}")),
            **dict.fromkeys(fitted.overflow, Content.styled("over cap ", f"bold {CAUTION}")),
            **dict.fromkeys(fitted.screened, Content.styled("screened ", f"bold {BAD}")),
        }


def _columns(text: str, origin: Origin | Pending | None) -> Content:
    """The size, age and author. They come before the text, so that wide letters cannot move them."""
    when, author = (age(origin.at), origin.author.partition(":")[0]) if origin else ("", "")
    return literal(f"{len(text):>5} {when:>4}  {author:<7.7}  ", MUTED)


class Gauge(Widget):
    """How full one store is. A click goes to that store's entries."""

    def __init__(self, store: Store, go_to: Callable[[Store], None]) -> None:
        super().__init__(id=f"gauge-{store}")
        self.store, self._go_to = store, go_to
        self._state: StoreState | None = None

    def show(self, states: States) -> None:
        self._state = states[self.store]
        self.refresh()

    def on_click(self) -> None:
        self._go_to(self.store)

    def render(self) -> Content:
        state, width = self._state, self.size.width
        if state is None or state.unreadable:
            return Content.assemble((self.store, "bold"), (" cannot be read" if state else "", BAD))
        style = fullness_style(state.size, state.cap)
        filled = min(width, -(-state.size * width // state.cap))
        title = Content.assemble((self.store, "bold"), (f" {state.size * 100 // state.cap}%", style))
        figures = f"  {state.size:,}/{state.cap:,}"
        bar = ("━" * filled, style), ("━" * (width - filled), "$foreground 15%")
        return Content.assemble(title, (figures, MUTED), "\n", *bar)
