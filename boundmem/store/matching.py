"""Finding the entry, or the span, that an operation means.

An id wins; then an entry equal to the text; then the one entry that contains it. Line ends, Unicode
normal form, curly quotes and no-break spaces are folded only when nothing matches exactly.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal

from boundmem.errors import RefusedError
from boundmem.store.entry import Entry, Store
from boundmem.store.format import unix_lines

_STRAIGHTENED = str.maketrans("‘’‚‛“”„‟\u00a0\u202f", "''''\"\"\"\"  ")


class MatchError(RefusedError):
    """An operation matched no entry, several, or doubtfully. `entries` are shown for the retry."""

    def __init__(
        self,
        message: str,
        kind: Literal["none", "several", "doubtful"],
        store: Store,
        entries: Sequence[Entry],
    ) -> None:
        super().__init__(message)
        self.kind, self.store, self.entries = kind, store, entries


def folded(text: str) -> str:
    text = unix_lines(text).strip()
    return text if text.isascii() else _normalized("NFC", text).translate(_STRAIGHTENED)


def _normalized(form: Literal["NFC", "NFD"], text: str) -> str:
    # Word by word, and a long word in pieces: the time is quadratic in a run of combining marks.
    if unicodedata.is_normalized(form, text):
        return text
    return re.sub(r"\S{1,500}", lambda word: unicodedata.normalize(form, word[0]), text)


def candidates(entries: Sequence[Entry], old_text: str, entry_id: str) -> list[Entry]:
    wanted_id = entry_id.strip(" []").lower()
    if wanted_id and (by_id := [entry for entry in entries if entry.id == wanted_id]):
        return by_id
    if not old_text.strip():
        return []
    forms: tuple[Callable[[str], str], ...] = (str.strip, folded)
    for form in forms:
        needle = form(old_text)
        containing = [entry for entry in entries if needle in form(entry.text)]
        if containing:
            return [entry for entry in containing if form(entry.text) == needle] or containing
    return []


def swap_span(whole: str, old: str, new: str, where: str) -> str:
    """Swap the one occurrence of `old` in the text for `new`. A refusal calls the text `where`."""
    straight = unix_lines(old).translate(_STRAIGHTENED)
    composed, decomposed = _normalized("NFC", straight), _normalized("NFD", straight)
    for text, fold, needle, replacement in (
        (whole, False, old, new),
        (whole, True, composed, new),
        (whole, True, decomposed, new),
        (_normalized("NFC", whole), True, composed.strip(), new.strip()),
    ):
        # Straightening keeps every position, so a match in the folded text is one in the text.
        haystack = text.translate(_STRAIGHTENED) if fold else text
        if (start := haystack.find(needle)) < 0:
            continue
        if haystack.find(needle, start + 1) >= 0:
            raise RefusedError(
                f"The text to change occurs more than once in {where}. Include more of the text round it."
            )
        return text[:start] + replacement + text[start + len(needle) :]
    raise RefusedError(f"The text to change is not in {where}. Read it, and copy the span from it.")
