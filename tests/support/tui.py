"""Driving the inspector with Textual's Pilot, and a home with something to show in every pane."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import msgspec
from textual._context import visible_screen_stack

from boundmem import Memory
from boundmem.folder.history import History
from boundmem.places import Home
from boundmem.tui.app import Inspector
from tests.support.basics import configure


def pilot_test(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def strips(self):
        # As the app does before each paint. Otherwise a dialog is drawn, and cached, with nothing behind it.
        visible_screen_stack.set(self.app._background_screens)
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.pilot.press(*text)

    async def click(self, text, times=1):
        await self.sees(text)
        row = next(row for row, line in enumerate(self.screen.split("\n")) if text in line)
        await self.pilot.click(offset=(self.screen.split("\n")[row].index(text), row), times=times)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.screen}"
            await self.pilot.pause(0.02)
        await self.pilot.pause()

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def misses(self, text):
        await self.until(lambda: text not in self.screen)


@asynccontextmanager
async def inspecting(home, size=(80, 24)):
    # On a busy machine, a notice could expire before it is drawn.
    with patch("boundmem.tui.pane.NOTICE_SECONDS", 60):
        async with Inspector(home).run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield Driver(pilot)


def furnish(root, project):
    """Six weeks of use."""
    memory = Memory.open(configure(root, memoryCharLimit=420, userCharLimit=400))
    session = memory.session(cwd=project, id="earlier")
    for target, text in [
        ("user", "Backend engineer in Lisbon; mostly Go and Python."),
        ("memory", "On this laptop, Docker needs sudo."),
        ("memory", "Always run the formatter before committing."),
        ("user", "Prefers short answers, with the command first."),
        ("memory", "Home network:\n- router at 10.0.0.1\n- NAS at 10.0.0.20\n- printer at 10.0.0.30"),
        ("memory", "Never push to main on Fridays."),
    ]:
        session.call("memory", {"action": "add", "target": target, "content": text})
    memory.apply([{"action": "add", "content": "Deploys go through staging, and need a green smoke test."}])
    memory.session(cwd=project, id="last")
    with (root / "memory" / "USER.md").open("a", encoding="utf-8") as file:
        file.write("§\nReads 中文 too; likes [bold] claims less than benchmarks.\n")
    session.call("memory", {"action": "edit", "old_text": "10.0.0.20", "content": "10.0.0.21"})
    session.call(
        "memory", {"action": "add", "content": "Backups run at 02:00; check the log before a reboot."}
    )
    log = History(Home(root)).log
    revisions, now = list(log), datetime.now(UTC).replace(microsecond=0)
    log.rewrite(
        msgspec.structs.replace(each, at=now - timedelta(days=4 * (len(revisions) - each.number), hours=2))
        for each in revisions
    )
    return memory
