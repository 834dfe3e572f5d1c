"""The identity slot: the user's name and the agent's, as last stated in conversation.

Namings have a log of their own, which neither retention nor clearing the turns touches.
The last line is in force. A naming is added only if it is the newer, so an import never undoes a name.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.errors import storage_errors
from boundmem.language.names import Who, is_name, stated_names
from boundmem.logs.said import Holds, erase_said
from boundmem.logs.turn import Turn, claiming_turns
from boundmem.places import Home

_LINES: dict[Who, str] = {"user": "The user's name is {}.", "agent": "Your name is {}."}
_JUST_NOW = timedelta(hours=1)


class Naming(msgspec.Struct, frozen=True, kw_only=True):
    v: Literal[1]
    who: Who
    name: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]


def namings_in(turns: Sequence[Turn]) -> list[Naming]:
    """Return the names that the turns state. An answer needs its request, which shows who asked."""
    return [
        Naming(v=1, who=who, name=name, at=turn.at)
        for turn in claiming_turns(turns)
        for who, name in stated_names(turn.text, turn.role).items()
    ]


class Identity:
    def __init__(self, home: Home) -> None:
        self._lines = JsonLines(home.path(places.NAMES), Naming, home.lock(places.NAMES))

    def __iter__(self) -> Iterator[Naming]:
        with storage_errors("read the names"):
            yield from self._lines

    def names(self) -> dict[Who, str]:
        return {who: naming.name for who, naming in _last(self).items()}

    def prompt_lines(self) -> str:
        """At most two short lines for a session's prompt; empty while nobody has been named."""
        names = self.names()
        return "\n".join(line.format(names[who]) for who, line in _LINES.items() if who in names)

    def news(self, namings: Sequence[Naming]) -> list[Naming]:
        """Return the namings that would replace the names in force."""
        now, latest = datetime.now(UTC), dict[Who, Naming]()
        for naming in namings:
            other = latest.get(naming.who)
            if is_name(naming.name) and (not other or other.at > now or naming.at >= other.at):
                latest[naming.who] = naming
        known = list(self)
        held = _last(known)
        return [
            naming
            for who, naming in latest.items()
            if naming not in known and (who not in held or _replaces(naming, held[who], now))
        ]

    def record(self, namings: Sequence[Naming]) -> None:
        if namings:
            with storage_errors("keep the name", "The name was not saved."):
                self._lines.append(self.news(namings))

    def drop(self, namings: Sequence[Naming]) -> None:
        if namings:
            with storage_errors("erase names"):
                self._lines.erase(lambda line: self._lines.decode(line) in namings)

    def erase(self, holds: Holds, *, dry_run: bool = False) -> list[str]:
        with storage_errors("erase names"):
            return erase_said(self._lines, holds, dry_run=dry_run)


def _last(namings: Iterable[Naming]) -> dict[Who, Naming]:
    return {naming.who: naming for naming in namings if is_name(naming.name)}


def _replaces(new: Naming, old: Naming, now: datetime) -> bool:
    """True if `new` is the later. If `old` is dated in the future, any naming said just now is."""
    return new.at >= old.at or (old.at > now and abs(now - new.at) < _JUST_NOW)
