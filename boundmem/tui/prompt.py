"""The Prompt pane: what a new session would get here, what each part costs, and what has changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.content import Content

from boundmem.logs.frozen import latest_prompt
from boundmem.logs.project import project_id
from boundmem.tools.prompt import ComposedPrompt, compose_prompt
from boundmem.tui.browser import Row
from boundmem.tui.pane import Pane
from boundmem.tui.text import CAUTION, MUTED, coloured_diff, literal

_WHOLE, _CHANGES = "whole prompt", "since the last session"
_BAR_WIDTH = 12


@dataclass(frozen=True)
class Prompts:
    new: ComposedPrompt
    last: str | None


class PromptPane(Pane[Prompts, str]):
    POLLS = True

    def load(self) -> Prompts:
        home = self.folder.home
        project = project_id(home, self.folder.directory, ".")
        return Prompts(compose_prompt(self.folder, project), latest_prompt(home))

    def rows(self, loaded: Prompts) -> Iterator[Row[str]]:
        total, last = len(loaded.new.text), loaded.last
        if last is None or last == loaded.new.text:
            change = Content.styled("no session yet" if last is None else "the same", MUTED)
        else:
            change = Content.styled(f"differs ({total - len(last):+,} chars)", CAUTION)
        yield Row(Content.assemble((f"{_WHOLE:<23}", "bold"), f"{total:>7,} chars"), _WHOLE)
        yield Row(Content.assemble((f"{_CHANGES:<24}", "bold"), change), _CHANGES)
        for name, text in loaded.new.sections.items():
            bar = "━" * -(-len(text) * _BAR_WIDTH // total)
            yield Row(Content.assemble(f"  {name:<21}{len(text):>7,} ", (bar, "$text-primary")), name)

    def detail(self, loaded: Prompts, name: str) -> Content:
        new, last = loaded.new, loaded.last
        if name != _CHANGES:
            return literal(new.sections.get(name, new.text))
        if last is None:
            return literal("No session has started yet. Connect an agent with: boundmem install HOST", MUTED)
        if last == new.text:
            return literal("A new session would get the same bytes as the last one did.", MUTED)
        return coloured_diff("From the last session's prompt to a new one's", last, new.text)
