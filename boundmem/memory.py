"""The public entry point. It only wires the parts below."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.snapshot import Snapshot, snapshot

if TYPE_CHECKING:
    from boundmem.curate.dream.run import Dream
    from boundmem.curate.remember.run import Remembered
    from boundmem.recall.hits import Hit
    from boundmem.session import Session

_AUTHOR = "python"


class Memory:
    """One home and its memory directory. Get one with `Memory.open()`; threads may share it."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    @classmethod
    def open(cls, home: str | os.PathLike[str] | None = None) -> Memory:
        """Open a home. Raise ConfigError if its config.json cannot be used."""
        return cls(Folder.open(home))

    def entries(self, target: Store = "memory") -> list[Entry]:
        """Return the entries on disk, each with `.text` and `.id`. Raise StorageError if unreadable."""
        if target not in STORE_FILES:
            raise RefusedError(f"Unknown target {target!r}. Use one of: {', '.join(STORE_FILES)}.")
        state = self._folder.read_stores()[target]
        if state.unreadable:
            raise StorageError(state.problem)
        return list(state.entries)

    def snapshot(self) -> Snapshot:
        """Return the stores as a new session would get them: `.text`, and `.warnings` for the person."""
        return snapshot(self._folder.read_stores().values())

    def apply(self, operations: Sequence[Mapping[str, object]]) -> int | None:
        """Apply a batch, all or nothing. Return its revision, or None if nothing had to change."""
        from boundmem.folder.batches import apply_batch
        from boundmem.tools.call import Arguments
        from boundmem.tools.memory import read_operations

        if not operations:
            return None
        batch = read_operations(Arguments({"operations": operations}), tuple(STORE_FILES))
        revision = apply_batch(self._folder, _AUTHOR, batch).revision
        return revision.number if revision else None

    def undo(self, revision: int | None = None) -> int:
        """Take back one revision, by default this device's last own one. Return the new revision."""
        from boundmem.folder.undo import undo

        return undo(self._folder, _AUTHOR, revision).number

    def restore(self, revision: int) -> int | None:
        """Put the stores back as a revision left them. Return the new revision, if one was needed."""
        from boundmem.folder.undo import restore

        made = restore(self._folder, _AUTHOR, revision)
        return made.number if made else None

    def remember(self, text: str, target: Store | None = None, *, force: bool = False) -> Remembered:
        """Save an instruction, unless it is known, contradicts an entry or is unfit: see `.outcome`."""
        from boundmem.curate.remember.run import remember

        return remember(self._folder, _AUTHOR, text, target, force=force)

    def dream(self) -> Dream:
        """Plan a dream. No memory changes until its `apply()`."""
        from boundmem.curate.dream.run import next_dream

        return next_dream(self._folder)

    def search(self, query: str, limit: int = 5, mode: str = "keyword") -> list[Hit]:
        """Search all projects. A mode that is not installed falls back, with a warning."""
        from boundmem.recall.claim_hits import claim_hits
        from boundmem.recall.search import search

        results = search(self._folder, query, limit=limit, mode=mode)
        for notice in results.notices:
            warnings.warn(notice, stacklevel=2)
        return [*claim_hits(self._folder, query), *results.hits][:limit]

    def observe(
        self,
        kind: str,
        subject: str,
        state: str,
        *,
        risk: str | None = None,
        reason: str | None = None,
        source: str = "",
        confidence: float | None = None,
    ) -> bool:
        """Keep a regime or an operator's action as an observation. False if it is a repeat."""
        from boundmem.logs.observations.store import Observations
        from boundmem.logs.observations.trading import reported

        record = reported(
            kind, subject, state, risk=risk, reason=reason, source=source, confidence=confidence
        )
        return bool(Observations(self._folder.home).add([record]))

    def session(self, cwd: str | os.PathLike[str] | None = None, id: str | None = None) -> Session:
        """Start a session, or resume the one with this id. `cwd` says which project it is about."""
        from boundmem.session import Session

        return Session(self._folder, cwd, id).start()
