"""The background process that asks the configured model for checkpoints, so that no turn waits for it.

At most one worker runs and one waits. The waiting one takes every session marked in the meantime.
"""

import sys
from contextlib import ExitStack, suppress

from boundmem import places
from boundmem.curate.checkpoints.making import checkpoint
from boundmem.curate.checkpoints.problems import reporting
from boundmem.disk.lock import locked
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.places import Home

_QUEUE_SECONDS = 300
# Long enough to outlast a process that only looks whether the lock is held.
_PROBE_SECONDS = 0.2


def main(home: str, *named: str) -> None:
    """Checkpoint each session that is marked as wanted, and those `named` in hex by an earlier release."""
    folder = Folder.open(home)
    with ExitStack() as working:
        with locked(folder.home.lock(places.NEXT_WORKER), _PROBE_SECONDS):
            folder.home.path(places.NEXT_WORKER).unlink(missing_ok=True)
            working.enter_context(locked(folder.home.path(places.MODEL_QUEUE), _QUEUE_SECONDS))
        with reporting(folder.home):
            folder.home.path(places.LAST_PROBLEM).unlink(missing_ok=True)
            for session in [*(bytes.fromhex(name).decode() for name in named), *_wanted(folder.home)]:
                checkpoint(folder, session)


def _wanted(home: Home) -> list[str]:
    """Take the marks, and return their sessions, the most recent first."""
    marks = set(home.files(places.WANTED_CHECKPOINTS))
    for mark in marks:
        mark.unlink(missing_ok=True)
    due = reversed(Due(home).sessions())
    return [session for session in due if home.session_file(places.WANTED_CHECKPOINTS, session) in marks]


if __name__ == "__main__":
    with suppress(BoundmemError):
        main(*sys.argv[1:])
