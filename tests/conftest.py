import os

import pytest
from hypothesis import settings

from tests.support.programs import HOSTS

pytest_plugins = ["tests.support.namespace", "tests.support.systems"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# What would lead a test to a real home, or make it part of the agent that started pytest.
HOST_VARIABLES = ("BOUNDMEM_HOME", "HERMES_", "CODEX_", "CLAUDE", "ANTHROPIC_", "GEMINI_", "OPENCODE", "XDG_")


@pytest.fixture(scope="session")
def mute_hosts(tmp_path_factory):
    """Stand-ins for PATH, so that `install` and `doctor` ask no real host for its version."""
    folder = tmp_path_factory.mktemp("mute")
    for name in HOSTS:
        (folder / name).write_text("#!/bin/sh\nexit 1\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch, mute_hosts):
    """Every test, and every process that it starts, has a home directory of its own."""
    root = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("USERPROFILE", str(root))
    monkeypatch.setenv("LOCALAPPDATA", str(root / "AppData" / "Local"))
    # On Windows the tests read their files in UTF-8 mode. The processes that they start must not need it.
    monkeypatch.delenv("PYTHONUTF8", raising=False)
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(root / ".pi" / "agent"))
    monkeypatch.setenv("PATH", str(mute_hosts), prepend=os.pathsep)
    for name in [name for name in os.environ if name.startswith(HOST_VARIABLES)]:
        monkeypatch.delenv(name)
    if os.name == "nt":
        # There Hermes's home is in LOCALAPPDATA, unless it is named.
        monkeypatch.setenv("HERMES_HOME", str(root / ".hermes"))
    return root


@pytest.fixture
def home(user_home):
    """The default home of this test's user. It does not exist yet."""
    from boundmem.places import Home

    return Home.locate()


@pytest.fixture
def folder(home):
    from boundmem.folder.folder import Folder

    return Folder.open(home.root)


@pytest.fixture
def memory(home):
    from boundmem import Memory

    return Memory.open(home.root)
