import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

HOST_VARIABLES = ("BOUNDMEM_HOME", "HERMES_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME")


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """Every test, and every process that it starts, has a home directory of its own."""
    root = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("USERPROFILE", str(root))
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(root / ".pi" / "agent"))
    for name in HOST_VARIABLES:
        monkeypatch.delenv(name, raising=False)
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
