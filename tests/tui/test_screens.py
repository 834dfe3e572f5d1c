"""The main screens at 80×24, against the text in screens/. Set UPDATE_SCREENS=1 to write that anew."""

import os
import re
from pathlib import Path

import pytest

from tests.support.basics import configure
from tests.support.tui import furnish, inspecting, pilot_test

SCREENS = {
    "stores": ("", "python   Deploys"),
    "editor": ("e", "left"),
    "help": ("?", "Everywhere"),
    "prompt": ("2", "differs"),
    "history": ("3", "Revision 10"),
    "dream": ("4", "2 of 2"),
    "health": ("5", "All is well"),
    "search": ("6NAS", "MEMORY.md"),
    "notes": ("7", "No notes here"),
    "sessions": ("9", "No sessions here"),
}


@pytest.mark.parametrize("theme", ["textual-dark", "textual-light"])
@pytest.mark.parametrize("name", SCREENS)
@pilot_test
async def test_the_screen_is_as_recorded(name, theme, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    furnish(home.root, tmp_path)
    configure(home.root, memoryCharLimit=420, userCharLimit=400, dream={"promoteTo": "snapshot"})
    keys, settled = SCREENS[name]
    async with inspecting(home) as tui:
        tui.app.theme = theme
        await tui.sees("python   Deploys")
        await tui.press(*keys)
        await tui.sees(settled)
        path = Path(__file__).with_name("screens") / f"{name}.txt"

        def timeless():
            return re.sub(
                r"(\d{4}-)?\d\d-\d\d \d\d:\d\d(:\d\d)?", lambda at: re.sub(r"\d", "0", at[0]), tui.screen
            )

        if os.environ.get("UPDATE_SCREENS"):
            await tui.pilot.pause(1)
            path.write_text(timeless(), encoding="utf-8")
        await tui.until(lambda: timeless() == path.read_text(encoding="utf-8"))


@pilot_test
async def test_a_dialog_that_is_read_before_its_next_paint_keeps_the_pane_behind_it(home):
    async with inspecting(home) as tui:
        await tui.sees("q Quit")
        await tui.press("?")
        await tui.sees("Everywhere")
        tui.app.screen.refresh()
        assert "q Quit" in tui.screen
