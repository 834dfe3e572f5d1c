"""The background process that asks the configured model for checkpoints, so that no turn waits for it."""

import sys
from contextlib import suppress

from boundmem import places
from boundmem.curate.checkpoints.making import checkpoint
from boundmem.curate.checkpoints.problems import problem_file, reporting
from boundmem.disk.lock import locked
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder

_QUEUE_SECONDS = 300


def main(home: str, *sessions: str) -> None:
    folder = Folder.open(home)
    # One at a time, so that the model is not asked twice about the same turns.
    with locked(folder.home.path(places.MODEL_QUEUE), _QUEUE_SECONDS), reporting(folder.home):
        problem_file(folder.home).unlink(missing_ok=True)
        for session in sessions:
            checkpoint(folder, bytes.fromhex(session).decode())


if __name__ == "__main__":
    with suppress(BoundmemError):
        main(*sys.argv[1:])
