"""File names that survive Linux, Windows and macOS, and that an Obsidian link can hold. It is pure.

Windows refuses `<>:"\\|?*`, a final dot or space, device names such as `CON` and `aux.md`, and by default a
path of over 260 characters. Windows and macOS take names that differ only in letter case for one file;
macOS also those that differ in Unicode form. An Obsidian link ends at `#^[]|`.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

# With our folders before it and a conflict copy's mark after it, 70 characters remain for the directory.
MAX_CHARS = 64
_MAX_BYTES = 150
_DEVICE = r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)"
_FORBIDDEN = r'[<>:"\\|?*\x00-\x1f]'
_MAX_PATH_CHARS = 200


def is_reserved(part: str) -> bool:
    return bool(re.match(_DEVICE, part))


def folded(name: str) -> str:
    """Fold letter case and Unicode form. Names that fold alike are one file on some system."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).upper().casefold())


def is_kept(character: str) -> bool:
    """True for letters and digits of any script, marks (the vowels of Indic scripts) and emoji."""
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc", "So")


def readable(text: str) -> str:
    """Return the start of a text for a file's name, with its letter case and spaces. It may be empty."""
    kept = (c if is_kept(c) or c in "-_+,.'’&" else " " for c in unicodedata.normalize("NFC", text))
    words = " ".join("".join(kept).split())
    start = words[:MAX_CHARS].encode()[:_MAX_BYTES].decode(errors="ignore")
    whole_words = start.rpartition(" ")[0]
    if start != words and words[len(start)] != " " and len(whole_words) > len(start) // 2:
        start = whole_words
    return start.strip(" .,-")


def problems(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each path that would not reach every system as it is, with the cause."""
    spellings: dict[str, str] = {}
    seen: set[str] = set()
    for name in names:
        parts = name.split("/")
        for count, part in enumerate(parts, 1):
            if (path := "/".join(parts[:count])) in seen:
                continue
            seen.add(path)
            if (other := spellings.setdefault(folded(path), path)) != path:
                yield path, f"Windows or macOS takes it and {other} for one"
            elif is_reserved(part):
                yield path, "Windows keeps that name for a device"
            elif found := re.search(_FORBIDDEN, part):
                yield path, f"Windows allows no {found[0]} in a name"
            elif part.endswith((".", " ")):
                yield path, "Windows drops a final dot or space"
        if len(name) > _MAX_PATH_CHARS:
            yield name, "the path is too long for Windows"
