"""The one way in for imported conversation. `Gate` decides what may be kept, and cleans it as capture does.

The source is read once. Its cleaned turns wait in a nameless temporary file until the plan is applied,
so memory does not grow with their text.
"""

import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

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
from boundmem.upkeep.forgotten import Forgotten, Sieve
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.message import Message

_LONGEST_TURN_SECONDS = 86_400
_DECODER = msgspec.json.Decoder(Turn)


class Gate:
    """Every imported message passes here."""

    def __init__(self, folder: Folder) -> None:
        self.sieve = Sieve(folder.home)
        self.excluded = 0
        self._forgotten = Forgotten(folder.home)
        self._folder = folder
        self._projects: dict[str, str] = {}
        self._is_deleted = cache(lambda session: self._forgotten.has_session(as_logged(session)))
        self._why_excluded = cache(folder.config.capture.why_excluded)
        # A session stays out once it has been in an excluded folder.
        self._excluded_sessions: set[str] = set()
        # Hashes of the messages that were kept out. A fork's transcript has copies of them.
        self._kept_out: set[int] = set()

    def turn(self, message: Message) -> Turn | None:
        """The turn to keep for a message, or None."""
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
        if turn is None or not self._forgotten.has_texts:
            return turn
        # Both forms: a cut can split the forgotten text, and cleaning can join it.
        texts = {message.text, message.argument, *said_in(turn)}
        return turn if self.sieve.passes(*filter(None, texts)) else None

    def _may_keep(self, message: Message, cwd: str | None) -> bool:
        if message.session in self._excluded_sessions or self._why_excluded(cwd):
            self._excluded_sessions.add(message.session)
            self.excluded += 1
        elif self._is_deleted(message.session) or (self._kept_out and _key(message) in self._kept_out):
            self.sieve.forgotten += 1
        else:
            return True
        self._kept_out.add(_key(message))
        return False

    def _project(self, cwd: str) -> str:
        if cwd not in self._projects:
            self._projects[cwd] = project_id(self._folder.home, self._folder.directory, cwd)
        return self._projects[cwd]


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
    """`problems` may grow while `messages` is read. `typed` is for `Overlap`."""
    gate, overlap, spool = Gate(folder), Overlap(typed), _Spool()
    log, identity = TurnLog(folder.home, folder.config.capture), Identity(folder.home)
    projects: list[str | None] = []
    stated: list[tuple[int, Naming]] = []
    # The sessions whose last request was a script's or a guest's.
    strangers: set[str] = set()
    with storage_errors("keep the turns in a temporary file"):
        for turn in filter(None, map(gate.turn, messages)):
            if turn.role == "user":
                (strangers.discard if turn.by_person else strangers.add)(turn.session)
            if turn.is_speech and turn.session not in strangers:
                stated += ((len(projects), naming) for naming in namings_in([turn]))
            projects.append(turn.project)
            overlap.add(turn)
            spool.add(turn)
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

    counts = Counter(project for project, verdict in zip(projects, verdicts, strict=True) if not verdict)
    preview = [
        *(
            f"{n:,} {'turn' if n == 1 else 'turns'} in {name or 'no project'}"
            for name, n in counts.most_common()
        ),
        *(f"the {naming.who}'s name: {naming.name}" for naming in namings),
    ]
    return ImportPlan(
        path=path,
        preview=tuple(preview),
        new=counts.total() + len(namings),
        already_here=verdicts.count(Verdict.HERE),
        forgotten=gate.sieve.forgotten,
        expired=verdicts.count(Verdict.EXPIRED),
        excluded=gate.excluded,
        problems=tuple(problems),
        apply=apply,
    )


class _Spool:
    def __init__(self) -> None:
        with storage_errors("make a temporary file"):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, turn: Turn) -> None:
        self._file.write(msgspec.json.encode(turn) + b"\n")

    def __iter__(self) -> Iterator[Turn]:
        self._file.seek(0)
        return map(_DECODER.decode, self._file)


def _new(
    turns: Iterable[Turn], verdicts: bytearray, logged_at: dict[int, float], progress: Progress
) -> Iterator[Turn]:
    """The turns that the log lacks. A request that was captured late still comes before its tool calls."""
    session, earliest = "", 0.0
    for number, (turn, verdict) in enumerate(zip(turns, verdicts, strict=True)):
        if number % 1000 == 0:
            progress("Adding turns", number, len(verdicts))
        if turn.role == "user":
            session, earliest = turn.session, logged_at.get(number, 0)
        if verdict == Verdict.NEW:
            is_early = (
                earliest
                and turn.session == session
                and 0 < earliest - turn.at.timestamp() < _LONGEST_TURN_SECONDS
            )
            yield replace(turn, at=datetime.fromtimestamp(earliest, turn.at.tzinfo)) if is_early else turn
