import json
import sys

import pytest

from tests.support.basics import run_cli
from tests.support.terminal import terminal_with

PORTO, GRAZ = "Lives in Porto.", "Lives in Graz."


@pytest.fixture
def item(memory):
    memory.apply([{"action": "add", "content": text} for text in (PORTO, GRAZ)])
    (found,) = json.loads(run_cli("review", "--json").stdout)
    return found


def texts(memory):
    return [entry.text for entry in memory.entries()]


def test_the_list_quotes_each_text_and_a_flag_settles_it(memory, item):
    assert [quote["text"] for quote in item["texts"]] == [PORTO, GRAZ]
    assert all(quote["date"] and "MEMORY.md" in quote["source"] for quote in item["texts"])
    shown = run_cli("review")
    assert item["id"] in shown.stdout and PORTO in shown.stdout and "--keep" in shown.stderr
    assert "boundmem undo 2" in run_cli("review", item["id"], "--keep", "2").stderr
    again = run_cli("review", item["id"], "--keep", "1")
    assert (again.returncode, texts(memory)) == (1, [GRAZ]) and "no item" in again.stderr


def test_a_bad_answer_changes_nothing(memory, item):
    assert run_cli("review", "--keep", "1").returncode == 2
    assert "empty" in run_cli("review", item["id"], "--edit", "-", stdin=" ").stderr
    assert texts(memory) == [PORTO, GRAZ]


@pytest.mark.posix
def test_in_a_terminal_one_key_settles_each_item(memory, item, tmp_path):
    memory.apply([{"action": "add", "content": text} for text in ("Prefers tabs.", "Prefers spaces.")])
    command = ["sh", "-c", '"$0" -m boundmem review; echo Ended; read _', sys.executable]
    with terminal_with(command, tmp_path) as terminal:
        terminal.screen_with("[2] keep the second")
        terminal.enter("2")
        terminal.screen_with("Prefers spaces.")
        terminal.enter("e")
        terminal.screen_with("The new text")
        terminal.enter("Prefers tabs in Go only.")
        terminal.screen_with("Ended")
    assert texts(memory) == [GRAZ, "Prefers tabs in Go only."]
