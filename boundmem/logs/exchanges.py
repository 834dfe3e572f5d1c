"""Exchanges: a request, the commands run and files changed for it, and the answer. It is pure.

An exchange starts at a user's turn. Its answer is the last assistant's message that no tool call follows.
What the assistant said before that is narration.
"""

from collections.abc import Iterable, Iterator

import msgspec

from boundmem.logs.turn import Turn

# The hosts' own names for these tools, in lower case.
_SHELLS = frozenset(
    {"bash", "powershell", "shell", "shell_command", "exec_command", "terminal", "run_shell_command"}
)
_EDITORS = frozenset(
    {"edit", "write", "multiedit", "notebookedit", "apply_patch", "patch", "write_file", "replace"}
)


class Exchange(msgspec.Struct, frozen=True):
    turns: tuple[Turn, ...]

    @property
    def request(self) -> Turn | None:
        return self.turns[0] if self.turns[0].role == "user" else None

    @property
    def answer(self) -> Turn | None:
        last = next((turn for turn in reversed(self.turns) if turn.role != "summary"), None)
        return last if last and last.role == "assistant" else None

    @property
    def commands(self) -> list[Turn]:
        return [turn for turn in self.turns if is_command(turn)]

    @property
    def files(self) -> list[str]:
        """The paths that were changed, each once."""
        return list(dict.fromkeys(filter(None, map(changed_file, self.turns))))


def exchanges(turns: Iterable[Turn]) -> Iterator[Exchange]:
    """Group the turns of one session, given in order."""
    current: list[Turn] = []
    for turn in turns:
        if turn.role == "user" and current:
            yield Exchange(tuple(current))
            current = []
        current.append(turn)
    if current:
        yield Exchange(tuple(current))


def is_command(turn: Turn) -> bool:
    return turn.role == "tool" and (turn.speaker or "").lower() in _SHELLS


def changed_file(turn: Turn) -> str | None:
    """The path that a successful tool call changed."""
    is_edit = turn.role == "tool" and not turn.failed and (turn.speaker or "").lower() in _EDITORS
    return turn.argument if is_edit else None
