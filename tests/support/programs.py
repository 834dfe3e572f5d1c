"""The real programs that tests/run sets up. A test that needs a missing one fails; it never skips."""

from tests.support.basics import ROOT

TOOLS = ROOT / ".tools"
HOSTS = ("pi", "claude", "codex", "hermes", "opencode", "gemini")


def program(name):
    """The path of a program in .tools/bin, such as a host or syncthing. It runs under any PATH and HOME."""
    from tests.support.namespace import is_inside

    assert name not in HOSTS or is_inside(), f"A test that runs {name} needs @pytest.mark.real_host"
    return _present(TOOLS / "bin" / name)


def hermes_python():
    """The Python of an environment that holds Hermes Agent, and not boundmem."""
    return _present(TOOLS / "hermes" / "bin" / "python")


def _present(path):
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing. Set it up with: tests/run --setup, or --windows")
    return str(path)
