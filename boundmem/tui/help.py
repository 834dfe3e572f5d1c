"""The keys of the pane in view, and those that work everywhere."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from boundmem.tui.text import lines

_EVERYWHERE = (
    ("1 to 9", "Go to a pane"),
    ("↑ ↓ j k", "Choose a row; Enter or a double click opens it"),
    ("tab", "Go to the detail, to scroll it"),
    ("u", "Undo this device's last change"),
    ("^p", "The command palette, with the themes"),
    ("q", "Quit"),
)


class Help(ModalScreen[None]):
    CSS_PATH = "dialogs.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q", "dismiss", show=False)]

    def __init__(self, pane: str, keys: Iterable[tuple[str, str]]) -> None:
        super().__init__()
        self._groups = {pane: list(keys), "Everywhere": _EVERYWHERE}

    def compose(self) -> ComposeResult:
        text = []
        for title, keys in self._groups.items():
            text += [Content.styled(title, "bold")] if keys else []
            text += [Content.assemble((f"  {key:<9}", "$text-accent"), purpose) for key, purpose in keys]
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = "Keys", "Escape closes"
            yield Static(lines(text))

    def on_click(self) -> None:
        self.dismiss()
