"""Where a passphrase comes from: never an argument, which other users and the shell's history can see."""

import getpass
import os
import sys

from boundmem.disk.terminal import is_terminal
from boundmem.errors import RefusedError
from boundmem.store.encoding import without_bom

VARIABLE = "BOUNDMEM_PASSPHRASE"


def passphrase(*, twice: bool = False) -> str:
    """From the environment, else asked on the terminal, else the first line of standard input."""
    if given := os.environ.get(VARIABLE):
        return given
    if is_terminal(sys.stdin):
        given = _asked("Passphrase: ")
        if given and twice and given != _asked("Once more: "):
            raise RefusedError("The two passphrases differ. Nothing was written.")
    else:
        line = sys.stdin.buffer.readline(10_000).decode("utf-8", "surrogateescape")
        given = without_bom(line).rstrip("\r\n")
    if not given:
        raise RefusedError(
            f"A passphrase is needed. Nothing was changed. Type it on a terminal, or set {VARIABLE}."
        )
    return given


def _asked(prompt: str) -> str:
    try:
        return getpass.getpass(prompt)
    except EOFError:
        return ""
