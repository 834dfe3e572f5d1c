"""Starting other processes, alike on every system."""

import os
import subprocess
import sys

# Windows has no sessions. There the process gets a console of its own, which is never shown.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def start_in_background(module: str, *arguments: str | os.PathLike[str]) -> "subprocess.Popen[bytes]":
    """Run one of our modules in a process that outlives this one, and that Ctrl-C does not reach."""
    # -P: the project that the agent works in must not supply modules.
    command = [sys.executable, "-P", "-m", module, *arguments]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=_NO_WINDOW
    )


def on_path(program: str) -> str | None:
    """Find a program in PATH alone. Windows would first run one of that name in the project's folder."""
    suffixes = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, program + suffix) for folder in folders for suffix in suffixes)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)
