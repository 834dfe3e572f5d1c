"""The identity slot: the user's name and the agent's, as last stated in conversation.

Namings have a log of their own, which neither retention nor clearing the turns touches.
The latest by its own time wins, so importing old sessions never undoes a newer name.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.disk.lock import locked
from boundmem.errors import storage_errors
from boundmem.language.names import Who, is_name, stated_names
from boundmem.logs.erasure import Holds, erase_lines
from boundmem.logs.turn import Turn
from boundmem.places import Home

_LINES: dict[Who, str] = {"user": "The user's name is {}.", "agent": "Your name is {}."}


class Naming(msgspec.Struct, frozen=True, kw_only=True):
    v: Literal[1]
    who: Who
    name: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]


def namings_in(turns: Iterable[Turn]) -> list[Naming]:
    return [
        Naming(v=1, who=who, name=name, at=turn.at)
        for turn in turns
        if turn.by_person or turn.role == "assistant"
        for who, name in stated_names(turn.text, turn.role).items()
    ]


class Identity:
    def __init__(self, home: Home) -> None:
        self._lines = JsonLines(home.path(places.NAMES), Naming)
        self._lock = home.lock(places.NAMES)

    def __iter__(self) -> Iterator[Naming]:
        with storage_errors("read the names"):
            yield from self._lines

    def names(self) -> dict[Who, str]:
        return {who: naming.name for who, naming in _latest(self).items()}

    def prompt_lines(self) -> str:
        """At most two short lines for a session's prompt; empty while nobody has been named."""
        names = self.names()
        return "\n".join(line.format(names[who]) for who, line in _LINES.items() if who in names)

    def news(self, namings: Sequence[Naming]) -> list[Naming]:
        """Those of the namings that would come into force."""
        known = list(self)
        return [naming for naming in _latest([*known, *namings]).values() if naming not in known]

    def record(self, namings: Sequence[Naming]) -> None:
        if namings:
            with self._writing("keep the name"):
                self._lines.append(self.news(namings))

    def erase(self, holds: Holds, *, dry_run: bool = False) -> list[str]:
        with self._writing("erase names"):
            return erase_lines(self._lines.path, holds, dry_run=dry_run)

    @contextmanager
    def _writing(self, doing: str) -> Iterator[None]:
        with storage_errors(doing), locked(self._lock):
            yield


def _latest(namings: Iterable[Naming]) -> dict[Who, Naming]:
    return {naming.who: naming for naming in sorted(namings, key=lambda n: n.at) if is_name(naming.name)}
