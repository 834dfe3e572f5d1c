"""A host's settings file, of which a part is ours.

Its BOM and line ends are kept. One that cannot be parsed, or has a shape that the host would not accept,
is refused before anything is written. If nobody has touched it since the install, uninstalling gives
back the very bytes that it had, or removes it if the install made it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from boundmem.errors import RefusedError
from boundmem.hosts.installing import HostFileChange, backups_of, changes_to, read_host_file
from boundmem.places import Home
from boundmem.store.encoding import decode, utf8_text

SIGNATURE = "Written by boundmem install"
Edit = Callable[[str], str]
Value = TypeVar("Value")


@dataclass(frozen=True)
class OwnFile:
    """A file that is wholly ours, such as a command. One of that name without SIGNATURE is the person's."""

    path: Path
    # None if the file should not be there.
    text: str | None

    def install(self) -> list[HostFileChange]:
        wanted = None if self.text is None else self.text.encode()
        return [] if self.is_theirs() else changes_to({self.path: wanted})

    def uninstall(self, home: Home) -> list[HostFileChange]:
        return changes_to({self.path: None})

    def holds_ours(self) -> bool:
        return SIGNATURE.encode() in (read_host_file(self.path) or b"")

    def is_theirs(self) -> bool:
        return read_host_file(self.path) is not None and not self.holds_ours()


@dataclass(frozen=True)
class SettingsFile:
    """An edit returns the text unchanged if it has nothing to do, and raises ValueError if it cannot."""

    path: Path
    add_ours: Edit = str
    remove_ours: Edit = str

    def install(self) -> list[HostFileChange]:
        before = read_host_file(self.path)
        after = self._edited(before, self.add_ours)
        return [] if after == before else [HostFileChange(self.path, before, after)]

    def uninstall(self, home: Home) -> list[HostFileChange]:
        before = read_host_file(self.path)
        cleaned = self._edited(before, self.remove_ours)
        if cleaned == before:
            return []
        for earlier in [*map(read_host_file, backups_of(self.path, home)), None]:
            with suppress(RefusedError):
                is_clean = self._edited(earlier, self.remove_ours) == earlier
                if is_clean and self._edited(earlier, self.add_ours) == before:
                    cleaned = cleaned if earlier is None and self.path.is_symlink() else earlier
                    break
        return [HostFileChange(self.path, before, cleaned)]

    def names_us(self) -> bool:
        """A file that does not name boundmem is never parsed, so it may be broken."""
        return b"boundmem" in (read_host_file(self.path) or b"")

    def holds_ours(self) -> bool:
        return self.names_us() and self.read(lambda text: self.remove_ours(text) != text)

    def read(self, parse: Callable[[str], Value]) -> Value:
        with self._refusing():
            return parse(_unpacked(read_host_file(self.path))[0])

    def _edited(self, data: bytes | None, edit: Edit) -> bytes | None:
        with self._refusing():
            before, line_end = _unpacked(data)
            after = edit(before)
            content = decode(data or b"")._replace(text=after.replace("\n", line_end))
            return data if after == before else content.encode()

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            cause = "it is not UTF-8" if isinstance(error, UnicodeError) else " ".join(str(error).split())
            raise RefusedError(
                f"{self.path} cannot be edited: {cause[:300]}. Nothing was changed. "
                "Correct the file, then try again."
            ) from None


File = SettingsFile | OwnFile


def _unpacked(data: bytes | None) -> tuple[str, str]:
    """Return the text with LF line ends, and the file's line end. Mixed ones are left as they are."""
    text = utf8_text(data or b"")
    line_end = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    return text.replace(line_end, "\n"), line_end
