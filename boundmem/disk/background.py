"""Starting one of our modules as a process that outlives this one, and that Ctrl-C does not reach."""

import os
import subprocess
import sys

# Windows has no sessions. There the process gets a console of its own, which is never shown.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def start_in_background(module: str, *arguments: str | os.PathLike[str]) -> "subprocess.Popen[bytes]":
    # -P: the project that the agent works in must not supply modules.
    command = [sys.executable, "-P", "-m", module, *arguments]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=_NO_WINDOW
    )
