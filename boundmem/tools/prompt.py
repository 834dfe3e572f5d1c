"""A new session's system prompt: our instructions, the stores, the names, then the briefing."""

from dataclasses import dataclass

from boundmem.curate.briefing import briefing
from boundmem.curate.dream.replica import rules_to_carry
from boundmem.folder.folder import Folder
from boundmem.logs.identity import Identity
from boundmem.logs.injected import injected
from boundmem.store.snapshot import snapshot
from boundmem.tools.guidance import INSTRUCTIONS


@dataclass(frozen=True)
class ComposedPrompt:
    # Each non-empty part by name, in order.
    sections: dict[str, str]
    text: str
    warnings: tuple[str, ...]


def compose_prompt(folder: Folder, project: str | None, host_prompt: str = "") -> ComposedPrompt:
    states = folder.read_stores()
    states["rules"] = rules_to_carry(folder, states["rules"], host_prompt)
    sections: dict[str, str] = {
        "instructions": INSTRUCTIONS,
        **{store: snapshot([state]).text for store, state in states.items()},
        "identity": Identity(folder.home).prompt_lines(),
    }
    said = "\n\n".join(filter(None, sections.values()))
    notes = briefing(folder, project, said + host_prompt, sections["user"])
    sections |= {section.name: section.text for section in notes.sections}
    text = injected("\n\n".join(filter(None, [said, notes.text])))
    return ComposedPrompt({name: part for name, part in sections.items() if part}, text, notes.warnings)
