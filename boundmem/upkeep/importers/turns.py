"""Importing conversations. Every message passes `_Gate`, which filters and cleans it as capture does.

The source is read once. Its turns wait in a temporary file until the plan is applied, so that memory
use does not grow with their text.
"""

import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from boundmem.errors import storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.identity import Identity, Naming, namings_in
from boundmem.logs.overlap import Overlap, Verdict
from boundmem.logs.project import project_id
from boundmem.logs.said import said_in
from boundmem.logs.turn import Turn, as_logged, new_turn
from boundmem.logs.turns import TurnLog
from boundmem.recall.index.catchup import Progress, no_progress
from boundmem.store.snapshot import counted
from boundmem.upkeep.forgotten import Sieve
from boundmem.upkeep.importers import ImportPlan, Tally
from boundmem.upkeep.message import Message

_LONGEST_TURN_SECONDS = 86_400
_DECODER = msgspec.json.Decoder(Turn)


class _Gate:
    def __init__(self, folder: Folder) -> None:
        self.sieve = Sieve(folder.home)
        self.excluded = 0
        self._project = cache(partial(project_id, folder.home, folder.directory))
        self._is_deleted = cache(lambda session: self.sieve.forgotten.has_session(as_logged(session)))
        self._why_excluded = cache(folder.config.capture.why_excluded)
        # A session stays out once it has been in an excluded folder.
        self._excluded_sessions: set[str] = set()
        # Hashes of the messages that were kept out. A fork's transcript has copies of them.
        self._kept_out: set[int] = set()

    def turn(self, message: Message) -> Turn | None:
        """Return the turn to keep for a message, or None."""
        cwd = message.cwd if message.cwd and message.cwd.isprintable() else None
        if not self._may_keep(message, cwd):
            return None
        turn = new_turn(
            message.text,
            session=message.session,
            project=cwd and self._project(cwd),
            role=message.role,
            speaker=message.speaker,
            at=message.at,
            argument=message.argument,
            failed=message.failed,
            host=message.host,
            origin=message.origin,
        )
        if turn is None or not self.sieve.forgotten.has_texts:
            return turn
        # Both forms: a cut can split the forgotten text, and cleaning can join it.
        texts = {message.text, message.argument, *said_in(turn)}
        return turn if self.sieve.passes(*filter(None, texts)) else None

    def _may_keep(self, message: Message, cwd: str | None) -> bool:
        if message.session in self._excluded_sessions or self._why_excluded(cwd):
            self._excluded_sessions.add(message.session)
            self.excluded += 1
        elif self._is_deleted(message.session) or (self._kept_out and _key(message) in self._kept_out):
            self.sieve.count += 1
        else:
            return True
        self._kept_out.add(_key(message))
        return False


def _key(message: Message) -> int:
    return hash((message.role, message.at, message.text, message.argument))


def plan_turns(
    folder: Folder,
    path: Path,
    messages: Iterable[Message],
    problems: list[str],
    names: Sequence[Naming] = (),
    *,
    typed: Callable[[str], str] = str,
    progress: Progress = no_progress,
) -> ImportPlan:
    """`problems` may grow while `messages` is read. `typed` strips a host's text, for `Overlap`."""
    gate, overlap = _Gate(folder), Overlap(typed)
    log, identity = TurnLog(folder.home, folder.config.capture), Identity(folder.home)
    projects: list[str | None] = []
    stated: list[tuple[int, Naming]] = []
    # The sessions whose last request was a script's or a guest's.
    strangers: set[str] = set()
    with storage_errors("keep the turns in a temporary file"):
        # It stays open for as long as the plan lives.
        spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(overlap, spool.close)
        for turn in filter(None, map(gate.turn, messages)):
            if turn.role == "user":
                (strangers.discard if turn.by_person else strangers.add)(turn.session)
            if turn.is_speech and turn.session not in strangers:
                stated += ((len(projects), naming) for naming in namings_in([turn]))
            projects.append(turn.project)
            overlap.add(turn)
            spool.write(msgspec.json.encode(turn) + b"\n")
    verdicts = overlap.verdicts(log, folder.config.capture)
    new_names = [naming for index, naming in stated if verdicts[index] == Verdict.NEW]
    names = () if folder.config.capture.why_excluded(None) else names
    namings = identity.news([*new_names, *(naming for naming in names if gate.sieve.passes(naming.name))])

    def apply() -> None:
        identity.record(namings)
        with log.importing():
            # The log may have grown while the person read the plan.
            now = overlap.verdicts(log, folder.config.capture)
            log.add(_new(spool, now, overlap.logged_at, progress))

    tally = Tally(problems=problems, already_here=verdicts.count(Verdict.HERE))
    tally.expired = verdicts.count(Verdict.EXPIRED)
    new = Counter(project for project, each in zip(projects, verdicts, strict=True) if each == Verdict.NEW)
    for project, count in new.most_common():
        tally.count(count, count, f"{counted(count, 'turn', 'turns')} in {project or 'no project'}")
    tally.count(len(namings), len(namings), *(f"the {each.who}'s name: {each.name}" for each in namings))
    return tally.plan(path, gate.sieve.count, apply, gate.excluded)


def _new(
    spool: IO[bytes], verdicts: bytearray, logged_at: dict[int, float], progress: Progress
) -> Iterator[Turn]:
    """Yield the turns that the log lacks. None is dated before its request, which capture may log late."""
    session, earliest = "", 0.0
    spool.seek(0)
    for number, (turn, verdict) in enumerate(zip(map(_DECODER.decode, spool), verdicts, strict=True)):
        if number % 1000 == 0:
            progress("Adding turns", number, len(verdicts))
        if turn.role == "user":
            session, earliest = turn.session, logged_at.get(number, 0)
        if verdict == Verdict.NEW:
            lead = earliest - turn.at.timestamp() if earliest and turn.session == session else 0
            is_early = 0 < lead < _LONGEST_TURN_SECONDS
            yield replace(turn, at=datetime.fromtimestamp(earliest, turn.at.tzinfo)) if is_early else turn
