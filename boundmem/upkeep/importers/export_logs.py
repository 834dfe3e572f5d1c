"""Adding the records of an export to the logs of a home. Each log takes only those that it lacks.

Turns and checkpoints are never all in memory: they are compared by their hashes, and read again to be added.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress
from pathlib import Path

import msgspec

from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.pending import Pending, pending_log
from boundmem.logs.checkpoints.erasure import Erasure
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.logs.identity import Identity, Naming, namings_in
from boundmem.logs.observations.record import Observation
from boundmem.logs.observations.store import Observations
from boundmem.logs.overlap import Overlap, Verdict
from boundmem.logs.said import project_name, said_in
from boundmem.logs.turn import Turn, new_turn
from boundmem.logs.turns import TurnLog
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.format import parse
from boundmem.store.snapshot import counted
from boundmem.upkeep.export.format import ExportFile, Record
from boundmem.upkeep.forgotten import Fingerprint, Forgotten, Sieve
from boundmem.upkeep.importers import Tally


class Logs:
    """Call `take` with each record in order, then `tally` for the plan, then `apply`."""

    def __init__(self, folder: Folder, export: ExportFile, sieve: Sieve) -> None:
        self._folder, self._export, self._sieve = folder, export, sieve
        self._turn_log, self._overlap = TurnLog(folder.home, folder.config.capture), Overlap(verbatim=True)
        # For each of the export's turns, whether it passed the sieve.
        self._passed = bytearray()
        self._forgotten_turns: set[str] = set()
        self._checkpoint_count = 0
        self._names: list[Naming] = []
        self._pending: list[Pending] = []
        self._observations: list[Observation] = []
        self._fingerprints: list[Fingerprint] = []

    def take(self, record: Record) -> None:
        passes = self._sieve.passes
        if record.turn:
            turn = _recaptured(self._export.path, record.turn)
            if turn and not self._sieve.passes_session(turn.session):
                self._names = [name for name in self._names if name not in namings_in([turn])]
                turn = None
            self._passed.append(bool(turn and passes(*said_in(turn))))
            if turn and self._passed[-1]:
                self._overlap.add(turn)
            else:
                self._forgotten_turns.add(record.turn.id)
        if record.checkpoint and self._sieve.passes_session(record.checkpoint.session):
            self._checkpoint_count += passes(project_name(record.checkpoint.project or ""))
        if record.name and passes(record.name.name):
            self._names.append(record.name)
        if record.pending and passes(record.pending.text):
            self._pending.append(record.pending)
        if record.observation and passes(*said_in(record.observation)):
            self._observations.append(record.observation)
        if record.forgotten:
            self._fingerprints.append(record.forgotten)

    def tally(self, tally: Tally) -> None:
        home = self._folder.home
        verdicts = self._overlap.verdicts(self._turn_log, self._folder.config.capture)
        tally.expired = verdicts.count(Verdict.EXPIRED)
        names = len(Identity(home).news(self._names)), len({each.who for each in self._names})
        observed = {each.id for each in self._observations} - {each.id for each in Observations(home)}
        marks = set(self._fingerprints) - set(self._sieve.forgotten.fingerprints)
        for new, offered, one, many in (
            (verdicts.count(Verdict.NEW), len(verdicts) - tally.expired, "turn", "turns"),
            (sum(1 for _ in self._new_checkpoints()), self._checkpoint_count, "checkpoint", "checkpoints"),
            (*names, "name", "names"),
            (len(observed), len(self._observations), "observation", "observations"),
            (len(self._missing_pending()), len(self._pending), "pending text", "pending texts"),
            (len(marks), len(self._fingerprints), "mark of what was erased", "marks of what was erased"),
        ):
            tally.count(new, offered, counted(new, one, many))

    def apply(self) -> None:
        home, checkpoints = self._folder.home, Checkpoints(self._folder.home)
        with self._turn_log.importing():
            self._turn_log.add(self._new_turns())
            for checkpoint in self._new_checkpoints():
                with checkpoints.locked():
                    checkpoints.append(checkpoint)
        Identity(home).record(self._names)
        if self._observations:
            Observations(home).add(self._observations)
        with self._folder.locked("import pending text"):
            if pending := self._missing_pending():
                pending_log(home).append(pending)
            Forgotten(home).keep(self._fingerprints)

    def _new_turns(self) -> Iterator[Turn]:
        verdicts = self._overlap.verdicts(self._turn_log, self._folder.config.capture)
        passed = compress((record.turn for record in self._export if record.turn), self._passed)
        for turn, verdict in zip(passed, verdicts, strict=True):
            if verdict == Verdict.NEW and (clean := _recaptured(self._export.path, turn)):
                yield clean

    def _new_checkpoints(self) -> Iterator[Checkpoint]:
        """Yield the checkpoints whose turns no checkpoint here covers, without forgotten text."""
        forgotten = Forgotten(self._folder.home)
        holds = forgotten.holds
        erasure, covered = Erasure(holds), {hash(each.turns) for each in Checkpoints(self._folder.home)}
        erasure.turns |= self._forgotten_turns
        for record in self._export if self._checkpoint_count else ():
            if record.checkpoint and not holds(project_name(record.checkpoint.project or "")):
                clean = erasure.cleaned(record.checkpoint)
                if hash(clean.turns) not in covered and not forgotten.has_session(clean.session):
                    yield clean

    def _missing_pending(self) -> list[Pending]:
        known = {item.text for item in pending_log(self._folder.home)}
        for name in STORE_OF_FILE:
            with suppress(StorageError):
                known |= {entry.text for entry in parse(self._folder.read_text(name) or "").entries}
        return list({item.text: item for item in self._pending if item.text not in known}.values())


def _recaptured(path: Path, turn: Turn) -> Turn | None:
    """Clean a turn as capture does, since anyone can write an export."""
    if not (re.fullmatch(r"[0-9a-f]{16}", turn.id) and re.fullmatch(r"\w[\w.-]{0,199}", turn.project or "_")):
        raise RefusedError(f"{path} holds a turn that boundmem did not write. Nothing was changed.")
    fields = {name: getattr(turn, name) for name in turn.__struct_fields__ if name not in ("v", "id")}
    clean = new_turn(**fields)
    return clean and msgspec.structs.replace(clean, id=turn.id, origin=turn.origin and clean.origin)
