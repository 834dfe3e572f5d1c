"""Finding a project's folder from the slug that Claude Code and pi-memory-cc name it by.

The slug is the path with `-` for all but ASCII letters and digits. That cannot be reversed, so the folders
that exist are walked instead. A slug over 200 characters is cut, and ends in a hash of the path.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

_CUT = 200
_MAX_CANDIDATES = 5000


def is_path_slug(name: str) -> bool:
    return bool(re.fullmatch(r"(?:[A-Za-z]-)?-[A-Za-z0-9-]*", name))


def folder_of(slug: str) -> Path | None:
    """Return the folder on this device that has the slug, or None if there is none or it is ambiguous."""
    if not is_path_slug(slug):
        return None
    is_cut = len(slug) > _CUT
    root = Path("/" if slug[0] == "-" else f"{slug[0]}:\\")
    found = list(islice(_below(root, slug[:_CUT], is_cut=is_cut), _MAX_CANDIDATES))
    hashed = [
        path
        for path in found
        if is_cut and int(slug[_CUT + 1 :].replace("-", "") or "0", 36) in _hashes(path)
    ]
    repositories = [path for path in found if os.path.lexists(path / ".git")]
    return next((choice[0] for choice in (hashed, found, repositories) if len(choice) == 1), None)


def _below(folder: Path, wanted: str, *, is_cut: bool) -> Iterator[Path]:
    slug = _slug(folder)
    if slug == wanted or (is_cut and slug.startswith(wanted)):
        yield folder
    elif not wanted.startswith(slug):
        return
    children: list[str] = []
    with suppress(OSError), os.scandir(folder) as entries:
        # Past the cut every folder matches, and a link could lead round in a circle.
        children = [entry.name for entry in entries if entry.is_dir(follow_symlinks=len(slug) < len(wanted))]
    for name in sorted(children):
        yield from _below(folder / name, wanted, is_cut=is_cut)


def _slug(path: Path) -> str:
    return "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in _units(path))


def _hashes(path: Path) -> set[int]:
    """Return the path's possible hashes: pi-memory-cc's variant of djb2 (factor 31), and djb2 itself."""
    found = set()
    for value, factor in ((0, 31), (5381, 33)):
        for unit in _units(path):
            value = (value * factor + unit) % 2**32
        found |= {value, 2**32 - value}
    return found


def _units(path: Path) -> memoryview:
    """Return the path's UTF-16 code units, which is what JavaScript iterates over."""
    data = unicodedata.normalize("NFC", str(path)).encode("utf-16", "surrogatepass")
    return memoryview(data).cast("H")[1:]
