"""The Stores pane: every entry, and the actions on one. What the first paint lacks is imported late."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from boundmem.folder.folder import Folder
from boundmem.store.edits import Action, Operation
from boundmem.store.entry import STORE_FILES, Entry, Store, size, without
from boundmem.store.snapshot import counted
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.store_view import Gauge, StoreRow, View
from boundmem.tui.text import fullness_style

if TYPE_CHECKING:
    from boundmem.folder.pending import Pending
    from boundmem.tui.changes import Change
    from boundmem.tui.editor import Form, Typed


class StoresPane(Pane[View, StoreRow]):
    BINDINGS = [
        Binding("a", "add", "Add", tooltip="Add an entry"),
        Binding("e", "edit", "Edit", tooltip="Edit the entry"),
        Binding("p", "admit", "Admit", tooltip="Admit the pending text"),
        Binding("d,delete", "remove", "Remove", tooltip="Remove the entry, or drop the pending text"),
        Binding("x", "archive", "Archive", tooltip="Archive the entry: out of the prompt, still searchable"),
        Binding("m", "move", "Move", tooltip="Move the entry to another store"),
        Binding("s", "stage", "Stage", tooltip="Stage changes, to write them as one batch"),
        Binding("w", "write", "Write", tooltip="Write the staged changes"),
        Binding("escape", "discard", "Discard", show=False, tooltip="Discard the staged changes"),
        Binding("E", "edit(True)", "$EDITOR", show=False, tooltip="Edit the entry in $EDITOR"),
        Binding("K,shift+up", "reorder(-1)", "Up", show=False, tooltip="Move the entry up"),
        Binding("J,shift+down", "reorder(1)", "Down", show=False, tooltip="Move the entry down"),
        Binding("slash", "filter", "Filter", show=False, tooltip="Filter the entries"),
    ]
    EMPTY, FILTER = "No entry matches. Escape in the filter clears it.", "/ filter"
    HINTS = "[@click=app.do('reorder(-1)')]K up[/] · [@click=app.do('reorder(1)')]J down[/] · "
    HINTS += "[@click=app.do('edit(True)')]E $EDITOR[/]"

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        # None while changes are written one by one.
        self.staged: list[Change] | None = None
        self.browser.rows.border_title = "size  age  author   entry"
        self._banner = Static(classes="banner")
        self._gauges = [Gauge(store, self._go_to) for store in STORE_FILES]
        # The row to highlight once it is there.
        self._select: StoreRow | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._gauges, classes="gauges")
        yield self.filter
        yield self.browser
        yield self._banner

    def on_mount(self) -> None:
        # The first paint has only the entries. `load` adds their authors and the pending text.
        states = self.folder.read_stores()
        self.loaded = View(states, states)
        self.redraw()

    def load(self) -> View:
        from boundmem.folder.authorship import origins
        from boundmem.folder.pending import pending_log
        from boundmem.tui.changes import rehearse

        states, known = self.folder.read_stores(), self.loaded.origins if self.loaded else {}
        keys = {(store, entry.id) for store, state in states.items() for entry in state.entries}
        found = {key: known[key] for key in keys & known.keys()}
        found |= origins(self.folder.home, keys - known.keys())
        shown = rehearse(self.folder, states, self.staged) if self.staged else states
        return View(states, shown, tuple(pending_log(self.folder.home)), found)

    def show(self, loaded: View) -> None:
        for gauge in self._gauges:
            gauge.show(loaded.states)
        rows = list(loaded.rows(self.filter.matches))
        self.browser.show(rows, self._select)
        if any(row.value == self._select for row in rows):
            self._select = None
        self._banner.display = self.staged is not None
        count = counted(len(self.staged or ()), "change", "changes")
        write = "[@click=app.do('write')]w writes them[/]"
        discard = "[@click=app.do('discard')]Escape discards[/]"
        self._banner.update(f"Staging: {count}, not yet on disk · {write} · {discard}")

    def detail(self, loaded: View, row: StoreRow) -> Content:
        return loaded.detail(row)

    @property
    def _row(self) -> StoreRow:
        return self.browser.current or StoreRow("memory")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self._row
        return {
            **dict.fromkeys(["edit", "archive", "move", "reorder"], bool(row.entry)),
            **dict.fromkeys(["write", "discard"], self.staged is not None),
            "remove": bool(row.entry or row.pending),
            "admit": bool(row.pending),
            "stage": self.staged is None,
        }.get(action, True)

    def _go_to(self, store: Store) -> None:
        self._select = StoreRow(store, next(iter(self._entries(store)), None))
        self.redraw()

    def on_browser_opened(self) -> None:
        if not self._row.pending:
            self.action_edit()

    def action_add(self) -> None:
        self.edit(self._form(StoreRow(self._row.store)))

    def action_edit(self, external: bool = False) -> None:
        self.edit(self._form(self._row), external)

    async def action_archive(self) -> None:
        await self._take_out("archive")

    async def action_remove(self) -> None:
        if self._row.pending:
            self._drop(self._row.pending)
        else:
            await self._take_out("remove")

    @work
    async def action_move(self) -> None:
        from boundmem.tui.changes import Move

        row = self._row
        others = [store for store in STORE_FILES if store != row.store]
        if row.entry and (
            to := cast(Store | None, await self.ask("Move the entry to which store?", *others))
        ):
            self._select = StoreRow(to, row.entry)
            await self._do(Move(row.store, row.entry, to))

    async def action_reorder(self, step: int) -> None:
        from boundmem.tui.changes import Reorder

        row, entries = self._row, self._entries(self._row.store)
        if row.entry and 0 <= (position := entries.index(row.entry) + step) < len(entries):
            await self._do(Reorder(row.store, row.entry, entries[position]))

    async def action_admit(self) -> None:
        from boundmem.folder.batches import admit_pending

        if item := self._row.pending:
            await self.attempt(lambda: admit_pending(self.folder, AUTHOR, [item]), "Admitted.")

    def action_stage(self) -> None:
        self.staged = []
        self.redraw()

    async def action_write(self) -> None:
        from boundmem.tui.changes import write

        def write_staged() -> str:
            said = write(self.folder, self.staged) if self.staged else ""
            self.staged = None
            return said

        await self.attempt(write_staged)
        self.redraw()

    @work
    async def action_discard(self) -> None:
        if not self.staged or await self.ask("Discard the staged changes?", "Discard"):
            self.staged = None
            self.redraw()
            await self.load_and_show()

    @work
    async def _drop(self, item: Pending) -> None:
        from boundmem.folder.batches import discard_pending

        if await self.ask("Drop this pending text? It was never saved, so there is no undo.", "Drop"):
            await self.attempt(lambda: discard_pending(self.folder, [item]), "Dropped.")

    def _form(self, row: StoreRow) -> Form:
        """The form that edits the row's entry, or adds one if it has none."""
        from boundmem.tui.editor import Form

        old = row.entry

        def store_of(typed: Typed) -> Store:
            return cast(Store, typed.option or row.store)

        def save(typed: Typed) -> str:
            self._select = StoreRow(store_of(typed), Entry(typed.text.strip()))
            operation = Operation("add", store_of(typed), typed.text)
            return self._write_or_stage(replace(operation, action="replace", id=old.id) if old else operation)

        def count(typed: Typed) -> Content:
            store, text = store_of(typed), typed.text.strip()
            others = without(self._entries(store), [old] if old else [])
            used, cap = size([*others, Entry(text)] if text else others), self.folder.cap(store)
            room = f"{cap - used:,} left" if used <= cap else f"{used - cap:,} over the cap"
            usage = f"{used:,}/{cap:,}, {room}", fullness_style(used, cap)
            return Content.assemble(f"{len(text):,} chars · ", usage)

        if old:
            return Form(f"Edit an entry of {STORE_FILES[row.store]}", save, old.text, count=count)
        return Form("Add an entry", save, options=[*dict.fromkeys([row.store, *STORE_FILES])], count=count)

    async def _take_out(self, action: Action) -> None:
        if entry := self._row.entry:
            await self._do(Operation(action, self._row.store, id=entry.id))

    async def _do(self, change: Change) -> None:
        await self.attempt(lambda: self._write_or_stage(change))

    def _write_or_stage(self, change: Change) -> str:
        from boundmem.tui.changes import rehearse, write

        if self.staged is None:
            return write(self.folder, [change])
        rehearse(self.folder, self.folder.read_stores(), [*self.staged, change])
        self.staged.append(change)
        return ""

    def _entries(self, store: Store) -> tuple[Entry, ...]:
        return self.loaded.states[store].entries if self.loaded else ()
