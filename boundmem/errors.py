"""Every failure that a person or a model can act on. A message names the cause and the way out."""

from collections.abc import Iterator
from contextlib import contextmanager


class BoundmemError(Exception):
    """The base of all errors that boundmem raises on purpose."""


class ConfigError(BoundmemError):
    """config.json cannot be used."""


class RefusedError(BoundmemError):
    """A change was turned down as asked, and nothing was written."""


class StorageError(BoundmemError):
    """A file cannot be read or written, or its lock was not free in time."""


class LocalModelError(BoundmemError):
    """A search model is missing, or cannot be run."""


class NotDownloadedError(LocalModelError):
    """A model of the Hub is not on this device yet."""


class FileHeldError(PermissionError):
    """A file cannot be renamed or replaced, because another program has it open."""


@contextmanager
def storage_errors(doing: str, outcome: str = "What was saved before is intact.") -> Iterator[None]:
    """Turn an OSError into a StorageError that starts "Could not <doing>"."""
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        is_held = isinstance(error, FileHeldError)
        advice = "Close it" if is_held else "Check the free space and the permissions"
        raise StorageError(
            f"Could not {doing}: {error.strerror or error}{where}. {outcome} {advice} there, then try again."
        ) from error
