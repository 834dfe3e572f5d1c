"""Finding the entry, or the span, that an operation means.

An id wins; then an entry equal to the text; then the one entry that contains it. Line ends, Unicode
normal form, curly quotes and no-break spaces are folded only when nothing matches exactly.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal

from boundmem.errors import RefusedError
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.format import unix_lines

_AS_TYPED = str.maketrans("‘’‚‛“”„‟\u00a0\u202f", "''''\"\"\"\"  ")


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
    return text if text.isascii() else _normalized("NFC", text).translate(_AS_TYPED)


def _normalized(form: Literal["NFC", "NFD"], text: str) -> str:
    # Word by word, and a long word in pieces: the time is quadratic in a run of combining marks.
    if unicodedata.is_normalized(form, text):
        return text
    return re.sub(r"\S{1,500}", lambda word: unicodedata.normalize(form, word[0]), text)


def candidates(entries: Sequence[Entry], old_text: str, entry_id: str) -> list[Entry]:
    if wanted_id := entry_id.strip(" []").lower():
        by_id = [entry for entry in entries if entry.id == wanted_id]
        if by_id:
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


def swap_span(store: Store, entry: Entry, old: str, new: str) -> str:
    """Return the entry's text with the one occurrence of `old` swapped for `new`."""
    straight = unix_lines(old).translate(_AS_TYPED)
    composed, decomposed = _normalized("NFC", straight), _normalized("NFD", straight)
    for text, fold, needle, replacement in (
        (entry.text, False, old, new),
        (entry.text, True, composed, new),
        (entry.text, True, decomposed, new),
        (_normalized("NFC", entry.text), True, composed.strip(), new.strip()),
    ):
        # Straightening keeps every position, so a match in the folded text is one in the text.
        haystack = text.translate(_AS_TYPED) if fold else text
        if (start := haystack.find(needle)) < 0:
            continue
        if haystack.find(needle, start + 1) >= 0:
            cause = "occurs more than once in the entry. Include more of the text round it."
            break
        return text[:start] + replacement + text[start + len(needle) :]
    else:
        cause = f"is not in that entry of {STORE_FILES[store]}. Copy the span from the entry."
    raise MatchError(f"The text to change {cause}", "doubtful", store, [entry])
