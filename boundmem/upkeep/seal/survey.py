"""What each file of a memory directory is to a key: the plain content that it vouches for, and the rest.

The rest is a doubt: plain text in a sealed folder, text under a retired key or another name, and what
does not open at all. Only the person settles a doubt, by accepting or discarding it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.ledger import Ledger
from boundmem.folder.seal.envelope import Opened, Strays, holds_entries, opened, original_name
from boundmem.folder.seal.guard import stray_text
from boundmem.folder.seal.key import Key, retired_keys
from boundmem.folder.seal.progress import progress
from boundmem.folder.seal.signs import VERSION, header_of
from boundmem.store.copies import is_ours
from boundmem.store.encoding import Content, decode
from boundmem.store.entry import SEPARATOR
from boundmem.store.format import parse, render, unix_lines


@dataclass(frozen=True)
class Doubt:
    cause: str
    # What the file becomes if the person accepts; discarding leaves the item's `trusted`.
    accepted: Content | None
    # What is set aside in the home: on accepting, and on discarding.
    unusable: str
    doubted: str


@dataclass(frozen=True)
class SurveyedFile:
    name: str
    data: bytes
    is_plain: bool
    trusted: Content | None
    doubt: Doubt | None = None
    # Sealed with the key, and only in part doubtful.
    opens: bool = False

    @property
    def unseen_lines(self) -> list[str]:
        """What accepting would add to the trusted text."""
        accepted = self.doubt.accepted if self.doubt else None
        seen = {"", "§", *unix_lines(self.trusted.text if self.trusted else "").split("\n")}
        return [
            line for line in unix_lines(accepted.text if accepted else "").split("\n") if line not in seen
        ]


def survey(folder: Folder, key: Key | None) -> list[SurveyedFile]:
    """Our files, and any other that is sealed. With no key in force, all that opens is trusted."""
    return list(_Surveyor(folder, key).items())


class _Surveyor:
    def __init__(self, folder: Folder, key: Key | None) -> None:
        self._folder = folder
        self._key = key
        self._every_key = [*filter(None, [key]), *retired_keys(folder.home)]
        self._progress = progress(folder.home)
        self._ledger = Ledger(folder.home)

    def items(self) -> Iterator[SurveyedFile]:
        # Reading a placeholder is an error, which keeps its file from staying behind as it is.
        for name in self._folder.files.all_names():
            if (data := self._bytes(name)) is not None:
                yield self._item(name, data)

    def _bytes(self, name: str) -> bytes | None:
        if is_ours(name):
            return self._folder.files.read_bytes(name)
        with suppress(StorageError):
            data = self._folder.files.read_bytes(name)
            if data and (is_ours(original_name(name)) or header_of(decode(data).text)):
                return data
        return None

    def _item(self, name: str, data: bytes) -> SurveyedFile:
        content = decode(data)
        header = header_of(content.text)
        if header and header.version != VERSION:
            raise StorageError(
                f"{name} was sealed by a newer boundmem. Nothing was changed. Upgrade boundmem."
            )
        keys = [self._key] if self._key else self._every_key
        narrow = opened(content.text, keys, [name])
        if narrow.content and not narrow.strays:
            return SurveyedFile(name, data, False, narrow.content, opens=True)
        if not narrow.content and not header:
            return self._plain(name, data, content)
        names = [name, header.name] if header else [name]
        wide = opened(content.text, self._every_key, names)
        is_emptied = header and header.key_id in {key.id for key in keys} and holds_entries(name)
        if narrow.content or (is_emptied and not wide.content):
            trusted = narrow.content or Content("")
            cause = "holds text that is damaged, or was not sealed with the key"
            doubt = _doubt(name, cause, wide, narrow.strays) if narrow.strays else None
            return SurveyedFile(name, data, False, trusted, doubt, opens=True)
        known = self._ledger.known(name)
        if not wide.content:
            doubt = Doubt("does not open with the key", known, content.text, content.text)
        else:
            cause = "was sealed with a retired key, or under another name"
            doubt = _doubt(name, cause, wide, Strays(plain=(wide.content.text, *wide.strays.plain)))
        return SurveyedFile(name, data, False, known, doubt)

    def _plain(self, name: str, data: bytes, content: Content) -> SurveyedFile:
        known = self._ledger.known(name)
        vouched_for = self._progress and self._progress.vouches_for(name, data)
        if not self._key or vouched_for or content == known or not content.text.strip():
            return SurveyedFile(name, data, True, content)
        return SurveyedFile(name, data, True, known, Doubt("is plain text", content, "", content.text))


def _doubt(name: str, cause: str, wide: Opened, doubted: Strays) -> Doubt:
    unusable = stray_text(Strays(damaged=wide.strays.damaged)) if wide.strays.damaged else ""
    return Doubt(
        cause, _with_strays(name, wide.content or Content(""), wide.strays), unusable, stray_text(doubted)
    )


def _with_strays(name: str, content: Content, strays: Strays) -> Content:
    text, above = content.text, strays.above_header
    if not holds_entries(name):
        text = "\n\n".join(filter(None, [above, text.rstrip("\n"), *strays.plain])) + "\n"
        return Content(text, content.encoding) if above or strays.plain else content
    if above and not parse(above).entries and not render(text, []):
        text, above = f"{above}\n\n{text}", ""
    if dropped_in := parse(SEPARATOR + SEPARATOR.join([above, *strays.plain])).entries:
        text = render(text, [*parse(text).entries, *dropped_in])
    return Content(text, content.encoding)
