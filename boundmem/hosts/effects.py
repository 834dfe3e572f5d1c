"""What a slash command can ask of its host.

A command is a generator. It yields an effect, the host carries it out, and the generator gets the answer.
So a command reads from top to bottom, and a host needs no code for any one command.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import msgspec

from boundmem.errors import RefusedError
from boundmem.session import Session


class Show(msgspec.Struct, frozen=True, tag_field="do", tag="show"):
    """Text for the person. The model never sees it."""

    text: str


class Warn(msgspec.Struct, frozen=True, tag_field="do", tag="warn"):
    text: str


class Confirm(msgspec.Struct, frozen=True, tag_field="do", tag="confirm"):
    """Answered with the person's yes or no; with no one to ask, no."""

    title: str
    text: str


class Choose(msgspec.Struct, frozen=True, tag_field="do", tag="choose"):
    """Answered with the option that the person picks; no, if they pick none."""

    text: str
    options: list[str]


class Wait(msgspec.Struct, frozen=True, tag_field="do", tag="wait"):
    """Answered once the agent is idle. No other command gets the agent until this one ends."""


class Send(msgspec.Struct, frozen=True, tag_field="do", tag="send"):
    """Text for the agent. Answered when it stops: yes if it finished, no if it failed or was interrupted."""

    text: str


Effect = Show | Warn | Confirm | Choose | Wait | Send
Steps = Generator[Effect, bool | str, None]


@dataclass(frozen=True)
class Invocation:
    """`tools` are those of ours that the agent can call; `busy` is whether it is at work."""

    session: Session
    text: str
    tools: frozenset[str]
    interactive: bool
    busy: bool

    def without_flag(self, flag: str) -> tuple[str, bool]:
        """Return (the text without the flag, whether it had the flag)."""
        words = self.text.split()
        return " ".join(word for word in words if word != flag), flag in words


@dataclass(frozen=True)
class SlashCommand:
    name: str
    description: str
    run: Callable[[Invocation], Steps]


def agreement(typed: Invocation, question: str, consequence: str) -> Steps:
    """Go on only if the person agrees."""
    if not typed.interactive:
        raise RefusedError(f"{question} There is nobody to ask, so nothing was changed. Add --yes to agree.")
    if not (yield Confirm(question, consequence)):
        raise RefusedError("Nothing was changed.")
