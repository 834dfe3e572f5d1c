"""An interactive program, typed into through tmux."""

import subprocess
import tempfile
import time
from contextlib import contextmanager

from tests.support.programs import program

PATIENCE = 120


class Terminal:
    def __init__(self, socket):
        self._tmux = [program("tmux"), "-f", "/dev/null", "-S", socket]

    def run(self, *arguments):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, text=True, check=True).stdout

    def screen_with(self, words):
        deadline = time.monotonic() + PATIENCE
        while words not in (screen := self.run("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        return screen

    def enter(self, text):
        self.run("send-keys", "-l", text)
        self.screen_with(text.strip())
        self.run("send-keys", "Enter")


@contextmanager
def terminal_with(command, cwd, lines=30):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(f"{folder}/tmux")
        terminal.run("new-session", "-d", "-x", "100", "-y", str(lines), "-c", cwd, *command)
        try:
            yield terminal
        finally:
            terminal.run("kill-server")
