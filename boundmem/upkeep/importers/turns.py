"""What the importers of conversations share. A message is cleaned as if it had been captured live."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from boundmem.folder.folder import Folder
from boundmem.logs.identity import Identity, Naming, namings_in
from boundmem.logs.project import project_id
from boundmem.logs.turn import Role, Turn, new_turn
from boundmem.logs.turns import TurnLog
from boundmem.upkeep.importers import ImportPlan, Sieve

_LAST_MILLISECOND = 32_503_680_000_000


@dataclass(frozen=True)
class Message:
    session: str
    cwd: str | None
    role: Role
    text: str
    at: datetime
    speaker: str | None = None


def moment(timestamp: object) -> datetime:
    """A time as pi and its extensions write it: Unix milliseconds, or ISO 8601."""
    try:
        if isinstance(timestamp, str):
            parsed = datetime.fromisoformat(timestamp)
            timestamp = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp() * 1000
        if isinstance(timestamp, int | float) and 1 < timestamp < _LAST_MILLISECOND:
            return (datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=round(timestamp))).astimezone()
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError("its timestamp is missing, or is no time")


def plan_turns(
    folder: Folder, path: Path, messages: Iterable[Message], problems: list[str], names: Sequence[Naming] = ()
) -> ImportPlan:
    """`problems` may grow while `messages` is read."""
    sieve, log, identity = (
        Sieve(folder.home),
        TurnLog(folder.home, folder.config.capture),
        Identity(folder.home),
    )
    turns = _turns(folder, messages, sieve)
    fresh, expired = log.compare(turns)
    namings = identity.news([*namings_in(fresh), *(naming for naming in names if sieve.passes(naming.name))])

    def apply() -> None:
        identity.record(namings)
        log.add_missing(turns)

    preview = [*_by_project(fresh), *(f"the {naming.who}'s name: {naming.name}" for naming in namings)]
    return ImportPlan(
        path=path,
        preview=tuple(preview),
        new=len(fresh) + len(namings),
        already_here=len(turns) - len(fresh) - expired,
        forgotten=sieve.forgotten,
        expired=expired,
        problems=tuple(problems),
        apply=apply,
    )


def _turns(folder: Folder, messages: Iterable[Message], sieve: Sieve) -> list[Turn]:
    @cache
    def project(cwd: str | None) -> str | None:
        return project_id(folder.home, folder.directory, cwd) if cwd and cwd.isprintable() else None

    turns = []
    for message in messages:
        turn = new_turn(
            message.text,
            session=message.session,
            project=project(message.cwd),
            role=message.role,
            speaker=message.speaker,
            at=message.at,
        )
        # Both forms: a cut can split the forgotten text, and cleaning can join it.
        if turn and sieve.passes(*{message.text, turn.text}, turn.project or ""):
            turns.append(turn)
    return turns


def _by_project(turns: list[Turn]) -> list[str]:
    counts = Counter(turn.project for turn in turns)
    return [
        f"{count:,} {'turn' if count == 1 else 'turns'} in {project or 'no project'}"
        for project, count in counts.most_common()
    ]
