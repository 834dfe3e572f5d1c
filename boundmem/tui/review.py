"""The Review pane: what needs the person, each item settled with one key."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content

from boundmem.tui.browser import Row
from boundmem.tui.editor import Form
from boundmem.tui.pane import AUTHOR, Pane
from boundmem.tui.text import BAD, CAUTION, GOOD, MUTED, lines, literal, one_line
from boundmem.upkeep.review.item import Choice, Item
from boundmem.upkeep.review.listing import NOTHING, Review, review, settle

# The digit keys switch panes, so the two texts are called A and B here.
_KEYS: dict[Choice, str] = {"1": "a", "2": "b", "both": "c", "none": "x", "edit": "e"}


class ReviewPane(Pane[Review, Item]):
    BINDINGS = [
        Binding("a", "keep('1')", "Keep A", tooltip="Keep text A; the other goes to the archive"),
        Binding("b", "keep('2')", "Keep B", tooltip="Keep text B; the other goes to the archive"),
        Binding("c", "keep('both')", "Both", tooltip="Keep both texts, and do not ask again"),
        Binding("x", "keep('none')", "Turn down", tooltip="Turn it down"),
        Binding("e", "edit", "Edit", tooltip="Write one text in their place"),
    ]
    EMPTY = "Contradictions, repeats, pending text and conflict copies show here."

    def load(self) -> Review:
        return review(self.folder)

    def rows(self, loaded: Review) -> Iterator[Row[Item]]:
        for item in loaded.items:
            yield Row(literal(f"{item.kind:<12}", CAUTION) + one_line(item.quotes[0].text), item)
        yield from (Row(one_line(problem, BAD)) for problem in loaded.problems)
        if not (loaded.items or loaded.problems):
            yield Row(literal(f"✓ {NOTHING}", GOOD))

    def detail(self, loaded: Review, item: Item) -> Content:
        parts = [literal(item.title, "bold")]
        for position, quote in enumerate(item.quotes):
            parts += [literal(f"\n{'AB'[min(position, 1)]}  {quote.caption}", MUTED), literal(quote.text)]
        keys = " · ".join(f"{_KEYS[choice]}: {label}" for choice, label in item.choices.items())
        return lines([*parts, literal(f"\n{keys}", GOOD)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("keep", "edit"):
            return True
        choices = self.browser.current.choices if self.browser.current else {}
        return "edit" in choices if action == "edit" else bool(choices) and set(parameters) <= set(choices)

    async def action_keep(self, choice: str) -> None:
        if item := self.browser.current:
            await self.attempt(lambda: settle(self.folder, item, AUTHOR, choice))

    def action_edit(self) -> None:
        if item := self.browser.current:
            title, text = (
                item.choices["edit"].capitalize(),
                item.quotes[0 if item.kind == "said" else -1].text,
            )
            self.edit(Form(title, lambda new: settle(self.folder, item, AUTHOR, "edit", new.text), text))
