"""The Review pane: what needs the person, each item settled with one key."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from boundmem.folder.folder import Folder
from boundmem.tui.browser import Browser, Row
from boundmem.tui.editor import Editor, Form
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, MUTED, lines, literal, one_line
from boundmem.upkeep.review.item import Choice, Item
from boundmem.upkeep.review.listing import NOTHING, Review, review, settle

# The digits go to the panes, so the texts are lettered here.
_KEYS: dict[Choice, str] = {"1": "a", "2": "b", "both": "c", "none": "x", "edit": "e"}


class ReviewPane(Pane[Review]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "keep('1')", "Keep A", tooltip="Keep text A; the other goes to the archive"),
        Binding("b", "keep('2')", "Keep B", tooltip="Keep text B; the other goes to the archive"),
        Binding("c", "keep('both')", "Both", tooltip="Keep both texts, and do not ask again"),
        Binding("x", "keep('none')", "Turn down", tooltip="Turn it down"),
        Binding("e", "edit", "Edit", tooltip="Write one text in their place"),
    ]
    browser: Browser[Item]

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self.browser = Browser(
            _detail, "Contradictions, repeats, pending text and conflict copies show here."
        )

    def compose(self) -> ComposeResult:
        yield self.browser

    def load(self) -> Review:
        return review(self.folder)

    def show(self, loaded: Review) -> None:
        rows = [
            Row(Content.assemble((f"{item.kind:<12}", CAUTION), one_line(item.quotes[0].text)), item)
            for item in loaded.items
        ]
        rows += [Row(one_line(problem, BAD)) for problem in loaded.problems]
        self.browser.show(rows or [Row(Content.styled(f"✓ {NOTHING}", GOOD))])
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("keep", "edit"):
            return True
        choices = self.browser.current.choices if self.browser.current else {}
        return "edit" in choices if action == "edit" else bool(choices) and set(parameters) <= set(choices)

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    async def action_keep(self, choice: str) -> None:
        if item := self.browser.current:
            await self.attempt(lambda: settle(self.folder, item, AUTHOR, choice))

    @work
    async def action_edit(self) -> None:
        if item := self.browser.current:
            start = item.quotes[0 if item.kind == "said" else -1].text
            form = Form(
                item.choices["edit"].capitalize(),
                lambda new: settle(self.folder, item, AUTHOR, "edit", new.text),
                start,
            )
            await self.changed(await self.app.push_screen_wait(Editor(form)))


def _detail(item: Item) -> Content:
    parts = [literal(item.title, "bold")]
    for position, quote in enumerate(item.quotes):
        parts += [literal(f"\n{'AB'[min(position, 1)]}  {quote.caption}", MUTED), literal(quote.text)]
    keys = " · ".join(f"{_KEYS[choice]}: {label}" for choice, label in item.choices.items())
    return lines([*parts, literal(f"\n{keys}", GOOD)])
