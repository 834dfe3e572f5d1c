"""A failed checkpoint, kept in the home until the person has been told."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from boundmem import places
from boundmem.disk.atomic import write_atomic
from boundmem.errors import BoundmemError, storage_errors
from boundmem.places import Home


def last_problem(home: Home) -> str:
    """Return why the last checkpoint failed, or "" if it did not."""
    with suppress(OSError):
        return home.path(places.LAST_PROBLEM).read_text("utf-8", "replace")
    return ""


@contextmanager
def reporting(home: Home) -> Iterator[None]:
    """Save a failure for the next notice instead of raising it, so that the turn goes on."""
    try:
        with storage_errors("write a checkpoint"):
            yield
    except BoundmemError as error:
        report(home, f"A checkpoint failed, and will be tried again. {error}")


def report(home: Home, problem: str) -> None:
    with suppress(OSError):
        for path in (home.path(places.LAST_PROBLEM), home.path(places.UNTOLD_PROBLEM)):
            write_atomic(path, problem.encode(errors="replace"), durable=False)
