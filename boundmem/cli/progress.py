"""Progress bars on a terminal, shown once the work has proved slow."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 0.3


class Bars:
    """Call it with (task, done, total) inside `with`. It can be entered again, such as after a question."""

    def __enter__(self) -> Self:
        self._shown_from = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._tasks: dict[str, TaskID] = {}
        self._bars: Progress | None = None
        return self

    def __call__(self, task: str, done: int, total: int) -> None:
        if time.monotonic() < self._shown_from:
            return
        if self._bars is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bars = Progress(console=Console(stderr=True), transient=True)
            self._bars.start()
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(task)
        self._bars.update(self._tasks[task], completed=done, total=total)

    def __exit__(self, *exception: object) -> None:
        if self._bars is not None:
            self._bars.stop()
