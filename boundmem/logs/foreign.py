"""Reading JSON lines that another program wrote, and that a person may have saved again.

UTF-8, UTF-16 and UTF-32 are read, with or without a BOM, with any line ends and blank lines.
A bad line costs only itself. It is named by its number and never quoted, since it may hold anything.
"""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from boundmem.errors import RefusedError, storage_errors
from boundmem.store.encoding import without_bom

Value = TypeVar("Value")
_SHOWN_LINES = 20


def read_objects(
    path: Path, convert: Callable[[dict[str, Any]], Value], problems: list[str], *, line_chars: int
) -> Iterator[Value]:
    """Yield each line's object, converted. The message of a ValueError is added to `problems`."""
    with storage_errors(f"read {path}"), _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(line_chars + 1), ""), 1):
            try:
                if len(line) > line_chars:
                    while line and not line.endswith("\n"):
                        line = file.readline(line_chars)
                    raise ValueError(f"it is over {line_chars:,} characters")
                if (value := parse_object(line)) is not None:
                    yield convert(value)
            except ValueError as error:
                problems.append(f"{path}, line {number}: {error}")


def parse_object(line: str) -> dict[str, Any] | None:
    """Return the line's object, or None for a blank line. A ValueError says what is wrong."""
    text = without_bom(line.strip()).rstrip("\x1a")
    return _object(text, has_end=line.endswith("\n")) if text else None


def shortened(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _SHOWN_LINES
    return [*lines[:_SHOWN_LINES], *([f"… and {more:,} more"] if more > 0 else [])]


def _open(path: Path) -> io.TextIOWrapper:
    if not path.exists() or path.is_dir():
        raise RefusedError(f"There is no file at {path}. Nothing was changed. Check the path.")
    file = path.open("rb")
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors="backslashreplace")


def _object(line: str, *, has_end: bool) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        if _is_cut_short(error, has_end):
            raise ValueError("it is cut short, as by a crash or an unfinished copy") from None
        # A byte that does not decode arrives as `\xNN`, which is no escape in JSON.
        if line.startswith("\\x", error.pos):
            raise ValueError("it is not UTF-8; save the file as UTF-8") from None
        raise ValueError(f"it is not JSON (column {error.colno}: {error.msg.removesuffix(' at')})") from None
    except (RecursionError, ValueError):
        raise ValueError("it is nested too deeply, or holds a number that is too long") from None
    if not isinstance(value, dict):
        raise ValueError("it is not one JSON object")
    return value


def _is_cut_short(error: json.JSONDecodeError, has_end: bool) -> bool:
    """True if the line is valid as far as it goes, and stops inside a character or its object."""
    rest = error.doc[error.pos :]
    if error.msg == "Extra data":
        return False
    if re.fullmatch(r"(?:\\x[0-9a-f]{2}){1,3}", rest):
        return True
    # With a line end, it may be one line of JSON that is spread over many.
    if has_end or not error.doc.startswith("{"):
        return False
    # What is left may be the start of a number, of `true` or of an escape, and in UTF-16 half a character.
    stub = r"[\w.+-]{0,5}\\?(?:\\x[0-9a-f]{2})?"
    return error.msg.startswith("Unterminated string") or bool(re.fullmatch(stub, rest))
