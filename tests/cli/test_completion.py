import subprocess

import pytest

from boundmem.cli import COMMANDS
from tests.support.basics import run_cli


def offered(script, *words):
    lines = [
        script,
        f"COMP_WORDS=(boundmem {' '.join(map(repr, words))}); COMP_CWORD={len(words)}",
        "$(complete -p boundmem | sed 's/.*-F //; s/ .*//')",
        'echo "${COMPREPLY[@]}"',
    ]
    return subprocess.run(["bash"], input="\n".join(lines), capture_output=True, text=True).stdout.split()


@pytest.mark.posix
def test_bash_completes_commands_choices_and_flags_and_the_script_writes_nothing(user_home):
    script = run_cli("completion", "bash").stdout
    assert set(offered(script, "")) == {name for area in COMMANDS.values() for name in area}
    assert offered(script, "install", "c") == ["claude-code", "codex"]
    assert offered(script, "mcp", "--r") == ["--read-only"]
    assert offered(script, "observe", "ex") == ["extract"]
    assert "user" in offered(script, "add", "--target", "")
    assert not list(user_home.iterdir())


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_shells_get_the_same_commands(shell):
    script = run_cli("completion", shell).stdout
    assert all(word in script for word in ("uninstall", "claude-code", "read-only"))
