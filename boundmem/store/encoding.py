"""The one place where a file's bytes become text.

A file is UTF-8, or UTF-16 if its BOM says so, and is written back as it came. No other encoding is
guessed at: such a file is carried byte for byte, so that the history can hold it, until the person
names its encoding.
"""

import hashlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from typing import Literal, NamedTuple

Encoding = Literal["utf-8", "utf-8-bom", "utf-16-le-bom", "utf-16-be-bom", "bytes"]

# Each encoding's BOM and codec.
_CODECS: dict[Encoding, tuple[bytes, str]] = {
    "utf-8-bom": (BOM_UTF8, "utf-8"),
    "utf-16-le-bom": (BOM_UTF16_LE, "utf-16-le"),
    "utf-16-be-bom": (BOM_UTF16_BE, "utf-16-be"),
    "utf-8": (b"", "utf-8"),
    "bytes": (b"", "latin-1"),
}
_BY_BOM = {bom: name for name, (bom, _) in _CODECS.items() if bom}
_UTF16_BOMS = (BOM_UTF16_LE, BOM_UTF16_BE)


class NotTextError(ValueError):
    """Its message is the cause, such as "it is not UTF-8 (byte 0xE9 on line 1)"."""


class Content(NamedTuple):
    """A file's text, without its BOM but with its own line ends, and how it is saved."""

    text: str
    encoding: Encoding = "utf-8"

    @property
    def is_text(self) -> bool:
        return self.encoding != "bytes" and "\0" not in self.text

    def encode(self) -> bytes:
        bom, codec = _CODECS[self.encoding]
        return bom + self.text.encode(codec)


def decode(data: bytes) -> Content:
    """Never fails: bytes that are not text get the encoding "bytes". `encode` gives the same bytes back."""
    encoding = _BY_BOM.get(data[:3]) or _BY_BOM.get(data[:2], "utf-8")
    bom, codec = _CODECS[encoding]
    try:
        return Content(data[len(bom) :].decode(codec), encoding)
    except UnicodeDecodeError:
        return Content(data.decode("latin-1"), "bytes")


def as_utf8(data: bytes) -> bytes:
    """Prepare bytes for a JSON parser: drop the BOM, and convert UTF-16. The parser reports bad bytes."""
    if data.startswith(_UTF16_BOMS):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(BOM_UTF8)


def without_bom(text: str) -> str:
    """For text that was decoded elsewhere, such as a line of two files that were joined."""
    return text.lstrip("\ufeff")


def utf8_text(data: bytes) -> str:
    """Decode a file whose format allows only UTF-8, with or without a BOM."""
    if data.startswith(_UTF16_BOMS):
        raise NotTextError("it is UTF-16, not UTF-8")
    if not (content := decode(data)).is_text:
        raise NotTextError(f"it {why_not_text(content)}")
    return content.text


def digest(content: Content | None) -> str | None:
    return None if content is None else hashlib.sha256(content.encode()).hexdigest()[:16]


def encoding_problem(name: str, content: Content) -> str | None:
    """Return the message for a file of the memory directory that is not text, or None if it is."""
    if content.is_text:
        return None
    data = content.encode()
    example = "cp1252"
    if data.startswith(_UTF16_BOMS):
        example = "utf-16 (or utf-32)"
    elif b"\0" in data:
        example = "utf-16-le (after a crash, --encoding utf-8 drops the NUL bytes)"
    return (
        f"{name} {why_not_text(content)}. Nothing was changed.\n"
        f"Convert it by naming its encoding, such as: boundmem doctor --fix --encoding {example}"
    )


def why_not_text(content: Content) -> str:
    """Return the cause as a predicate, such as "is not UTF-8 (byte 0xE9 on line 1)"."""
    data = content.encode()
    if data.startswith(_UTF16_BOMS):
        return "has the BOM of UTF-16, but is cut short, damaged or UTF-32"
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(0)) + 1
        return (
            f"is not UTF-8: it holds NUL bytes (from line {line}), as after a crash or in UTF-16 with no BOM"
        )
    start = 0
    try:
        data.decode("utf-8")
    except UnicodeDecodeError as error:
        start = error.start
    line = data.count(b"\n", 0, start) + 1
    return f"is not UTF-8 (byte 0x{data[start]:02X} on line {line})"
