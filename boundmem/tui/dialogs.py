"""The small dialogs: a question with a button for each answer, and the list of keys."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from boundmem.tui.text import lines, literal

_GLOBAL_KEYS = [
    ("1 to 9", "Go to a pane"),
    ("↑ ↓ j k", "Choose a row; Enter or a double click opens it"),
    ("tab", "Go to the detail, to scroll it"),
    ("u", "Undo this device's last change"),
    ("^p", "The command palette, with the themes"),
    ("q", "Quit"),
]


class Question(ModalScreen[str | None]):
    CSS_PATH = "dialogs.tcss"
    BINDINGS = [
        Binding("escape", "dismiss", show=False),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]

    def __init__(self, question: str, *answers: str) -> None:
        super().__init__()
        self._question, self._answers = question, answers

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(literal(self._question))
            with Horizontal(classes="buttons"):
                for answer in self._answers:
                    yield Button(answer, name=answer, variant="primary", compact=True)
                yield Button("Cancel", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.name)


class Help(ModalScreen[None]):
    CSS_PATH = "dialogs.tcss"
    BINDINGS = [Binding("escape,question_mark,q", "dismiss", show=False)]

    def __init__(self, pane: str, keys: list[tuple[str, str]]) -> None:
        super().__init__()
        self._groups = {pane: keys, "Everywhere": _GLOBAL_KEYS}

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
