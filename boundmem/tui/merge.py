"""A file and its conflict copies side by side, to be merged entry by entry."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer

from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_OF_FILE, Entry, distinct
from boundmem.store.format import parse
from boundmem.store.merge import versions_in
from boundmem.tui.browser import Browser, Row
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, MUTED, coloured_diff, lines, literal, one_line
from boundmem.upkeep.merge import Choices, DisputedEntry, FileMerge, MergePlan, apply_merge, plan_merge

_OUTCOME_WIDTH = 8
_OUTCOME_STYLES = {"keep": GOOD, "archive": CAUTION, "drop": BAD}


@dataclass(frozen=True)
class Line:
    """One entry of a store's versions; or, with no entry, a whole file."""

    file: str
    entry: Entry | None = None


@dataclass(frozen=True)
class Comparison:
    plan: MergePlan
    # By file: the entries here, and those of the other versions.
    sides: dict[str, tuple[tuple[Entry, ...], tuple[Entry, ...]]]

    def item(self, line: Line) -> DisputedEntry | None:
        items = (item for file in self.plan.files if file.name == line.file for item in file.items)
        return next((item for item in items if item.entry == line.entry), None)


class MergePane(Pane[Comparison]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "decide", "Keep/drop"),
        Binding("w", "apply", "Merge"),
    ]
    browser: Browser[Line]

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self.browser = Browser(self._detail, "There is nothing to merge. Escape goes back.")
        self._choices = Choices()

    def compose(self) -> ComposeResult:
        yield self.browser

    def on_mount(self) -> None:
        self.enter()

    def on_resize(self) -> None:
        self.redraw()

    def load(self) -> Comparison:
        plan = plan_merge(self.folder, self._choices)
        return Comparison(
            plan, {file.name: self._sides(file) for file in plan.files if file.name in STORE_OF_FILE}
        )

    def show(self, loaded: Comparison) -> None:
        rows = [row for file in loaded.plan.files for row in self._rows(loaded, file)]
        rows += [
            Row(one_line(f"{name} may be a copy, or your own file", CAUTION), Line(name))
            for name in loaded.plan.doubtful
        ]
        self.browser.show([*rows, *(Row(one_line(problem, BAD)) for problem in loaded.plan.problems)])

    async def on_browser_opened(self) -> None:
        await self.action_decide()

    async def action_decide(self) -> None:
        line, choices = self.browser.current, self._choices
        if not (line and self.loaded):
            return
        if line.file in self.loaded.plan.doubtful:
            self._choices = replace(choices, files=(*choices.files, line.file))
        elif item := self.loaded.item(line):
            ids = {item.entry.id}
            if item.outcome == "drop":
                self._choices = replace(choices, keep=choices.keep | ids, drop=choices.drop - ids)
            else:
                self._choices = replace(choices, keep=choices.keep - ids, drop=choices.drop | ids)
        await self.load_and_show()

    async def action_apply(self) -> None:
        def merge() -> str:
            apply_merge(self.folder, AUTHOR, plan)
            self._choices = Choices()
            return ""

        if self.loaded and (plan := self.loaded.plan).files:
            if await self.attempt(merge):
                self.screen.dismiss("Merged. u takes it back.")
            else:
                await self.load_and_show()

    def _sides(self, file: FileMerge) -> tuple[tuple[Entry, ...], tuple[Entry, ...]]:
        ours, *theirs = versions_in(file.name, file.before)
        texts = [*theirs, *(self.folder.read_text(copy) or "" for copy in file.copies)]
        vanished = (item.entry for item in file.items if item.origin == "vanished")
        return parse(ours).entries, distinct(
            [*(entry for text in texts for entry in parse(text).entries), *vanished]
        )

    def _rows(self, loaded: Comparison, file: FileMerge) -> Iterator[Row[Line]]:
        other = ", ".join(file.copies) or ("the other side" if file.had_markers else "an earlier version")
        yield Row(
            self._across(Content(), one_line(file.name, "bold"), one_line(other, "bold")), Line(file.name)
        )
        ours, theirs = loaded.sides.get(file.name, ((), ()))
        for entry in distinct([*ours, *theirs]):
            line = Line(file.name, entry)
            item = loaded.item(line)
            outcome = (
                Content.styled(item.outcome, _OUTCOME_STYLES[item.outcome])
                if item
                else Content.styled("stays", MUTED)
            )
            text = one_line(entry.text, MUTED if entry in ours and entry in theirs and not item else "")
            yield Row(
                self._across(outcome, *(text if entry in side else Content() for side in (ours, theirs))),
                line,
            )

    def _across(self, outcome: Content, left: Content, right: Content) -> Content:
        width = max((self.size.width - _OUTCOME_WIDTH - 7) // 2, 8)
        # The mark keeps a terminal from running right-to-left text on into the next column.
        cell = left.truncate(width, ellipsis=True, pad=True)
        return Content.assemble(outcome.truncate(_OUTCOME_WIDTH, pad=True), cell, ("\u200e │ ", MUTED), right)

    def _detail(self, line: Line) -> Content:
        if self.loaded is None:
            return Content()
        if line.entry:
            item = self.loaded.item(line)
            why = f"{item.reason}. Space changes that." if item else "It is here already, and stays."
            return lines([literal(line.entry.text), literal(why[0].upper() + why[1:], MUTED)])
        for file in self.loaded.plan.files:
            if file.name == line.file:
                same = literal(f"{file.name} stays as it is.", MUTED)
                return (
                    same if file.before == file.after else coloured_diff(file.name, file.before, file.after)
                )
        return literal("It is merged only if you say so: press Space.", MUTED)


class MergeScreen(ModalScreen[str | None]):
    CSS_PATH = "dialogs.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Back")]

    def __init__(self, folder: Folder) -> None:
        super().__init__()
        self._folder = folder

    def compose(self) -> ComposeResult:
        yield MergePane(self._folder)
        yield Footer(show_command_palette=False)
