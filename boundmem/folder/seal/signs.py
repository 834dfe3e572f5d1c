"""How to tell that something is sealed, without a key and without importing cryptography.

- A home that has a key file trusts only sealed text.
- A directory that has the marker takes only sealed text. The marker names the key.
- A sealed file has a header, which names the key and the file that it was sealed as.
"""

import re
from pathlib import Path
from typing import NamedTuple

from boundmem import places
from boundmem.errors import StorageError
from boundmem.places import Home

MARKER = "SEALED-BY-BOUNDMEM.md"
VERSION = 1
_HEADER = r"(?m)^[ \t]*<!-- boundmem sealed v(\d{1,4}) key=([0-9a-f]{8}) name=(.+?) -->[ \t\r]*$"
# Room for the frontmatter that an editor's plugin puts above the header.
_HEADER_WITHIN = 4096


class SealError(StorageError):
    """The key is missing or wrong, or does not open a file. Only `seal` or `unseal` clears it."""


class Header(NamedTuple):
    version: int
    key_id: str
    name: str

    @property
    def line(self) -> str:
        return f"<!-- boundmem sealed v{self.version} key={self.key_id} name={self.name} -->"


def header_of(text: str) -> Header | None:
    if text.find("<!-- boundmem sealed v", 0, _HEADER_WITHIN) < 0:
        return None
    match = re.search(_HEADER, text[: 2 * _HEADER_WITHIN].replace("\r", "\n"))
    return Header(int(match[1]), match[2], match[3]) if match else None


def marker_text(key_id: str) -> str:
    """The text is the same on every device, so that it never conflicts."""
    return (
        f"{Header(VERSION, key_id, MARKER).line}\n\n"
        "This folder is sealed: its notes are encrypted, and an edit by hand is not trusted.\n\n"
        "- To use it on another device: `boundmem seal --join`, with the recovery code.\n"
        "- To make it plain text again: `boundmem unseal`.\n"
    )


def is_marker(name: str) -> bool:
    """True for the marker and its conflict copies."""
    return name.startswith(MARKER.removesuffix(".md"))


def key_file(home: Home) -> Path:
    return home.path(places.SEAL_KEY)
