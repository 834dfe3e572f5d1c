"""A file and its conflict copies side by side, to be merged entry by entry."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer

from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_OF_FILE, Entry, distinct
from boundmem.store.format import parse
from boundmem.store.merge import versions_in
from boundmem.tui.browser import Row
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, MUTED, coloured_diff, lines, literal, one_line
from boundmem.upkeep.merge import Choices, DisputedEntry, FileMerge, MergePlan, apply_merge, plan_merge

_OUTCOME_WIDTH = 8
_OUTCOME_STYLES = {"keep": GOOD, "archive": CAUTION, "drop": BAD, "stays": MUTED}


@dataclass(frozen=True)
class Spot:
    """What a row stands for: an entry of a file, or with no entry the whole file."""

    file: str
    entry: Entry | None = None


@dataclass(frozen=True)
class Versions:
    plan: MergePlan
    # By file: the entries here, and those of the other versions.
    sides: dict[str, tuple[tuple[Entry, ...], tuple[Entry, ...]]]

    def item(self, spot: Spot) -> DisputedEntry | None:
        items = (item for file in self.plan.files if file.name == spot.file for item in file.items)
        return next((item for item in items if item.entry == spot.entry), None)


class MergePane(Pane[Versions, Spot]):
    BINDINGS = [Binding("space", "decide", "Keep/drop"), Binding("w", "apply", "Merge")]
    EMPTY = "There is nothing to merge. Escape goes back."
    _choices = Choices()

    def on_mount(self) -> None:
        self.enter()

    def on_resize(self) -> None:
        self.redraw()

    def load(self) -> Versions:
        plan = plan_merge(self.folder, self._choices)
        stores = (file for file in plan.files if file.name in STORE_OF_FILE)
        return Versions(plan, {file.name: self._sides(file) for file in stores})

    def rows(self, loaded: Versions) -> Iterator[Row[Spot]]:
        for file in loaded.plan.files:
            yield from self._file_rows(loaded, file)
        for name in loaded.plan.doubtful:
            yield Row(one_line(f"{name} may be a copy, or your own file", CAUTION), Spot(name))
        yield from (Row(one_line(problem, BAD)) for problem in loaded.plan.problems)

    async def on_browser_opened(self) -> None:
        await self.action_decide()

    async def action_decide(self) -> None:
        spot, choices = self.browser.current, self._choices
        if not (spot and self.loaded):
            return
        if spot.file in self.loaded.plan.doubtful:
            self._choices = replace(choices, files=(*choices.files, spot.file))
        elif item := self.loaded.item(spot):
            ids = {item.entry.id}
            if item.outcome == "drop":
                self._choices = replace(choices, keep=choices.keep | ids, drop=choices.drop - ids)
            else:
                self._choices = replace(choices, keep=choices.keep - ids, drop=choices.drop | ids)
        await self.load_and_show()

    async def action_apply(self) -> None:
        if self.loaded and (plan := self.loaded.plan).files:

            def merge() -> None:
                apply_merge(self.folder, AUTHOR, plan)
                self._choices = Choices()

            if await self.attempt(merge):
                self.screen.dismiss("Merged. u takes it back.")
            else:
                await self.load_and_show()

    def _sides(self, file: FileMerge) -> tuple[tuple[Entry, ...], tuple[Entry, ...]]:
        ours, *theirs = versions_in(file.name, file.before)
        texts = [*theirs, *(self.folder.read_text(copy) or "" for copy in file.copies)]
        vanished = (item.entry for item in file.items if item.origin == "vanished")
        others = (entry for text in texts for entry in parse(text).entries)
        return parse(ours).entries, distinct([*others, *vanished])

    def _file_rows(self, loaded: Versions, file: FileMerge) -> Iterator[Row[Spot]]:
        other = ", ".join(file.copies) or ("the other side" if file.had_markers else "an earlier version")
        names = one_line(file.name, "bold"), one_line(other, "bold")
        yield Row(self._columns(Content(), *names), Spot(file.name))
        ours, theirs = loaded.sides.get(file.name, ((), ()))
        for entry in distinct([*ours, *theirs]):
            item = loaded.item(spot := Spot(file.name, entry))
            outcome = item.outcome if item else "stays"
            text = one_line(entry.text, MUTED if entry in ours and entry in theirs and not item else "")
            cells = (text if entry in side else Content() for side in (ours, theirs))
            yield Row(self._columns(literal(outcome, _OUTCOME_STYLES[outcome]), *cells), spot)

    def _columns(self, outcome: Content, left: Content, right: Content) -> Content:
        width = max((self.size.width - _OUTCOME_WIDTH - 7) // 2, 8)
        cell = left.truncate(width, ellipsis=True, pad=True)
        # U+200E keeps a terminal from running right-to-left text on into the next column.
        return Content.assemble(outcome.truncate(_OUTCOME_WIDTH, pad=True), cell, ("\u200e │ ", MUTED), right)

    def detail(self, loaded: Versions, spot: Spot) -> Content:
        if spot.entry:
            item = loaded.item(spot)
            why = f"{item.reason}. Space changes that." if item else "It is here already, and stays."
            return lines([literal(spot.entry.text), literal(why[0].upper() + why[1:], MUTED)])
        if not (file := next((file for file in loaded.plan.files if file.name == spot.file), None)):
            return literal("It is merged only if you say so: press Space.", MUTED)
        if file.before == file.after:
            return literal(f"{file.name} stays as it is.", MUTED)
        return coloured_diff(file.name, file.before, file.after)


class MergeScreen(ModalScreen[str | None]):
    CSS_PATH = "dialogs.tcss"
    BINDINGS = [Binding("escape", "dismiss", "Back")]

    def __init__(self, folder: Folder) -> None:
        super().__init__()
        self._folder = folder

    def compose(self) -> ComposeResult:
        yield MergePane(self._folder)
        yield Footer(show_command_palette=False)
