"""How every command reads its arguments, prints and asks.

Terminal escapes in printed text are spelt out, so that the terminal does not obey them.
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
    from collections.abc import Iterable
    from pathlib import Path

    from boundmem.cli.parser import Parser

AUTHOR = "cli"
MAX_STDIN_BYTES = 2_000_000
Style = Literal["bold", "dim", "red", "green", "yellow"]
_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_DIFF_STYLES: dict[str, Style] = {"-": "red", "+": "green", " ": "dim"}


def command_parser(name: str, description: str, *, json: bool = False, yes: bool = False) -> Parser:
    from boundmem.cli.parser import Parser

    parser = Parser(f"boundmem {name}", description=description)
    if json:
        parser.flag("--json", "print JSON")
    if yes:
        parser.flag("--yes", "do not ask")
    return parser


def text_argument(value: str) -> str:
    """Return the argument, or standard input for `-`."""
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
    """Return the text, safe to print, and coloured if stdout is a terminal that wants colour."""
    plain = printable(text)
    return f"\x1b[{_CODES[style]}m{plain}\x1b[0m" if style and _wants_colour() else plain


def _wants_colour() -> bool:
    # Windows' old console would print the escapes. The terminals that obey them set one of these.
    if sys.platform == "win32" and not os.environ.keys() & {"WT_SESSION", "TERM_PROGRAM", "TERM"}:
        return False
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and is_terminal(sys.stdout)


def emit(text: str, style: Style | None = None) -> None:
    """Print data, on stdout."""
    print(styled(text, style))


def emit_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    print(text if printable(text) == text else json.dumps(value, indent=2))


def emit_diff(name: str, before: str, after: str) -> None:
    from boundmem.store.diffs import diff

    emit(f"  {name}", "bold")
    for line in diff(name, before, after):
        emit(f"  {line.sign} {line.text}", _DIFF_STYLES[line.sign])


def say(message: str) -> None:
    """Print a message, on stderr."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def say_each(messages: Iterable[str], label: str = "") -> None:
    for message in messages:
        say(f"{label}: {message}" if label else message)


def has_terminal() -> bool:
    return is_terminal(sys.stdin)


def ask(question: str, at_end: str = "q") -> str:
    """Return the line that the person types, stripped, or `at_end` at the end of the input."""
    sys.stdout.flush()
    print(printable(question), end=" ", file=sys.stderr, flush=True)
    return (sys.stdin.readline() or at_end).strip()


def agrees(question: str, yes: bool, *, default: bool = False) -> bool:
    """Ask a yes-or-no question, unless --yes was given. Enter, or no terminal, gives the default."""
    if yes or not has_terminal():
        return yes or default
    answer = ask(f"{question} {'[Y/n]' if default else '[y/N]'}").lower()
    return answer in ("y", "yes") if answer else default


def confirm(question: str, yes: bool) -> None:
    """Refuse to go on unless the person agrees."""
    if not (yes or has_terminal()):
        raise RefusedError(
            f"{question} There is no terminal to ask on, so nothing was changed. Add --yes to agree."
        )
    if not agrees(question, yes):
        raise RefusedError("Nothing was changed.")


def refuse_inside(path: Path, *folders: Path) -> None:
    """Refuse an output path inside our folders, which change only through their own write paths."""
    for ours in folders:
        if path.resolve().is_relative_to(ours.resolve()):
            raise RefusedError(f"{path} is inside {ours}. Nothing was written. Choose a place outside it.")
