"""What text may become an entry, and how large a store may get."""

from collections.abc import Sequence

from boundmem.errors import RefusedError
from boundmem.store.conflict import has_markers
from boundmem.store.entry import STORE_FILES, Entry, Store, size, usage
from boundmem.store.format import has_delimiter, trimmed, unix_lines
from boundmem.store.screen import objection, without_private

MAX_ENTRY_CHARS = 100_000


class FullError(RefusedError):
    """A change would take a store past its cap. `entries` is the store as it stays."""

    def __init__(self, store: Store, entries: Sequence[Entry], wanted: int, cap: int) -> None:
        self.store, self.entries, self.cap = store, entries, cap
        # A store that is already over its cap only has to stop growing.
        self.to_free = wanted - max(cap, size(entries))
        super().__init__(
            f"{STORE_FILES[store]} has no room ({usage(size(entries), cap)}): "
            f"this needs {self.to_free:,} more characters. Nothing was changed."
        )


def admit(content: str) -> Entry:
    """Make an entry of the content, or raise a refusal that names the cause."""
    if len(content) > MAX_ENTRY_CHARS:
        raise RefusedError(f"The content is over {MAX_ENTRY_CHARS:,} characters. Keep long text in a note.")
    text = trimmed(unix_lines(content))
    if not text:
        raise RefusedError("The content is empty. Give the text to save.")
    if text.encode("utf-8", "replace").decode() != text:
        raise RefusedError("The content is not valid UTF-8 text. Check the encoding of what sent it.")
    if has_delimiter(text):
        raise RefusedError(
            "The content holds a delimiter line (only §), which would split it. "
            "Save each part as its own entry."
        )
    if has_markers(text):
        raise RefusedError("The content holds a git conflict marker. Leave that line out.")
    refuse_screened(text)
    return Entry(text)


def refuse_screened(text: str) -> None:
    if cause := objection(text):
        way_out = (
            "Save where it is kept, not its value." if cause.startswith("a secret") else "Leave that out."
        )
        raise RefusedError(f"The content holds {cause}, so it was not saved. {way_out}")
    if without_private(text) != text:
        raise RefusedError(
            "The content holds a <private> span, so it was not saved. Leave the span and all its words out. "
            "To name the tag itself, put it in backticks."
        )


def refuse_overflow(store: Store, before: Sequence[Entry], after: Sequence[Entry], cap: int) -> None:
    """A change passes if the store ends within its cap, or does not grow."""
    wanted = size(after)
    if wanted > cap and wanted > size(before):
        raise FullError(store, before, wanted, cap)
