"""Telling a terminal from a pipe, a file and the null device."""

import io
import sys
from typing import TextIO


def is_terminal(stream: TextIO | None) -> bool:
    """A stream may be closed altogether. On Windows NUL claims to be a terminal, but opens as a file."""
    if not (stream and stream.isatty()):
        return False
    buffer = getattr(stream, "buffer", None)
    return not (sys.platform == "win32" and isinstance(getattr(buffer, "raw", buffer), io.FileIO))
