"""How every command reads its arguments, prints and asks.

Whatever is printed is text: escapes in it are spelt out, never obeyed.
"""

from __future__ import annotations

import json
import os
import sys
from typing import TYPE_CHECKING, Literal

from boundmem.disk.terminal import is_terminal
from boundmem.errors import RefusedError
from boundmem.store.encoding import decode
from boundmem.store.screen import printable

if TYPE_CHECKING:
    import argparse
    from pathlib import Path

AUTHOR = "cli"
MAX_STDIN_BYTES = 2_000_000
Style = Literal["bold", "dim", "red", "green", "yellow"]
_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}


def command_parser(
    name: str, description: str, *, json: bool = False, yes: bool = False
) -> argparse.ArgumentParser:
    from boundmem.cli.parser import Parser

    # No abbreviations: one that works today would break when a flag is added.
    parser = Parser(f"boundmem {name}", description=description, allow_abbrev=False)
    if json:
        parser.add_argument("--json", action="store_true", help="print JSON")
    if yes:
        parser.add_argument("--yes", action="store_true", help="do not ask")
    return parser


def text_argument(value: str) -> str:
    """The argument itself, or standard input for `-`."""
    if value != "-":
        return value
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_STDIN_BYTES:
        raise RefusedError(f"Standard input is over {MAX_STDIN_BYTES:,} bytes. Nothing was changed.")
    content = decode(data)
    if content.encoding == "bytes":
        raise RefusedError(
            "Standard input is not UTF-8. Nothing was changed. Convert it, for example with iconv."
        )
    return content.text.removesuffix("\n").removesuffix("\r")


def styled(text: str, style: Style | None) -> str:
    """For `print`: the text made safe, and coloured if stdout is a terminal that wants it."""
    plain = printable(text)
    return f"\x1b[{_CODES[style]}m{plain}\x1b[0m" if style and _wants_colour() else plain


def _wants_colour() -> bool:
    # Windows' old console would print the escapes. The terminals that obey them set one of these.
    if sys.platform == "win32" and not os.environ.keys() & {"WT_SESSION", "TERM_PROGRAM", "TERM"}:
        return False
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and is_terminal(sys.stdout)


def emit(text: str, style: Style | None = None) -> None:
    """Data, on stdout."""
    print(styled(text, style))


def emit_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    print(text if printable(text) == text else json.dumps(value, indent=2))


def emit_diff(name: str, before: str, after: str) -> None:
    from boundmem.store.diffs import diff

    emit(f"  {name}", "bold")
    for line in diff(name, before, after):
        emit(
            f"  {line.sign} {line.text}",
            "red" if line.sign == "-" else "green" if line.sign == "+" else "dim",
        )


def say(message: str) -> None:
    """A message, on stderr."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def has_terminal() -> bool:
    return is_terminal(sys.stdin)


def confirm(question: str, yes: bool) -> None:
    """Return only if the person agrees."""
    if not (yes or has_terminal()):
        raise RefusedError(
            f"{question} There is no terminal to ask on, so nothing was changed. Add --yes to agree."
        )
    if not agrees(question, yes):
        raise RefusedError("Nothing was changed.")


def agrees(question: str, yes: bool) -> bool:
    """Ask, for an offer that may be declined. With no terminal, it is."""
    if yes or not has_terminal():
        return yes
    sys.stdout.flush()
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def refuse_inside(path: Path, *folders: Path) -> None:
    """For a file that a command writes directly: ours change only through their own write paths."""
    for ours in folders:
        if path.resolve().is_relative_to(ours.resolve()):
            raise RefusedError(f"{path} is inside {ours}. Nothing was written. Choose a place outside it.")
