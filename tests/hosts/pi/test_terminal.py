"""pi's interactive mode, typed into through tmux."""

import pytest

from tests.support.model import call
from tests.support.terminal import terminal_with


@pytest.fixture
def terminal(pi):
    with terminal_with(pi.command(), pi.cwd) as started:
        yield started


def test_a_person_saves_a_fact_and_can_answer_a_dream_longer_than_the_screen(terminal, model, memory):
    memory.apply([{"action": "add", "content": f"Always do thing {number}."} for number in range(10, 30)])
    promotions = [{"action": "promote", "entries": [f"thing {number}"]} for number in range(10, 30)]
    model.script(call("memory", action="add", content="Likes tea."), "Noted.")
    terminal.screen_with("[Extensions]")
    terminal.enter("I like tea.")
    assert '"success"' not in terminal.screen_with("Entry added.")
    terminal.screen_with("Noted.")

    model.script(call("dream", action="stage", operations=promotions), "Staged.")
    terminal.enter("/dream ")
    screen = terminal.screen_with("Apply this dream?")
    assert "Yes" in screen
    assert "+ Always do thing 29." in screen
    terminal.run("send-keys", "Enter")
    terminal.screen_with("The dream is applied")
    assert len(memory.entries("rules")) == 20


def test_recalled_lines_show_folded_and_open_on_a_key(terminal, pi, memory):
    with memory.session(pi.cwd) as earlier:
        earlier.capture("Where is the staging database?")
        earlier.capture("I looked it up. The staging database runs on port 5544.", "assistant")
        earlier.capture("Thanks, now the footer.")
    terminal.screen_with("[Extensions]")
    terminal.enter("Which port does the staging database run on?")
    assert "5544" not in terminal.screen_with("boundmem recalled ")
    terminal.run("send-keys", "C-o")
    terminal.screen_with("port 5544")
