"""The inspector in a real terminal, while another process writes."""

import shlex
import subprocess
import sys
import tempfile
import time

import pytest

from tests.support.basics import run_cli
from tests.support.programs import program


@pytest.fixture
def tmux():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as scratch:

        def run(*arguments):
            command = [program("tmux"), "-u", "-f", "/dev/null", "-S", f"{scratch}/s", *arguments]
            return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

        yield run
        run("kill-server")


def wait_for(tmux, text):
    deadline = time.monotonic() + 60
    while text not in (screen := tmux("capture-pane", "-p")):
        assert time.monotonic() < deadline, screen
        time.sleep(0.1)


@pytest.mark.posix
def test_it_follows_a_second_process_and_a_resize_and_hands_the_terminal_to_the_editor(tmux, memory):
    editor = 'sh -c \'echo In the editor; read line; echo "$line" > "$0"\''
    command = (
        f"VISUAL={shlex.quote(editor)} {shlex.quote(sys.executable)} -m boundmem tui; echo Exit $?; sleep 60"
    )
    tmux("new-session", "-d", "-x", "80", "-y", "24", command)
    wait_for(tmux, "Press a to add one")
    run_cli("add", "From [bold]elsewhere[/] 中文")
    wait_for(tmux, "cli      From [bold]elsewhere[/] 中文")
    tmux("send-keys", "E")
    wait_for(tmux, "In the editor")
    run_cli("add", "Meanwhile")
    tmux("send-keys", "Typed there", "Enter")
    wait_for(tmux, "tui      Typed there")
    for columns, layout in (("200", "╮╭"), ("80", "╯\n╭")):
        tmux("resize-window", "-x", columns, "-y", "24")
        wait_for(tmux, layout)
    tmux("send-keys", "q")
    wait_for(tmux, "Exit 0")
    assert [entry.text for entry in memory.entries("memory")] == ["Typed there", "Meanwhile"]


def test_without_a_terminal_it_says_what_to_use():
    result = run_cli("tui")
    assert (result.returncode, "boundmem list" in result.stderr) == (1, True)
