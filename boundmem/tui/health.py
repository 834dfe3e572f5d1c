"""The Health pane: what `doctor` finds, each with its fix."""

from collections.abc import Iterator

from textual import work
from textual.binding import Binding
from textual.content import Content

from boundmem.hosts.installers import examine_all
from boundmem.tui.browser import Row
from boundmem.tui.merge import MergeScreen
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, lines, literal, one_line
from boundmem.upkeep.diagnosis import Diagnosis

_MERGEABLE = ("conflict", "vanished", "returned")


class HealthPane(Pane[list[Diagnosis], Diagnosis]):
    BINDINGS = [
        Binding("f", "fix", "Fix", tooltip="Make the fix for this finding"),
        Binding("m", "merge", "Merge", tooltip="Merge conflict copies, entry by entry"),
        Binding("r", "check", "Check again", tooltip="Run the checks again"),
    ]
    EMPTY = "All is well: the config, the files, the history and the installed hosts were checked."

    def load(self) -> list[Diagnosis]:
        return examine_all(self.folder.home)

    def rows(self, loaded: list[Diagnosis]) -> Iterator[Row[Diagnosis]]:
        for found in loaded:
            label = ("note     ", CAUTION) if found.advisory else ("problem  ", BAD)
            yield Row(Content.assemble(label, one_line(found.cause)), found)
        if not loaded:
            yield Row(literal("✓ No findings", GOOD))

    def detail(self, loaded: list[Diagnosis], found: Diagnosis) -> Content:
        how = "Press m to compare and merge here." if found.check in _MERGEABLE else "Press f to fix it here."
        return lines([literal(found.cause), literal(found.fix, "bold"), literal(how * _can_fix(found), GOOD)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "fix": bool(self.browser.current and _can_fix(self.browser.current)),
            "merge": any(each.check in _MERGEABLE for each in self.loaded or ()),
        }.get(action, True)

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
        if found.check in _MERGEABLE:
            self.action_merge()
        elif found.repair:
            await self.attempt(lambda: _repair(found, [found]))
        elif await self.ask(f"Convert it from {_encoding(found)}? u takes that back.", "Convert"):
            await self.attempt(lambda: _repair(found, examine_all(self.folder.home, _encoding(found))))


def _repair(found: Diagnosis, findings: list[Diagnosis]) -> str:
    repairs = [each.repair for each in findings if each.repair and each.cause == found.cause]
    for repair in repairs:
        repair(AUTHOR)
    return "Fixed." if repairs else "That cannot be fixed from here."


def _encoding(found: Diagnosis) -> str:
    suggested = found.fix.partition("--encoding ")[2].split()
    return suggested[0].rstrip(".") if found.check == "encoding" and suggested else ""


def _can_fix(found: Diagnosis) -> bool:
    return bool(found.repair or found.check in _MERGEABLE or _encoding(found))
