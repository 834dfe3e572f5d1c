"""What a prompt's hook imports, which is most of its time."""

import json
import subprocess
import sys
import time

import pytest

from boundmem import Memory
from boundmem.disk.clock import is_settling, stamp_of
from boundmem.recall.index import catchup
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


# On Windows the lock needs portalocker, which imports json.
@pytest.mark.posix
def test_a_hook_with_nothing_to_say_does_not_import_json(tmp_path):
    reply, loaded = reply_and_modules(tmp_path / "home", "one", "yes, do that")
    assert (reply, "boundmem.logs.turns" in loaded, "json" in loaded) == ("", True, False)


@pytest.mark.parametrize("first", ["search", "start"])
def test_the_code_for_pages_is_imported_only_when_one_is_due_or_has_changed(first, tmp_path, monkeypatch):
    # A busy machine must not leave work for the hook.
    monkeypatch.setattr(catchup, "_BRIEF_SECONDS", 30)
    home = configure(tmp_path / "home", capture={"sync": True})
    memory = Memory.open(home)
    with memory.session() as session:
        session.capture("The staging database listens on port 5433")
    [page] = home.glob("memory/sessions/*.md")
    while is_settling(stamp_of(page).changed):
        time.sleep(0.02)
    if first == "search":
        memory.search(QUESTION)
    else:
        memory.session(cwd=tmp_path).start()
    reply, loaded = reply_and_modules(home, "two", QUESTION)
    assert "5433" in reply
    assert "boundmem.logs.sessions.page" not in loaded
    assert sum(name.startswith("boundmem") for name in loaded) <= 76


def test_the_modules_that_a_hook_skips_still_work_when_they_are_used():
    script = """
import sys
from boundmem.cli.hook import _UNUSED, _import_libraries, _spare_openssl
_import_libraries()
_spare_openssl()
assert sys.modules.keys().isdisjoint([*_UNUSED, "typing_extensions"])
import msgspec, pathlib, platform, typing_extensions, urllib.parse
assert pathlib.Path("a b").absolute().as_uri().endswith("/a%20b")
assert msgspec.json.schema(int) == {"type": "integer"}
assert msgspec.toml.decode("a = 1") == {"a": 1}
assert platform.__file__ and urllib.parse.__file__
import hashlib
assert hashlib.sha256(b"abc").hexdigest().startswith("ba7816bf")
assert "_hashlib" not in sys.modules
import hmac
assert hashlib.shake_128(b"").hexdigest(4) == "7f9c2ba4"
assert hmac.new(b"", b"", hashlib.sha256).hexdigest().startswith("b613679a")
"""
    done = subprocess.run([sys.executable, "-c", script], text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
