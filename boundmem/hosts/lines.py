"""Reading a host's requests, one to a line, in bounded memory."""

from collections.abc import Iterator
from typing import IO

MAX_LINE_BYTES = 8 * 1024 * 1024
TOO_LONG = f"A request is over {MAX_LINE_BYTES // 2**20} MiB, and was ignored."


def request_lines(requests: IO[bytes]) -> Iterator[bytes]:
    """Yield each line that is not blank. One that is too long is cut to a byte over the limit."""
    while line := requests.readline(MAX_LINE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = requests.readline(2**16)
        if not line.isspace() or len(line) > MAX_LINE_BYTES:
            yield line
