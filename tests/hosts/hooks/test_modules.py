"""What a prompt's hook imports, which is most of its time."""

import json
import subprocess
import sys
import time

from boundmem import Memory
from boundmem.disk.clock import is_settling, stamp_of
from tests.support.basics import configure

QUESTION = "which port does the staging database listen on?"
HOOK = """
import os, sys
from boundmem.cli import main
os._exit = lambda code: print(*sys.modules, file=sys.stderr)
main(["hook", "UserPromptSubmit", "--home", sys.argv[1]])
"""


def reply_and_modules(home, session, prompt):
    event = json.dumps({"session_id": session, "prompt": prompt})
    done = subprocess.run([sys.executable, "-c", HOOK, home], input=event, text=True, capture_output=True)
    return done.stdout, done.stderr.split()


def test_a_hook_with_nothing_to_say_does_not_import_json(tmp_path):
    reply, loaded = reply_and_modules(tmp_path / "home", "one", "yes, do that")
    assert (reply, "boundmem.logs.turns" in loaded, "json" in loaded) == ("", True, False)


def test_the_code_for_pages_is_imported_only_when_one_is_due_or_has_changed(tmp_path):
    home = configure(tmp_path / "home", capture={"sync": True})
    memory = Memory.open(home)
    with memory.session() as session:
        session.capture("The staging database listens on port 5433")
    [page] = home.glob("memory/sessions/*.md")
    while is_settling(stamp_of(page).changed):
        time.sleep(0.02)
    memory.search(QUESTION)
    reply, loaded = reply_and_modules(home, "two", QUESTION)
    assert "5433" in reply
    assert "boundmem.logs.sessions.page" not in loaded
    assert sum(name.startswith("boundmem") for name in loaded) <= 76
