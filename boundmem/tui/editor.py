"""The editor for an entry or a note. It closes only when the text is saved or the person discards it."""

import os
import shlex
import shutil
import subprocess
import tempfile
from asyncio import to_thread
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textual import work
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Footer, Input, Static, TextArea

from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.store.encoding import decode
from boundmem.store.format import unix_lines
from boundmem.store.screen import printable
from boundmem.tui.dialogs import Question
from boundmem.tui.text import BAD, literal


@dataclass(frozen=True)
class Typed:
    text: str
    # The chosen store or note type, and the typed name, if the form has them.
    option: str = ""
    name: str = ""


@dataclass(frozen=True)
class Form:
    title: str
    # Runs in a thread. Returns a message for the person, or raises a refusal.
    save: Callable[[Typed], str]
    text: str = ""
    options: Sequence[str] = ()
    asks_name: bool = False
    count: Callable[[Typed], Content] = lambda typed: Content(f"{len(typed.text):,} chars")


class Editor(ModalScreen[str | None]):
    CSS_PATH = "dialogs.tcss"
    BINDINGS = [
        Binding("ctrl+s", "save", "Save", priority=True),
        Binding("ctrl+t", "next_option", "Change where", priority=True),
        Binding("ctrl+o", "external", "$EDITOR", priority=True),
        Binding("escape", "cancel", "Cancel", priority=True),
    ]

    def __init__(self, form: Form, *, external: bool = False) -> None:
        super().__init__()
        self._form, self._external = form, external
        self._options = list(form.options)
        self._original = printable(unix_lines(form.text))
        self._area = TextArea(self._original, compact=True, highlight_cursor_line=False)
        self._name_field = Input(placeholder="Name", compact=True)
        self._count, self._refusal = Static(id="count"), Static(id="refusal")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = literal(self._form.title)
            if self._form.asks_name:
                yield self._name_field
            yield self._area
            yield self._refusal
            with Horizontal(classes="buttons"):
                yield self._count
                if self._options:
                    yield Button(
                        f"in {self._options[0]} ▾", id="option", action="screen.next_option", compact=True
                    )
                yield Button("Save", variant="primary", action="screen.save", compact=True)
                yield Button("Cancel", action="screen.cancel", compact=True)
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)
        self._recount()
        self.set_interval(1, self._recount)
        if self._external:
            self.call_after_refresh(self.action_external)

    def on_text_area_changed(self) -> None:
        self._recount()

    def on_input_submitted(self) -> None:
        self._area.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_option" or bool(self._options)

    @property
    def typed(self) -> Typed:
        return Typed(self._area.text, next(iter(self._options), ""), self._name_field.value)

    @property
    def has_unsaved_text(self) -> bool:
        return self._area.text.strip() != self._original.strip()

    def action_next_option(self) -> None:
        self._options.append(self._options.pop(0))
        self.query_one("#option", Button).label = f"in {self._options[0]} ▾"
        self._recount()

    async def action_save(self) -> None:
        try:
            with storage_errors("finish that"):
                said = await to_thread(self._form.save, self.typed)
        except BoundmemError as error:
            self._refuse(error)
        else:
            self.dismiss(said)

    @work
    async def action_cancel(self) -> None:
        question = Question("Give up what you typed?", "Give it up")
        if not self.has_unsaved_text or await self.app.push_screen_wait(question) is not None:
            self.dismiss(None)

    async def action_external(self) -> None:
        try:
            with storage_errors("run your editor"), tempfile.TemporaryDirectory() as scratch:
                path = Path(scratch, "boundmem.md")
                path.write_text(self._area.text, encoding="utf-8")
                failed = self._run_editor(path)
                self._area.text = printable(unix_lines(decode(path.read_bytes()).text))
            if failed:
                raise RefusedError("Your editor ended with an error, so nothing was saved. The text is here.")
        except BoundmemError as error:
            self._refuse(error)
            return
        if self.has_unsaved_text:
            await self.action_save()
        elif self._external:
            self.dismiss(None)

    def _run_editor(self, path: Path) -> int:
        chosen = (
            os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
        )
        try:
            command = [*editor_command(chosen), str(path)]
        except ValueError as error:
            raise RefusedError(f"$EDITOR cannot be run ({error}). Check its quotes.") from None
        # Nothing may be raised while the app is suspended, or it would never get the terminal back.
        failure: OSError | None = None
        with suppress(SuspendNotSupported), self.app.suspend():
            try:
                return subprocess.call(command)
            except OSError as error:
                failure = error
        if failure:
            raise RefusedError(f"Could not run {command[0]} ({failure.strerror}). Set $EDITOR, or type here.")
        return subprocess.call(command)

    def _refuse(self, error: BoundmemError) -> None:
        self._refusal.update(literal(str(error), BAD))
        self._refusal.display = True

    def _recount(self) -> None:
        self._count.update(self._form.count(self.typed))


def editor_command(line: str) -> list[str]:
    """Split $EDITOR. On Windows a backslash is part of a path, and `code` is a script, `code.cmd`."""
    program, *arguments = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    return [shutil.which(program) or program, *arguments]
