"""One run of the erasers, for `forget` or for deleting a session, and what each eraser is given."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from boundmem.errors import BoundmemError, StorageError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog
from boundmem.places import Home, Place
from boundmem.upkeep.forget.history import HistoryRewrite
from boundmem.upkeep.forget.needle import Needle
from boundmem.upkeep.forget.traces import Traces


class Eraser(NamedTuple):
    label: str
    erase: Callable[["Job"], list[str]]
    covers: tuple[Place, ...]


@dataclass(frozen=True)
class Job:
    folder: Folder
    author: str
    needle: Needle
    traces: Traces
    history: HistoryRewrite
    dry_run: bool = False
    # The session that is being deleted. Empty for `forget`.
    session: str = ""
    # What could not be searched or erased, each with its cause.
    problems: list[str] = field(default_factory=list, init=False)
    _failed: set[str] = field(default_factory=set, init=False)

    @property
    def home(self) -> Home:
        return self.folder.home

    @cached_property
    def turns(self) -> list[Turn]:
        """The turns to erase."""
        log = TurnLog(self.home, self.folder.config.capture)
        if self.session:
            return [turn for turn in log if turn.session == self.session]
        return [turn for turn in log if self.needle.is_in_turn(turn)]

    def run(self, erasers: Iterable[Eraser]) -> dict[str, list[str]]:
        """Return what each eraser found. One that fails is reported, and the others still run."""
        found: dict[str, list[str]] = {}
        for label, erase, _ in erasers:
            with self.reporting(f"erase from the {label}"):
                if gone := erase(self):
                    found.setdefault(label, []).extend(gone)
        return found

    def delete(self, paths: Iterable[Path]) -> None:
        for path in () if self.dry_run else paths:
            path.unlink(missing_ok=True)

    def locked(self, doing: str) -> AbstractContextManager[None]:
        """Hold the home's lock, unless this is a dry run."""
        return nullcontext() if self.dry_run else self.folder.locked(doing)

    @contextmanager
    def reporting(self, doing: str) -> Iterator[None]:
        """Add a failure to `problems` instead of raising it."""
        try:
            with storage_errors(doing):
                yield
        except BoundmemError as error:
            self.problems.append(str(error))
            self._failed.add(doing)

    def require_erased(self, *labels: str, keeping: str) -> None:
        """Raise if one of these erasers failed: the next run needs the sources to find their copies."""
        for label in () if self.dry_run else labels:
            if f"erase from the {label}" in self._failed:
                why = "a second run finds those through them"
                raise StorageError(f"The {keeping} stay until the {label} are erased: {why}.")
