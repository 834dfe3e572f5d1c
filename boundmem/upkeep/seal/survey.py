"""Sorting each file of a memory directory into the content that a key vouches for, and doubtful text.

Doubtful are: plain text in a sealed folder, text sealed with a retired key or under another name, and text
that does not open. Only the person settles a doubt, by accepting or discarding it.
"""

from contextlib import suppress
from dataclasses import dataclass

from boundmem.errors import StorageError
from boundmem.folder.files import Files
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
    # The file's content if the person accepts. Discarding leaves its `trusted` content.
    accepted: Content | None
    # The text to set aside in the home: `unusable` on accepting, `doubted` on discarding.
    unusable: str
    doubted: str


@dataclass(frozen=True)
class SurveyedFile:
    name: str
    data: bytes
    is_plain: bool
    trusted: Content | None
    doubt: Doubt | None = None
    # Sealed with the key, though part of it may be doubtful.
    opens: bool = False

    @property
    def unseen_lines(self) -> list[str]:
        """The lines that accepting would add to the trusted text."""
        accepted = self.doubt.accepted if self.doubt else None
        old, new = (unix_lines(each.text if each else "").split("\n") for each in (self.trusted, accepted))
        seen = {"", "§", *old}
        return [line for line in new if line not in seen]


def survey(folder: Folder, key: Key | None) -> list[SurveyedFile]:
    """Survey our files, and any other sealed one. Without a key, every file that opens is trusted."""
    surveyor = _Surveyor(folder, key)
    # Placeholders are included: reading one raises, so that no file is silently left as it is.
    found = ((name, _bytes(folder.files, name)) for name in folder.files.all_names())
    return [surveyor.file(name, data) for name, data in found if data is not None]


def _bytes(files: Files, name: str) -> bytes | None:
    if is_ours(name):
        return files.read_bytes(name)
    with suppress(StorageError):
        data = files.read_bytes(name)
        if data and (is_ours(original_name(name)) or header_of(decode(data).text)):
            return data
    return None


class _Surveyor:
    def __init__(self, folder: Folder, key: Key | None) -> None:
        self._key = key
        self._every_key = [*filter(None, [key]), *retired_keys(folder.home)]
        self._progress = progress(folder.home)
        self._ledger = Ledger(folder.home)

    def file(self, name: str, data: bytes) -> SurveyedFile:
        content = decode(data)
        header = header_of(content.text)
        if header and header.version != VERSION:
            raise StorageError(
                f"{name} was sealed by a newer boundmem. Nothing was changed. Upgrade boundmem."
            )
        keys = [self._key] if self._key else self._every_key
        with_key = opened(content.text, keys, [name])
        if with_key.content and not with_key.strays:
            return SurveyedFile(name, data, False, with_key.content, opens=True)
        if not with_key.content and not header:
            return self._plain(name, data, content)
        names = [name, header.name] if header else [name]
        with_any_key = opened(content.text, self._every_key, names)
        is_emptied = header and header.key_id in {key.id for key in keys} and holds_entries(name)
        if with_key.content or (is_emptied and not with_any_key.content):
            trusted = with_key.content or Content("")
            cause = "holds text that is damaged, or was not sealed with the key"
            doubt = _doubt(name, cause, with_any_key, with_key.strays) if with_key.strays else None
            return SurveyedFile(name, data, False, trusted, doubt, opens=True)
        known = self._ledger.known(name)
        if not with_any_key.content:
            doubt = Doubt("does not open with the key", known, content.text, content.text)
        else:
            cause = "was sealed with a retired key, or under another name"
            doubt = _doubt(
                name,
                cause,
                with_any_key,
                Strays(plain=(with_any_key.content.text, *with_any_key.strays.plain)),
            )
        return SurveyedFile(name, data, False, known, doubt)

    def _plain(self, name: str, data: bytes, content: Content) -> SurveyedFile:
        known = self._ledger.known(name)
        vouched_for = self._progress and self._progress.vouches_for(name, data)
        if not self._key or vouched_for or content == known or not content.text.strip():
            return SurveyedFile(name, data, True, content)
        return SurveyedFile(name, data, True, known, Doubt("is plain text", content, "", content.text))


def _doubt(name: str, cause: str, with_any_key: Opened, doubted: Strays) -> Doubt:
    unusable = stray_text(Strays(damaged=with_any_key.strays.damaged)) if with_any_key.strays.damaged else ""
    return Doubt(
        cause,
        _with_strays(name, with_any_key.content or Content(""), with_any_key.strays),
        unusable,
        stray_text(doubted),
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
