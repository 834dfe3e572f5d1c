"""One `forget`: what each eraser is given."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from boundmem.errors import BoundmemError, StorageError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.said import said_in
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog
from boundmem.places import Home
from boundmem.upkeep.forget.history import HistoryRewrite
from boundmem.upkeep.forget.needle import Needle
from boundmem.upkeep.forget.traces import Traces


@dataclass(frozen=True)
class Job:
    folder: Folder
    author: str
    needle: Needle
    traces: Traces
    history: HistoryRewrite
    dry_run: bool
    # What could not be searched or erased, each with its cause.
    problems: list[str] = field(default_factory=list)
    _failed: set[str] = field(default_factory=set, init=False)

    @property
    def home(self) -> Home:
        return self.folder.home

    @cached_property
    def turns(self) -> list[Turn]:
        """The turns that go."""
        log = TurnLog(self.home, self.folder.config.capture)
        return [turn for turn in log if any(map(self.needle.is_said_in, said_in(turn)))]

    def locked(self, doing: str) -> AbstractContextManager[None]:
        """The home's lock. A dry run needs none."""
        return nullcontext() if self.dry_run else self.folder.locked(doing)

    @contextmanager
    def reporting(self, doing: str) -> Iterator[None]:
        """Notes a failure as a problem, so that the other places are still erased."""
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
                raise StorageError(f"The {keeping} stay until the {label} are erased, which they lead to.")
