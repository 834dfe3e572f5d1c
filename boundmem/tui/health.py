"""The Health pane: what `doctor` finds, each with its fix."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from boundmem.folder.folder import Folder
from boundmem.hosts.health import examine_all
from boundmem.tui.browser import Browser, Row
from boundmem.tui.choice import ask
from boundmem.tui.merge import MergeScreen
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, lines, literal, one_line
from boundmem.upkeep.diagnosis import Diagnosis

_MERGED = ("conflict", "vanished", "returned")
_ALL_WELL = "All is well: the config, the files, the history and the installed hosts were checked."


class HealthPane(Pane[list[Diagnosis]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "fix", "Fix", tooltip="Make the fix for this finding"),
        Binding("m", "merge", "Merge", tooltip="Merge conflict copies, entry by entry"),
        Binding("r", "check", "Check again", tooltip="Run the checks again"),
    ]
    browser: Browser[Diagnosis]

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self.browser = Browser(_detail, _ALL_WELL)

    def compose(self) -> ComposeResult:
        yield self.browser

    def load(self) -> list[Diagnosis]:
        return examine_all(self.folder.home)

    def show(self, loaded: list[Diagnosis]) -> None:
        rows = [
            Row(
                Content.assemble(
                    ("note     ", CAUTION) if each.advisory else ("problem  ", BAD), one_line(each.cause)
                ),
                each,
            )
            for each in loaded
        ]
        self.browser.show(rows or [Row(Content.styled("✓ No findings", GOOD))])
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "fix": bool(self.browser.current and _can_fix(self.browser.current)),
            "merge": any(each.check in _MERGED for each in self.loaded or ()),
        }.get(action, True)

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    def on_browser_opened(self) -> None:
        self.action_fix()

    def action_check(self) -> None:
        self.reload()

    @work
    async def action_merge(self) -> None:
        await self.changed(await self.app.push_screen_wait(MergeScreen(self.folder)))

    @work
    async def action_fix(self) -> None:
        found = self.browser.current
        if found is None or not _can_fix(found):
            return
        if found.check in _MERGED:
            self.action_merge()
        elif found.repair:
            await self.attempt(lambda: _repair([found]))
        elif await ask(self.app, f"Convert it from {_encoding(found)}? u takes that back.", "Convert"):
            home, encoding = self.folder.home, _encoding(found)
            await self.attempt(
                lambda: _repair([each for each in examine_all(home, encoding) if each.cause == found.cause])
            )


def _repair(findings: list[Diagnosis]) -> str:
    repairs = [each.repair for each in findings if each.repair]
    for repair in repairs:
        repair(AUTHOR)
    return "Fixed." if repairs else "That cannot be fixed from here."


def _encoding(found: Diagnosis) -> str:
    suggested = found.fix.partition("--encoding ")[2].split()
    return suggested[0].rstrip(".") if found.check == "encoding" and suggested else ""


def _can_fix(found: Diagnosis) -> bool:
    return bool(found.repair or found.check in _MERGED or _encoding(found))


def _detail(found: Diagnosis) -> Content:
    here = "Press m to compare and merge here." if found.check in _MERGED else "Press f to fix it here."
    return lines(
        [literal(found.cause), literal(found.fix, "bold"), literal(here if _can_fix(found) else "", GOOD)]
    )
