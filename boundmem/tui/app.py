"""The inspector's frame: the tabs, the keys that work everywhere, and following the files.

A pane is imported and built when it is first shown, so the first paint pays for Stores alone.
"""

import gc
from collections.abc import Iterable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from textual import events, work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Static

from boundmem.disk.clock import stamp_of
from boundmem.errors import ConfigError
from boundmem.folder.folder import Folder
from boundmem.places import Home
from boundmem.store.entry import STORE_OF_FILE
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, MUTED, lines, literal

PANES = {
    "Stores": "stores:StoresPane",
    "Prompt": "prompt:PromptPane",
    "History": "history:HistoryPane",
    "Dream": "dream:DreamPane",
    "Health": "health:HealthPane",
    "Search": "search:SearchPane",
    "Notes": "notes:NotesPane",
    "Review": "review:ReviewPane",
    "Sessions": "sessions:SessionsPane",
}
_WATCH_SECONDS, _POLL_SECONDS = 0.5, 2.0
_WIDE_COLUMNS, _ROOMY_TABS_COLUMNS = 120, 100
_SMALL_KEYS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_CURRENT_TAB = "bold reverse"


class Inspector(App[None]):
    TITLE = "boundmem"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Input, TextArea, Button, .dialog"
    BINDINGS = [
        *(Binding(str(key), f"go('{name}')", name, show=False) for key, name in enumerate(PANES, 1)),
        Binding("u", "undo", "Undo"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self._folder: Folder | None = None
        self._panes: dict[str, Pane[Any, Any]] = {}
        self._in_view = "Stores"
        self._tabs, self._body, self._problem = Static(id="tabs"), Container(id="body"), Static(id="problem")
        self._config_stamp: object = None
        self._stamps: object = None

    @property
    def pane(self) -> Pane[Any, Any] | None:
        return None if self._problem.display else self._panes.get(self._in_view)

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._problem
        yield self._body

    async def on_mount(self) -> None:
        with self.batch_update():
            await self._open()
        self.call_after_refresh(self._after_first_paint)

    def on_resize(self, event: events.Resize) -> None:
        # `self.size` has not changed yet.
        self._body.set_class(event.size.width >= _WIDE_COLUMNS, "-wide")
        self._draw_tabs(event.size.width)

    def _draw_tabs(self, width: int) -> None:
        is_roomy = width >= _ROOMY_TABS_COLUMNS
        tabs = []
        for key, name in enumerate(PANES, 1):
            label = f" {key} {name} " if is_roomy else f"{_SMALL_KEYS[key]}{name}"
            tabs.append(f"[@click=app.go('{name}') {_CURRENT_TAB * (name == self._in_view)}]{label}[/]")
        tabs.append(f"[@click=app.command_palette dim]{' ^p ' * is_roomy}More[/]")
        self._tabs.update("".join(tabs) if is_roomy else " " + " ".join(tabs))

    async def _after_first_paint(self) -> None:
        from textual.widgets import Footer

        gc.enable()
        await self._body.screen.mount(Footer(show_command_palette=False))
        self.set_interval(_WATCH_SECONDS, self._reload_if_changed)
        self.set_interval(_POLL_SECONDS, self._poll)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.screen_stack[0]:
            for key, binding in self._pane_keys():
                if self.pane and self.pane.check_action(binding.action.partition("(")[0], ()):
                    yield SystemCommand(binding.tooltip, key, partial(self.action_do, binding.action))
            for number, name in enumerate(PANES, 1):
                yield SystemCommand(f"Go to {name}", str(number), partial(self.action_go, name))
            yield SystemCommand("Undo the last change", "u", self.action_undo)
        yield from (each for each in super().get_system_commands(screen) if each.title in ("Theme", "Quit"))

    async def action_go(self, name: str) -> None:
        self._in_view = name
        self._draw_tabs(self.size.width)
        if self._folder is None or self._problem.display:
            return
        if name not in self._panes:
            self._panes[name] = resolve_name(f"boundmem.tui.{PANES[name]}")(self._folder)
            await self._body.mount(self._panes[name])
        for each, shown in self._panes.items():
            shown.display = each == name
        self._panes[name].enter()

    async def action_do(self, action: str) -> None:
        """Run an action of the pane in view, for a link or the palette."""
        if self.pane:
            await self.pane.run_action(action)

    async def action_undo(self) -> None:
        from boundmem.folder.undo import undo

        if pane := self.pane:
            await pane.attempt(lambda: f"Took back revision {undo(pane.folder, AUTHOR).undoes}.")

    def action_help(self) -> None:
        from boundmem.tui.dialogs import Help

        self.push_screen(Help(self._in_view, [(key, binding.tooltip) for key, binding in self._pane_keys()]))

    async def action_quit(self) -> None:
        self._quit_unless_unsaved()

    @work(exclusive=True, group="quit")
    async def _quit_unless_unsaved(self) -> None:
        from boundmem.tui.dialogs import Question

        typing = any(getattr(screen, "has_unsaved_text", False) for screen in self.screen_stack)
        unsaved = typing or getattr(self._panes.get("Stores"), "staged", None)
        question = "Quit, and lose the changes that are not yet written?"
        if not unsaved or await self.push_screen_wait(Question(question, "Quit")) is not None:
            self.exit()

    def _pane_keys(self) -> list[tuple[str, Binding]]:
        own = (each for each in (self.pane.BINDINGS if self.pane else ()) if isinstance(each, Binding))
        return [(self.get_key_display(each.with_key(each.key.split(",")[0])), each) for each in own]

    async def _open(self) -> None:
        self._config_stamp = stamp_of(self._home.config_file)
        try:
            self._folder = Folder.open(self._home.root)
        except ConfigError as error:
            title = literal("The config cannot be used\n", f"bold {BAD}")
            again = literal("\nThis screen goes away by itself once the file is right.", MUTED)
            self._problem.update(lines([title, literal(str(error)), again]))
            self._problem.display, self._body.display = True, False
        else:
            self._problem.display, self._body.display = False, True
            for pane in self._panes.values():
                pane.folder = self._folder
        await self.action_go(self._in_view)

    async def _reload_if_changed(self) -> None:
        if stamp_of(self._home.config_file) != self._config_stamp:
            await self._open()
        if pane := self.pane:
            home, directory = self._home, pane.folder.directory
            stores = (directory / name for name in STORE_OF_FILE)
            stamps = [*map(stamp_of, (directory, *stores, home.history_file, home.pending_file, home.stages))]
            if stamps != self._stamps:
                self._stamps = stamps
                pane.reload()

    def _poll(self) -> None:
        # A new reload cancels the running one, so a slow one would never finish.
        if self.pane and self.pane.POLLS and not any(worker.group == "reload" for worker in self.workers):
            self.pane.reload()
