"""What was forgotten, kept as salted fingerprints so that an import does not bring it back.

Texts are compared folded: letter case, Unicode normal form, curly quotes and runs of white space do
not count. A fingerprint has the folded text's length, its salted hash, and a hint of at most 16 bits,
with which a search skips nearly every position of a large import. It cannot be turned back into the
text, but whoever reads the home can test a guess against it.

A session that was deleted, or was off the record, has a fingerprint of its id.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Literal

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.folder.folder import Folder
from boundmem.places import Home

_HINT_BYTES = 8
_QUOTES = (("‘", "'"), ("’", "'"), ("“", '"'), ("”", '"'))
_ESCAPE = r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]'
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


class Fingerprint(msgspec.Struct, frozen=True, omit_defaults=True):
    v: Literal[1]
    salt: Annotated[bytes, msgspec.Meta(max_length=64)]
    length: Annotated[int, msgspec.Meta(ge=1)]
    hint: Annotated[bytes, msgspec.Meta(min_length=1)]
    hash: bytes
    of: Literal["text", "session"] = "text"


def folded(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
        for curly, straight in _QUOTES:
            text = text.replace(curly, straight)
    return " ".join(text.lower().split())


def readings(text: str) -> Iterator[str]:
    """Yield the folded text, then again for each level of JSON escapes that can be undone."""
    yield folded(text)
    for _ in range(4):
        if "\\" not in text or (plainer := re.sub(_ESCAPE, _unescaped, text)) == text:
            return
        yield folded(text := plainer)


class Forgotten:
    def __init__(self, home: Home) -> None:
        self._log = JsonLines(home.path(places.FORGOTTEN), Fingerprint)
        self.fingerprints: list[Fingerprint] = []
        self._texts: list[Fingerprint] = []
        self._sessions: dict[bytes, set[bytes]] = {}
        self._take(list(self._log))

    def holds(self, text: str) -> bool:
        """True if the text contains something that was forgotten."""
        return self.has_texts and any(self._is_in(_bytes(reading)) for reading in readings(text))

    @property
    def has_texts(self) -> bool:
        return bool(self._texts)

    @property
    def has_sessions(self) -> bool:
        return bool(self._sessions)

    def has_session(self, session: str) -> bool:
        return any(_hash(salt, _bytes(session)) in hashes for salt, hashes in self._sessions.items())

    def add(self, text: str) -> None:
        """The caller holds the home's lock, as for `add_session` and `keep`."""
        data, salt = _bytes(folded(text)), self._salt()
        hint = data[:_HINT_BYTES].translate(_blur_table(salt))
        self.keep([Fingerprint(1, salt, len(data), hint, _hash(salt, data))])

    def add_session(self, session: str) -> None:
        salt = self._salt()
        # No blurred text holds this hint, so a release that knows only texts matches nothing with it.
        self.keep([Fingerprint(1, salt, 1, b"\xff", _hash(salt, _bytes(session)), "session")])

    def keep(self, fingerprints: Iterable[Fingerprint]) -> None:
        kept = set(self._log)
        if fresh := [item for item in dict.fromkeys(fingerprints) if item not in kept]:
            self._log.append(fresh)
            self._take(fresh)

    def _take(self, fingerprints: list[Fingerprint]) -> None:
        self.fingerprints += fingerprints
        for item in fingerprints:
            if item.of == "session":
                self._sessions.setdefault(item.salt, set()).add(item.hash)
            else:
                self._texts.append(item)

    def _salt(self) -> bytes:
        """Return the home's one salt. With one salt, a search blurs its text only once."""
        return self.fingerprints[0].salt if self.fingerprints else os.urandom(16)

    def _is_in(self, data: bytes) -> bool:
        salt, blurred = None, b""
        for item in self._texts:
            if item.salt != salt:
                salt, blurred = item.salt, data.translate(_blur_table(item.salt))
            start = -1
            while 0 <= (start := blurred.find(item.hint, start + 1)) <= len(data) - item.length:
                if _hash(item.salt, data[start : start + item.length]) == item.hash:
                    return True
        return False


class Sieve:
    """Filters an import, and counts what it keeps out: forgotten text and deleted sessions."""

    def __init__(self, home: Home) -> None:
        self.forgotten = Forgotten(home)
        self.count = 0

    def passes(self, *texts: str) -> bool:
        """False if any text of one item, such as a note's name or its body, was forgotten."""
        is_forgotten = any(map(self.forgotten.holds, texts))
        self.count += is_forgotten
        return not is_forgotten

    def passes_session(self, session: str) -> bool:
        """False for a turn or a checkpoint of a session that was deleted, or was off the record."""
        is_forgotten = self.forgotten.has_session(session)
        self.count += is_forgotten
        return not is_forgotten


@cache
def _blur_table(salt: bytes) -> bytes:
    """Return the table that maps each byte to two bits, for hints."""
    return bytes(byte & 3 for byte in hashlib.shake_128(salt).digest(256))


def forget_session(folder: Folder, session: str) -> None:
    """Keep a session out of later imports."""
    if not Forgotten(folder.home).has_session(session):
        with folder.locked("keep the session out of later imports"):
            Forgotten(folder.home).add_session(session)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _hash(salt: bytes, data: bytes) -> bytes:
    return hashlib.blake2b(data, key=salt, digest_size=16).digest()


def _unescaped(escape: re.Match[str]) -> str:
    if escape[0][1] == "u":
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return _ESCAPED.get(escape[0][1], escape[0][1])
