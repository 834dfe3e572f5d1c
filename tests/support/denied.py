"""Running the command line so that file modes really deny it, also when the tests run as root."""

import os
import subprocess
import sys
from contextlib import contextmanager

# Root ignores file modes through these two capabilities alone, and stays the owner of the test's files.
_DROPPED = "-dac_override,-dac_read_search"
_IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
_UNPRIVILEGED = ["setpriv", f"--bounding-set={_DROPPED}", f"--inh-caps={_DROPPED}"] if _IS_ROOT else []


def run_unprivileged(*arguments, **options):
    command = [*_UNPRIVILEGED, sys.executable, "-m", "boundmem", *map(str, arguments)]
    return subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=120, **options)


@contextmanager
def denied(path, mode=0):
    before = path.stat().st_mode
    path.chmod(mode)
    try:
        probe = subprocess.run([*_UNPRIVILEGED, "ls", "-l", path], capture_output=True)
        assert probe.returncode, f"{path} can still be read"
        yield
    finally:
        path.chmod(before)
