"""Reading other devices' pages as turns, each turn once.

This device's own pages are never read: it has their turns in its log.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from boundmem.errors import BoundmemError
from boundmem.folder.device import known_device
from boundmem.folder.folder import Folder
from boundmem.logs.sessions import page
from boundmem.logs.turn import MESSAGE_CHARS, Turn
from boundmem.store.copies import is_certain_copy
from boundmem.store.screen import defused, without_private


class ForeignPage(NamedTuple):
    head: page.Head
    text: str


def foreign_page(folder: Folder, name: str) -> ForeignPage | None:
    """Read another device's page; None for any other file. A link, which could lead anywhere, is skipped."""
    text = "" if folder.files.path(name).is_symlink() else folder.read_text(name) or ""
    head = page.head_of(text)
    return ForeignPage(head, text) if head and head.device != known_device(folder.home) else None


def turns_by_page(
    folder: Folder, names: Iterable[str], logged: Iterable[str], read: Mapping[str, ForeignPage]
) -> dict[str, list[Turn]]:
    """Return the unscreened turns on one session's pages, except those among the `logged` texts.

    Versions of one page, such as conflict copies, are merged, and their turns given for the first name.
    """
    turns: dict[str, list[Turn]] = {}
    by_device: dict[str, dict[str, ForeignPage]] = {}
    for name in sorted(names, key=lambda name: (is_certain_copy(name), name)):
        turns[name] = []
        with suppress(BoundmemError):
            if found := read.get(name) or foreign_page(folder, name):
                by_device.setdefault(found.head.device, {})[name] = found
    said = {line for text in logged for line in _lines(text)}
    for versions in by_device.values():
        name, first = next(iter(versions.items()))
        whole = page.turns_of(first.head, reduce(page.merged, (each.text for each in versions.values())))
        turns[name] = [turn for turn in whole if not (said and said.issuperset(_lines(turn.text)))]
        if len(by_device) > 1:
            said.update(line for turn in whole for line in _lines(turn.text))
    return turns


def clean(turns: Iterable[Turn]) -> list[Turn]:
    """Remove the secrets, private spans and frame lines that someone may have typed into the page."""
    texts = ((turn, defused(without_private(turn.text))[:MESSAGE_CHARS].strip()) for turn in turns)
    return [replace(turn, text=text) for turn, text in texts if text]


def _lines(text: str) -> Iterable[str]:
    return filter(None, map(str.strip, text.split("\n")))
