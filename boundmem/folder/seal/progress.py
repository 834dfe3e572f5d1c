"""The plain files that are trusted while a `seal` or an `unseal` is under way.

Both convert one file at a time. Until they finish, the plain files that the person agreed to are
trusted by their digests, so a kill halfway leaves every file readable, and running the command again
finishes it.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from boundmem import places
from boundmem.disk.atomic import sweep_temps, write_atomic
from boundmem.places import Home


class Progress(NamedTuple):
    command: str
    digests: frozenset[str]

    def vouches_for(self, name: str, data: bytes) -> bool:
        return _digest(name, data) in self.digests


def progress(home: Home) -> Progress | None:
    path = home.path(places.SEAL_PROGRESS)
    with suppress(OSError):
        facts = path.stat()
        return _loaded(path, facts.st_ino, facts.st_mtime_ns, facts.st_size)
    return None


def begin(home: Home, command: str, plain_files: Mapping[str, bytes]) -> None:
    """Record the plain files to trust, keeping those of an earlier run that was cut short."""
    path, earlier = home.path(places.SEAL_PROGRESS), progress(home)
    digests = {*starmap(_digest, plain_files.items()), *(earlier.digests if earlier else ())}
    sweep_temps(path)
    write_atomic(path, json.dumps({"v": 1, "command": command, "digests": sorted(digests)}).encode())


def finish(home: Home) -> None:
    home.path(places.SEAL_PROGRESS).unlink(missing_ok=True)


@lru_cache(maxsize=1)
def _loaded(path: Path, *_identity: int) -> Progress | None:
    with suppress(ValueError, TypeError):
        match json.loads(path.read_bytes()):
            case {"v": 1, "command": "seal" | "unseal" as command, "digests": list(digests)}:
                return Progress(command, frozenset(digests))
    return None


def _digest(name: str, data: bytes) -> str:
    return hashlib.sha256(name.encode("utf-8", "surrogatepass") + b"\0" + data).hexdigest()
