"""`boundmem hook EVENT`: a new process for every event of Claude Code, Codex or Gemini CLI.

It never exits 2, which would erase the person's prompt. Wrong usage exits 1; all else exits 0, and what
failed is shown to the person. argparse is imported only for help and wrong usage.
"""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from boundmem.hosts.hooks.events import HookCall

_DEFAULTS = {"--host": "claude-code", "--home": "", "--part": ""}
_UNUSED = (
    "urllib.parse",
    "platform",
    "msgspec.inspect",
    "msgspec._json_schema",
    "msgspec.toml",
    "msgspec.yaml",
)


def hook(arguments: list[str]) -> int:
    # The process is too short-lived to gain from garbage collection.
    gc.disable()
    _import_libraries()
    _spare_openssl()
    from boundmem.hosts.hooks.events import Hook

    try:
        call = _as_installed(arguments) or _parsed(arguments)
    except SystemExit as stop:
        if stop.code:
            return 1
        raise
    answering = Hook(call, _read_stdin)
    answering.run()
    # The host may have stopped listening.
    with suppress(OSError, ValueError, AttributeError):
        print(answering.reply(), end="", flush=True)
        if answering.notices:
            print(answering.said(), file=sys.stderr, flush=True)
    # Neither a step that overran nor the interpreter's clean-up may keep the host waiting.
    os._exit(0)


def _as_installed(arguments: list[str]) -> HookCall | None:
    """Parse the arguments without argparse, if they are as an installer writes them."""
    from boundmem.hosts.hooks.events import EVENTS, HookCall

    options = _DEFAULTS | dict(zip(arguments[1::2], arguments[2::2], strict=False))
    if len(arguments) % 2 == 0 or arguments[0] not in EVENTS or options.keys() != _DEFAULTS.keys():
        return None
    try:
        pair = part(options["--part"]) if options["--part"] else None
    except ValueError:
        return None
    return HookCall(arguments[0], options["--host"], options["--home"], pair)


def _parsed(arguments: list[str]) -> HookCall:
    from boundmem.cli.common import command_parser
    from boundmem.hosts.hooks.events import EVENTS, HookCall

    parser = command_parser("hook", "Answer an event of a host, given as JSON on stdin.")
    parser.add_argument("event", type=_event, choices=EVENTS)
    parser.add_argument("--host", default=_DEFAULTS["--host"], help="the host's name, for the history")
    parser.add_argument("--home", metavar="PATH", help="the home, in place of BOUNDMEM_HOME")
    parser.add_argument("--part", type=part, metavar="N/COUNT", help="print one part of the snapshot")
    options = parser.parse_args(arguments)
    return HookCall(options.event, options.host, options.home, options.part)


def _event(text: str) -> str:
    """Accept `session-start` and `session_start` for `SessionStart`."""
    from boundmem.hosts.hooks.events import EVENTS

    letters = text.replace("-", "").replace("_", "").lower()
    return next((name for name in EVENTS if name.lower() == letters), text)


def part(text: str) -> tuple[int, int]:
    number, count = map(int, text.split("/"))
    if not 1 <= number <= count:
        raise ValueError(text)
    return number, count


def _import_libraries() -> None:
    """Import pathlib and msgspec without the modules that they load for features that no hook uses.

    Those would be a fifth of a hook's time. Their stand-ins exist only during these two imports.
    """
    stand_ins: dict[str, Any] = {name: _Deferred(name) for name in _UNUSED if name not in sys.modules}
    if "platform" in stand_ins and hasattr(os, "uname"):
        # msgspec imports uuid, which calls only this.
        stand_ins["platform"].system = lambda: os.uname().sysname
    if "typing_extensions" not in sys.modules:
        stand_ins["typing_extensions"] = None
    sys.modules.update(stand_ins)
    with suppress(Exception):
        import_module("pathlib")
        import_module("msgspec")
    for name, stand_in in stand_ins.items():
        if sys.modules.get(name) is stand_in:
            sys.modules.pop(name, None)


def _spare_openssl() -> None:
    """Stand in for hashlib, which loads OpenSSL, with Python's own code for the digests that hooks use."""
    stand_in = _StandIn("hashlib")
    with suppress(ImportError):
        sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
        vars(stand_in).update(sha256=sha256, blake2b=import_module("_blake2").blake2b)
        sys.modules.setdefault("hashlib", stand_in)


class _StandIn(ModuleType):
    """Stands in for a module, and gives way to it when asked for a name that it lacks."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


class _Deferred(_StandIn):
    """While it stands in, it gives way only when a function is called."""

    def __getattr__(self, name: str) -> Any:
        real = super().__getattr__
        if name.startswith("__") or sys.modules.get(self.__name__) is not self:
            return real(name)
        return lambda *arguments, **options: real(name)(*arguments, **options)


def _read_stdin(most: int) -> bytes:
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(most)
