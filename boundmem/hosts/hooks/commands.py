"""The words in the files that give a host /remember, /dream and /memory-review.

A file cannot hold the live entries, so a hook adds the whole task. The file's own words are enough for
the model to go on with if the hook did not run.
"""

from typing import NamedTuple

from boundmem.logs.injected import injected


class CommandText(NamedTuple):
    description: str
    fallback: str

    @property
    def text(self) -> str:
        return injected(
            f"Carry out the task that boundmem gives with this message. If there is none, {self.fallback}"
        )


COMMAND_TEXTS = {
    "remember": CommandText(
        "Save something to memory",
        "save what the user wrote after the command with the memory tool, unless memory has it already.",
    ),
    "dream": CommandText(
        "Plan how to tidy memory. You apply the plan with boundmem dream run",
        "plan how to tidy memory, stage the plan with the dream tool, and tell the user to review and "
        "apply it with boundmem dream run.",
    ),
    "memory-review": CommandText(
        "List what needs you in memory, or settle an item",
        "change nothing, and tell the user to run boundmem review in a shell.",
    ),
}
