"""`boundmem hook EVENT`: a new process for every event of Claude Code, Codex or Gemini CLI.

It never exits 2, which would erase the person's prompt. Wrong usage exits 1; all else exits 0, and what
failed is told to the person. argparse is imported only for help and wrong usage.
"""

import gc
import os
import sys
from contextlib import suppress

from boundmem.hosts.hooks.events import EVENTS, Hook, Invocation

_DEFAULTS = {"--host": "claude-code", "--home": "", "--part": ""}


def hook(arguments: list[str]) -> int:
    try:
        invocation = _as_installed(arguments) or _parsed(arguments)
    except SystemExit as stop:
        if stop.code:
            return 1
        raise
    # The process is too short-lived to gain from collecting.
    gc.disable()
    _import_msgspec_alone()
    answering = Hook(invocation, _read_stdin)
    answering.run()
    # The host may have stopped listening.
    with suppress(OSError, ValueError, AttributeError):
        print(answering.reply(), end="", flush=True)
        if answering.notices:
            print(answering.said(), file=sys.stderr, flush=True)
    # Neither a step that overran nor the interpreter's clean-up may keep the host waiting.
    os._exit(0)


def _as_installed(arguments: list[str]) -> Invocation | None:
    options = _DEFAULTS | dict(zip(arguments[1::2], arguments[2::2], strict=False))
    if len(arguments) % 2 == 0 or arguments[0] not in EVENTS or options.keys() != _DEFAULTS.keys():
        return None
    try:
        pair = part(options["--part"]) if options["--part"] else None
    except ValueError:
        return None
    return Invocation(arguments[0], options["--host"], options["--home"], pair)


def _parsed(arguments: list[str]) -> Invocation:
    from boundmem.cli.common import command_parser

    parser = command_parser("hook", "Answer an event of a host, given as JSON on stdin.")
    parser.add_argument("event", type=_event, choices=EVENTS)
    parser.add_argument("--host", default=_DEFAULTS["--host"], help="the host's name, for the history")
    parser.add_argument("--home", metavar="PATH", help="the home, in place of BOUNDMEM_HOME")
    parser.add_argument("--part", type=part, metavar="N/COUNT", help="print one part of the snapshot")
    options = parser.parse_args(arguments)
    return Invocation(options.event, options.host, options.home, options.part)


def _event(text: str) -> str:
    """Also as `session-start` or `session_start`."""
    letters = text.replace("-", "").replace("_", "").lower()
    return next((name for name in EVENTS if name.lower() == letters), text)


def part(text: str) -> tuple[int, int]:
    number, count = map(int, text.split("/"))
    if not 1 <= number <= count:
        raise ValueError(text)
    return number, count


def _import_msgspec_alone() -> None:
    """It takes typing_extensions if that is installed, and with it `inspect`: a sixth of a turn's time."""
    with suppress(Exception):
        sys.modules.setdefault("typing_extensions", None)  # type: ignore[arg-type]
        import msgspec  # noqa: F401
    if sys.modules["typing_extensions"] is None:
        del sys.modules["typing_extensions"]


def _read_stdin(most: int) -> bytes:
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(most)
