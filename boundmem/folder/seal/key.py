"""The key: 256 random bits, kept in the home and moved to another device as a recovery code.

A key that is no longer in use is retired, not deleted: a file that was sealed with it may still arrive.
A retired key opens nothing by itself; only `seal` and `unseal` try it.
"""

import base64
import hashlib
import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from boundmem import places
from boundmem.disk.atomic import read_if_present, sweep_temps, write_atomic
from boundmem.errors import RefusedError
from boundmem.folder.seal.signs import SealError, key_file
from boundmem.places import Home

_SECRET_BYTES = 32
_CODE_LENGTH = 56
_MISREAD = str.maketrans("018", "OIB")
_PURPOSE = b"boundmem sealed v1"


class Key:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        derived = HKDF(SHA256(), 68, None, _PURPOSE).derive(secret)
        self._cipher = AESSIV(derived[:64])
        self.id = derived[64:].hex()

    @classmethod
    def new(cls) -> "Key":
        return cls(os.urandom(_SECRET_BYTES))

    @classmethod
    def from_code(cls, code: str) -> "Key":
        """Letter case, spaces and dashes do not count, and 0, 1 and 8 are read as O, I and B."""
        letters = "".join(filter(str.isalnum, code[:1000])).upper().translate(_MISREAD)
        if len(letters) != _CODE_LENGTH:
            raise RefusedError(
                f"A recovery code has {_CODE_LENGTH} letters and digits; this one has {len(letters)}. "
                "Nothing was changed. On a device that has the key, `boundmem seal --show-code` prints it."
            )
        with suppress(ValueError):
            data = base64.b32decode(letters)
            if data == _with_checksum(data[:_SECRET_BYTES]):
                return cls(data[:_SECRET_BYTES])
        raise RefusedError("The recovery code has a typing mistake. Nothing was changed. Check each group.")

    @property
    def code(self) -> str:
        letters = base64.b32encode(_with_checksum(self._secret)).decode()
        return "-".join(letters[start : start + 4] for start in range(0, _CODE_LENGTH, 4))

    def seal(self, plain: bytes, bound_to: str) -> bytes:
        """The same input gives the same bytes, on every device."""
        return self._cipher.encrypt(plain, _context(bound_to))

    def open(self, sealed: bytes, bound_to: str) -> bytes | None:
        try:
            return self._cipher.decrypt(sealed, _context(bound_to))
        except (InvalidTag, ValueError):
            return None


def current_key(home: Home) -> Key | None:
    path = key_file(home)
    way_out = "Nothing was changed. Put it right with the recovery code: boundmem seal --join"
    try:
        data = read_if_present(path)
    except OSError as error:
        raise SealError(f"The key {path} cannot be read ({error.strerror}). {way_out}") from error
    if data is None:
        return None
    if key := _parsed(data):
        return key
    raise SealError(f"The key {path} is damaged, or from a newer boundmem. {way_out}")


def retired_keys(home: Home) -> list[Key]:
    return [key for path in home.files(places.RETIRED_KEYS) if (key := _parsed(path.read_bytes()))]


def use_key(home: Home, key: Key | None) -> None:
    """Retire the current key, and use this one or none. The caller holds the home's lock."""
    path = key_file(home)
    old = _parsed(read_if_present(path) or b"")
    if old and (key is None or old.id != key.id):
        _write(home.path(places.RETIRED_KEYS, old.id), old)
    if key:
        _write(path, key)
    else:
        path.unlink(missing_ok=True)


def _write(path: Path, key: Key) -> None:
    sweep_temps(path)
    with suppress(FileNotFoundError):
        path.chmod(0o600)
    write_atomic(path, json.dumps({"v": 1, "code": key.code}).encode() + b"\n")


@lru_cache(maxsize=4)
def _parsed(data: bytes) -> Key | None:
    with suppress(ValueError, RecursionError, RefusedError):
        match json.loads(data):
            case {"v": 1, "code": str(code)}:
                return Key.from_code(code)
    return None


def _with_checksum(secret: bytes) -> bytes:
    return secret + hashlib.sha256(secret).digest()[:3]


def _context(bound_to: str) -> list[bytes]:
    return [_PURPOSE, bound_to.encode("utf-8", "surrogatepass")]
