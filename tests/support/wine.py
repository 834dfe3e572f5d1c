"""A new Windows under wine, with this checkout installed as a user would. tests/run --windows sets it up."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.basics import ROOT
from tests.support.programs import TOOLS, program

USER = "Zoë O’Neil"
PATIENCE = 900
# Wine's own C runtime reports a busy lock as errno 0. The others would open a window or a download.
_OVERRIDES = "ucrtbase=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d"


class Windows:
    def __init__(self, root):
        self.drive = root / "prefix" / "drive_c"
        self.profile = self.drive / "users" / USER
        self.scripts = self.profile / ".boundmem" / "Scripts"
        self._environment = {
            "PATH": os.defpath,
            "LC_ALL": "C.UTF-8",
            "HOME": str(root),
            "USER": USER,
            "WINEPREFIX": str(self.drive.parent),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _OVERRIDES,
        }

    def path(self, path):
        """A path as Windows programs see it."""
        if Path(path).is_relative_to(self.drive):
            return "C:\\" + str(Path(path).relative_to(self.drive)).replace("/", "\\")
        return "Z:" + str(path).replace("/", "\\")

    def run(self, *command, stdin="", cwd=None, **variables):
        """Return the output of a command that must succeed. Python needs pipes: it fails on a file."""
        words = [self.path(word) if isinstance(word, Path) else word for word in command]
        options = {"env": self._environment | variables, "cwd": cwd or self.profile, "timeout": PATIENCE}
        texts = {"input": stdin, "capture_output": True, "encoding": "utf-8", "errors": "replace"}
        done = subprocess.run([program("wine"), *words], **options, **texts)
        assert done.returncode == 0, f"{words} gave {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def boundmem(self, *arguments, **options):
        return self.run(self.scripts / "boundmem.exe", *arguments, **options)

    def control(self, name, *arguments):
        """With no pipe: the services that wine starts would keep it open."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        command = [program(name), *arguments]
        subprocess.run(command, env=self._environment, timeout=PATIENCE, check=True, **quiet)


@contextmanager
def new_windows(root):
    windows = Windows(root)
    windows.drive.parent.mkdir()
    # The server stays, so that no later command starts it and its services again.
    windows.control("wineserver", "--persistent")
    try:
        windows.control("wine", "winecfg", "-v", "win10")
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", root]
        subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
        python = TOOLS / "windows-python" / "python.exe"
        windows.run(python, "-m", "venv", "--system-site-packages", "--without-pip", windows.scripts.parent)
        install = [
            "-m",
            "pip",
            "install",
            "--no-index",
            "--no-deps",
            "--no-compile",
            "--disable-pip-version-check",
        ]
        windows.run(windows.scripts / "python.exe", *install, *root.glob("*.whl"))
        yield windows
    finally:
        windows.control("wineserver", "--kill")
        windows.control("wineserver", "--wait")
        shutil.rmtree(windows.drive.parent, ignore_errors=True)
