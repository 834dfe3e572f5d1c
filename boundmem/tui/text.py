"""The styles, and how users' text is shown: literally, with markup and terminal escapes inert."""

from collections.abc import Iterable
from datetime import UTC, datetime

from textual.content import Content

from boundmem.store.diffs import diff
from boundmem.store.screen import preview, printable
from boundmem.store.snapshot import is_filling_up

MUTED, GOOD, CAUTION, BAD = "dim", "$text-success", "$text-warning", "$text-error"
_DIFF_STYLES = {"+": GOOD, "-": BAD, " ": MUTED}
_MAX_SHOWN_CHARS = 250_000
_AGE_UNITS = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


def literal(text: str, style: str = "") -> Content:
    if len(text) > _MAX_SHOWN_CHARS:
        text = f"{text[:_MAX_SHOWN_CHARS]}\n… and {len(text) - _MAX_SHOWN_CHARS:,} more characters."
    return Content.styled(printable(text), style) if style else Content(printable(text))


def one_line(text: str, style: str = "") -> Content:
    return literal(preview(text, 300), style)


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def coloured_diff(name: str, before: str, after: str) -> Content:
    changes = [literal(f"{one.sign} {one.text}", _DIFF_STYLES[one.sign]) for one in diff(name, before, after)]
    return lines([literal(name, "bold"), *changes[:2000]])


def fullness_style(used: int, cap: int) -> str:
    return BAD if used >= cap else CAUTION if is_filling_up(used, cap) else GOOD


def age(at: datetime) -> str:
    seconds = int((datetime.now(UTC) - at).total_seconds())
    return next((f"{seconds // length}{unit}" for unit, length in _AGE_UNITS if seconds >= length), "now")
