"""The names that sync clients give to the losing side of a conflict.

Some say so outright. Others (iCloud's `MEMORY 2.md`, Google Drive's `MEMORY (1).md`, OneDrive's
`MEMORY-LAPTOP.md`, any other dated bracket) could be a person's own file, so they are never certain.
"""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from boundmem.store.entry import STORE_OF_FILE

TOP_FILES = (*STORE_OF_FILE, "SCRATCHPAD.md")
PAGES = "sessions/"
FOLDERS = ("archive/", "daily/", "devices/", "projects/", PAGES, "skills/", "topics/")

# Syncthing; ownCloud; Dropbox, Nextcloud and Obsidian Sync; Dropbox in other European languages.
_CERTAIN = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}|_conflict(?:_.*)?-\d{8}-\d{6}"
    r"| \([^()]*(?:conflicted copy|[ck]onfli.*\d{4}-\d\d-\d\d)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?: \d{1,2}| ?\(\d{1,2}\))$")
# Beside a note, `deploy-staging.md` is far more likely another note, so only Windows' capitals count.
_HOST_NAME = re.compile(r"-[A-Z][A-Z0-9-]{2,}$")
_BRACKET = r"(.+?) ?[(（]((?:[^()（）]|\([^()]*\))*)[)）](?: ?\(\d{1,2}\))?"
# Dropbox's word for a conflict in the languages that `_CERTAIN` misses. It stands beside a date.
_TRANSLATED = ("競合コピー", "冲突副本", "衝突", "충돌", "конфликт", "конфлікт", "modstridende", "ขัดแย้ง")
# Dropbox's marks for two names that one file system cannot tell apart.
_NAME_CLASH = r"(?:case|unicode encoding|white ?space) conflict(?: \d+| \(\d+\))?"


class Copy(NamedTuple):
    name: str
    original: str
    certain: bool


def is_ours(name: str) -> bool:
    """True for the stores and our folders. The directory may be a vault with many other files."""
    return name in TOP_FILES or name.startswith(FOLDERS)


def as_copy(name: str) -> Copy | None:
    """Return the conflict copy that a file of this name would be, or None."""
    classic = as_classic_copy(name)
    if classic and classic.certain:
        return classic
    return (_as_bracketed_copy(name) if "(" in name or "（" in name else None) or classic


def is_certain_copy(name: str) -> bool:
    # A quick test comes first, because a listing asks this of thousands of names.
    may_be = "(" in name or "（" in name or "onfli" in name.lower()
    return bool(may_be and (copy := as_copy(name)) and copy.certain)


def as_classic_copy(name: str) -> Copy | None:
    """Sealed files are bound to this function's `original`, so its results must never change."""
    parent, slash, base = name.rpartition("/")
    stem, certain = base.removesuffix(".md"), False
    if mark := _CERTAIN.search(stem):
        stem, certain = stem[: mark.start()], True
    if not parent:
        plain = _NUMBERED.sub("", stem).partition("-")[0].partition(" (")[0]
        stem, certain = plain, certain and plain == stem
    elif not certain:
        stem = _HOST_NAME.sub("", _NUMBERED.sub("", stem))
    original = f"{parent}{slash}{stem}.md"
    return Copy(name, original, certain) if stem and original != name and is_ours(original) else None


def copies_among(names: Collection[str]) -> list[Copy]:
    """Return the conflict copies. An uncertain one counts only if its original is there."""
    copies, present = list(filter(None, map(as_copy, names))), {*names, *TOP_FILES}
    if any(copy.certain and copy.original not in present for copy in copies):
        # After a clash of names, the original is spelt another way.
        spelt = {_folded(name): name for name in sorted(present)}
        copies = [
            copy._replace(original=spelt.get(_folded(copy.original), copy.original))
            if copy.certain and copy.original not in present
            else copy
            for copy in copies
        ]
    return [copy for copy in copies if copy.certain or copy.original in present]


def _as_bracketed_copy(name: str) -> Copy | None:
    parent, slash, base = name.rpartition("/")
    if not (match := re.fullmatch(_BRACKET, base.removesuffix(".md"))):
        return None
    original, mark = f"{parent}{slash}{match[1].rstrip()}.md", _folded(match[2])
    is_clash, is_dated = bool(re.fullmatch(_NAME_CLASH, mark)), re.search(r"\d{4}-\d\d-\d\d", mark)
    if is_clash and not parent:
        original = f"{match[1].rstrip().upper()}.md"
    if not (is_clash or is_dated) or not is_ours(original):
        return None
    return Copy(name, original, is_clash or any(word in mark for word in _TRANSLATED))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
