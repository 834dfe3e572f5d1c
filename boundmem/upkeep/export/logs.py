"""Adding the records of an export to the logs of a home. Each log takes only those that it lacks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.pending import Pending, pending_log
from boundmem.logs.checkpoints.erasure import Erasure
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.identity import Identity
from boundmem.logs.observations.store import Observations
from boundmem.logs.said import project_name, said_in
from boundmem.logs.turn import Turn, new_turn
from boundmem.logs.turns import TurnLog
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.format import parse
from boundmem.store.snapshot import counted
from boundmem.upkeep.export.format import Record
from boundmem.upkeep.export.tally import Tally
from boundmem.upkeep.forgotten import Forgotten
from boundmem.upkeep.importers import Sieve


class Logs:
    def __init__(self, folder: Folder, path: Path, records: Sequence[Record], sieve: Sieve) -> None:
        self._folder, self._turn_log = folder, TurnLog(folder.home, folder.config.capture)
        turns = [_recaptured(path, record.turn) for record in records if record.turn]
        self._turns = [turn for turn in turns if turn and _passes(sieve, turn)]
        erasure = Erasure(lambda text: not sieve.passes(text))
        erasure.turns = {turn.id for turn in turns if turn} - {turn.id for turn in self._turns}
        checkpoints = (record.checkpoint for record in records if record.checkpoint)
        self._checkpoints = [
            erasure.cleaned(each) for each in checkpoints if sieve.passes(project_name(each.project or ""))
        ]
        self._names = [record.name for record in records if record.name and sieve.passes(record.name.name)]
        self._pending = [each.pending for each in records if each.pending and sieve.passes(each.pending.text)]
        observations = (record.observation for record in records if record.observation)
        self._observations = [
            each for each in observations if sieve.passes(each.subject, each.summary, each.source, *each.tags)
        ]
        self._fingerprints = [record.forgotten for record in records if record.forgotten]

    def tally(self, tally: Tally) -> None:
        home = self._folder.home
        observed = {each.id for each in self._observations} - {each.id for each in Observations(home)}
        fingerprints = set(self._fingerprints) - set(Forgotten(home).fingerprints)
        fresh, tally.expired = self._turn_log.compare(self._turns)
        tally.count(len(fresh), len(self._turns) - tally.expired, counted(len(fresh), "turn", "turns"))
        for new, offered, one, many in (
            (Checkpoints(home).missing(self._checkpoints), self._checkpoints, "checkpoint", "checkpoints"),
            (Identity(home).news(self._names), {each.who for each in self._names}, "name", "names"),
            (observed, self._observations, "observation", "observations"),
            (self._missing_pending(), self._pending, "pending text", "pending texts"),
            (fingerprints, self._fingerprints, "mark of forgotten text", "marks of forgotten text"),
        ):
            tally.count(len(new), len(offered), counted(len(new), one, many))

    def apply(self) -> None:
        home = self._folder.home
        if self._turns:
            self._turn_log.add_missing(self._turns)
        Checkpoints(home).add_missing(self._checkpoints)
        Identity(home).record(self._names)
        if self._observations:
            Observations(home).add(self._observations)
        with self._folder.locked("import pending text"):
            if pending := self._missing_pending():
                pending_log(home).append(pending)
            Forgotten(home).keep(self._fingerprints)

    def _missing_pending(self) -> list[Pending]:
        known = {item.text for item in pending_log(self._folder.home)}
        for name in STORE_OF_FILE:
            with suppress(StorageError):
                known |= {entry.text for entry in parse(self._folder.read_text(name) or "").entries}
        return list({item.text: item for item in self._pending if item.text not in known}.values())


def _passes(sieve: Sieve, turn: Turn) -> bool:
    return sieve.passes(*said_in(turn))


def _recaptured(path: Path, turn: Turn) -> Turn | None:
    """An export can be written by anyone, so its turns are cleaned as live ones are."""
    if not re.fullmatch(r"[0-9a-f]{16}", turn.id) or not re.fullmatch(
        r"\w[\w.-]{0,199}", turn.project or "_"
    ):
        raise RefusedError(f"{path} holds a turn that boundmem did not write. Nothing was changed.")
    fields = {name: getattr(turn, name) for name in turn.__struct_fields__ if name not in ("v", "id")}
    clean = new_turn(**fields)
    return clean and msgspec.structs.replace(clean, id=turn.id, origin=turn.origin and clean.origin)
